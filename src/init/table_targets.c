#include "init/table_targets.h"

#include <strings.h>

#include "init/spellings.h"

static const TargetValues *values_of(const TableProfile *table, size_t target)
{
    return &table->columns[table->targets.indices[target]].target;
}

static bool is_named_as_label(const char *name)
{
    return strcasecmp(name, "label") == 0 || strcasecmp(name, "class") == 0;
}

static bool choose(Draft *draft, const TableProfile *train, const TableProfile *test, size_t target,
                   TargetChoice *choice, Error *error)
{
    size_t column = train->targets.indices[target];
    const char *what = pool_printf(draft->pool, "%s: the target %s", train->path,
                                   table_column_key(draft, train, column));
    const TargetValues *values = values_of(train, target);
    bool is_label = is_named_as_label(table_column_name(train, column));
    if (!target_choose(draft, values, what, is_label, choice, error))
        return false;
    if (choice->head.kind == HEAD_NUMBERS || choice->head.kind == HEAD_LABELS)
        return true;
    /* As numbers they would be predicted as 0 and 1. */
    const char *const *truths = train->columns[column].truths;
    if (truths[0] && truths[1] && target_values_are_flags(values))
        choice->option =
            pool_printf(draft->pool, ", classes: [\"%s\", \"%s\"]", truths[0], truths[1]);
    spellings_warn_of_twins(draft, values, what);
    if (!test)
        return true;
    const char *spellings = spellings_reconcile(draft, values, values_of(test, target));
    if (spellings) {
        choice->option = spellings;
        choice->comment =
            pool_printf(draft->pool, "%s, which the test file spells differently", choice->comment);
    }
    return true;
}

/* Columns of amounts, or of 0 and 1, make one output together. */
static bool join(const TableProfile *train, const TargetChoice *choices, TargetChoice *joined)
{
    size_t count = train->targets.count, amounts = 0, flags = 0;
    for (size_t i = 0; i < count; i++) {
        if (choices[i].head.kind == HEAD_NUMBERS)
            amounts++;
        else
            flags += target_values_are_flags(values_of(train, i));
    }
    *joined = choices[0];
    if (count == 1)
        return true;
    joined->head = (ModelHead){.kind = amounts ? HEAD_NUMBERS : HEAD_LABELS, .units = count};
    joined->option = amounts ? joined->option : "";
    joined->comment = amounts ? "numbers" : "labels, of which any number may apply";
    return amounts == count || flags == count;
}

/* The column's own name, if no layer could have it. */
static const char *name_output(Draft *draft, const TableProfile *train, size_t target)
{
    static const char *const taken[] = {"input", "output", "dense", "dropout", "batch", "trunk"};
    size_t column = train->targets.indices[target];
    const char *name = table_column_name(train, column);
    bool is_free =
        text_equal(table_column_key(draft, train, column), name) &&
        !name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789")];
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        is_free &= !text_starts_with(name, taken[i]);
    return is_free ? name : pool_printf(draft->pool, "output_%zu", target + 1);
}

static void write_joined(Draft *draft, const TableProfile *train, const TargetChoice *choice)
{
    size_t count = train->targets.count;
    Text keys = {0};
    for (size_t i = 0; i < count; i++)
        text_printf(&keys, "%s%s", i ? ", " : "",
                    table_column_key(draft, train, train->targets.indices[i]));
    draft_line(draft, choice->comment, "    y: {path: %s, columns: %s%s%s%s}",
               draft_path(draft, train->path), count > 1 ? "[" : "", text_get(&keys),
               count > 1 ? "]" : "", choice->option);
    text_free(&keys);
    draft_add_head(draft, choice->head);
}

bool table_targets_write(Draft *draft, const TableProfile *train, const TableProfile *test,
                         Error *error)
{
    size_t count = train->targets.count;
    TargetChoice *choices = pool_alloc(draft->pool, count, sizeof *choices), joined;
    for (size_t i = 0; i < count; i++)
        if (!choose(draft, train, test, i, &choices[i], error))
            return false;
    if (join(train, choices, &joined)) {
        write_joined(draft, train, &joined);
        return true;
    }
    draft_line(draft, NULL, "    y:");
    for (size_t i = 0; i < count; i++) {
        ModelHead head = choices[i].head;
        head.name = name_output(draft, train, i);
        draft_line(draft, choices[i].comment, "      %s: {path: %s, columns: %s%s}", head.name,
                   draft_path(draft, train->path),
                   table_column_key(draft, train, train->targets.indices[i]), choices[i].option);
        draft_add_head(draft, head);
    }
    return true;
}
