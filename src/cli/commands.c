/* The commands, in the order of the help. */
#include "cli/command.h"

extern const Command clean_command, runs_command;

const Command *const commands[] = {
    &runs_command,
    &clean_command,
    NULL,
};
