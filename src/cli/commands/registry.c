/* The commands, in the order of the help. */
#include "cli/command.h"

/* clang-format off */
#define COMMANDS(X) \
    X(train_command) \
    X(eval_command) \
    X(predict_command) \
    X(check_command) \
    X(graph_command) \
    X(export_command) \
    X(sweep_command) \
    X(runs_command) \
    X(clean_command) \
    X(schema_command) \
    X(help_command)

#define DECLARE(name) extern const Command name;
#define ADDRESS_OF(name) &(name),

COMMANDS(DECLARE)
const Command *const commands[] = {COMMANDS(ADDRESS_OF) NULL};
/* clang-format on */
