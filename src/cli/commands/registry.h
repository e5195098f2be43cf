/* Every command. Only main knows this list; a command that needs it finds it in its Invocation. */
#pragma once

#include "cli/command.h"

/* Up to a null, in the order of the help. */
extern const Command *const command_registry[];

/* Null, with a STATUS_USAGE error, if there is none. */
const Command *command_find(const char *name, Error *error);
