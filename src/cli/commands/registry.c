#include "cli/commands/registry.h"

#include "base/text/hint.h"

/* clang-format off */
#define COMMANDS(X) \
    X(init_command) \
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
const Command *const command_registry[] = {COMMANDS(ADDRESS_OF) NULL};
/* clang-format on */

const Command *command_find(const char *name, Error *error)
{
    for (size_t i = 0; command_registry[i]; i++)
        if (text_equal(command_registry[i]->name, name))
            return command_registry[i];
    Hint hint = {.given = name};
    for (size_t i = 0; command_registry[i]; i++)
        hint_offer(&hint, command_registry[i]->name);
    error_set(error, STATUS_USAGE, "there is no command '%s'", name);
    hint_explain(&hint, error);
    return NULL;
}
