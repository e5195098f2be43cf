/* The commands, in the order of the help. */
#include "cli/command.h"

const Command *const commands[] = {
    NULL,
};
