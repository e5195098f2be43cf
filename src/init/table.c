#include "init/table.h"

#include <math.h>

#include "base/os/path.h"
#include "base/text/hint.h"
#include "data/sources/registry.h"
#include "init/forecast.h"
#include "init/table_inputs.h"
#include "init/table_targets.h"

static bool ask_for_target(const TableProfile *table, Error *error)
{
    const CsvLayout *layout = &table->layout;
    error_set(error, STATUS_USAGE, "%s: say which column to predict, with --target", table->path);
    if (!layout->names) {
        error_append(error, "; its %zu columns have no names, so give an index from 0 to %zu",
                     layout->width, layout->width - 1);
        return false;
    }
    Hint hint = {.given = ""};
    for (size_t i = 0; i < layout->width; i++)
        hint_offer(&hint, layout->names[i]);
    hint_explain_fully(&hint, error);
    return false;
}

static void mark_target(MemoryPool *pool, TableProfile *table, size_t column)
{
    if (!table->columns[column].is_target)
        POOL_PUSH(pool, table->targets.indices, table->targets.count, column);
    table->columns[column].is_target = true;
}

static bool find_targets(Draft *draft, TableProfile *table, Error *error)
{
    const List words = {.items = draft->request.targets, .count = draft->request.target_count};
    ColumnList found;
    if (!columns_choose(draft->pool, &words, table->layout.names, table->layout.width, &found,
                        error)) {
        error->status = STATUS_USAGE;
        error_prepend(error, "--target: %s: ", table->path);
        return false;
    }
    for (size_t i = 0; i < found.count; i++)
        mark_target(draft->pool, table, found.indices[i]);
    return true;
}

/* A header may look like data, as that of a table of words does, until the target is found in it.
 */
static bool find_targets_in_first_row(Draft *draft, CsvOptions options, TableProfile *table)
{
    Error ignored;
    options.header = CSV_HEADER_YES;
    return table_profile_open(draft->pool, table->path, options, table, &ignored) &&
           find_targets(draft, table, &ignored);
}

static bool read_train_as(Draft *draft, const char *path, CsvOptions options, TableProfile *train,
                          Error *error)
{
    if (!table_profile_open(draft->pool, path, options, train, error))
        return false;
    if (!draft->request.target_count && draft->request.task != INIT_FORECAST)
        return ask_for_target(train, error);
    bool found = find_targets(draft, train, error);
    if (!found && !train->layout.names)
        found = find_targets_in_first_row(draft, options, train);
    return found && table_profile_read(draft->pool, train, error);
}

/* 1,234 has thousands if it stands among whole numbers such as 567, and none has other decimals. */
static bool groups_thousands(const TableProfile *table)
{
    bool found = false;
    for (const ColumnProfile *column = table->columns;
         column < table->columns + table->layout.width; column++) {
        bool has_hundreds = column->numbers && fmax(column->greatest, -column->least) >= 100;
        if (column->unclear && (!has_hundreds || column->has_fractions))
            return false;
        found |= column->unclear || cell_pattern_groups_thousands(&column->pattern);
    }
    return found;
}

static bool read_train(Draft *draft, const char *path, TableProfile *train, Error *error)
{
    if (!read_train_as(draft, path, (CsvOptions){0}, train, error))
        return false;
    if (!groups_thousands(train))
        return true;
    char mark = train->layout.dialect.decimal.symbol;
    notice_note(draft->notices,
                "%s: numbers such as 1%c234 are taken to be thousands; if they are not, change "
                "decimal in the spec",
                path, mark == ',' ? '.' : ',');
    table_profile_free(train);
    return read_train_as(draft, path, (CsvOptions){.decimal = mark ? mark : '.'}, train, error);
}

/* Whether it has anything to do with the training table, whose targets it may lack. */
static bool check_test_columns(const TableProfile *train, const TableProfile *test, Error *error)
{
    size_t width = train->layout.width;
    for (size_t i = 0; i < width; i++)
        if (table_find_counterpart(train, i, test) != NAME_ABSENT)
            return true;
    if (!test->layout.names && test->layout.width + train->targets.count == width)
        return true;
    return fail(error, STATUS_DATA, "--test: %s lacks the columns of %s; give both the same ones",
                test->path, train->path);
}

/* A header above words and empty cells looks like data, until training's names are found in it. */
static void look_for_header(Draft *draft, const TableProfile *train, CsvOptions options,
                            TableProfile *test)
{
    TableProfile headed;
    Error ignored;
    options.header = CSV_HEADER_YES;
    if (table_profile_open(draft->pool, test->path, options, &headed, &ignored) &&
        check_test_columns(train, &headed, &ignored))
        *test = headed;
}

static bool read_test(Draft *draft, const TableProfile *train, TableProfile *test, Error *error)
{
    DataSource source = {.path = draft->request.test, .dir = ".", .pool = draft->pool};
    if (!source_identify(&source, error))
        return false;
    if (!text_equal(source.format->name, "CSV"))
        return fail(error, STATUS_DATA, "--test: %s is no table; give one like %s", source.path,
                    train->path);
    CsvOptions options = {.header = train->header_is_stated ? CSV_HEADER_YES : CSV_HEADER_AUTO,
                          .decimal = train->stated_decimal};
    if (!table_profile_open(draft->pool, source.files[0], options, test, error))
        return false;
    if (train->layout.names && !test->layout.names)
        look_for_header(draft, train, options, test);
    if (!check_test_columns(train, test, error))
        return false;
    for (size_t i = 0; i < train->targets.count; i++) {
        size_t column = table_find_counterpart(train, train->targets.indices[i], test);
        if (column != NAME_ABSENT)
            mark_target(draft->pool, test, column);
    }
    return table_profile_read(draft->pool, test, error);
}

/* The rows that training will leave out. Where a cell holds several labels, an empty one has none.
 */
static size_t count_skipped(const Problem *problem, const TableProfile *table)
{
    bool has_head_each = problem->head_count == table->targets.count;
    size_t gaps = 0;
    for (size_t i = 0; i < table->targets.count; i++) {
        const ColumnProfile *column = &table->columns[table->targets.indices[i]];
        bool takes_empty = has_head_each && problem->heads[i].kind == HEAD_LABELS;
        gaps += column->gaps - (takes_empty ? column->empty : 0);
    }
    return size_min(gaps, table->unlabelled);
}

static bool write_data(Draft *draft, const TableProfile *train, const TableProfile *test,
                       Error *error)
{
    bool can_score =
        test && test->targets.count == train->targets.count && test->unlabelled < test->rows;
    draft_begin_data(draft, draft_folder_of(draft, train->path));
    draft_line(draft, NULL, "  train:");
    if (!table_inputs_write(draft, train, test, error))
        return false;
    if (!table_targets_write(draft, train, can_score ? test : NULL, error))
        return false;
    if (can_score)
        draft_line(draft, NULL, "  test: %s", draft_path(draft, test->path));
    else if (test)
        draft_note_unlabelled(draft, test->path);
    size_t skipped = count_skipped(&draft->problem, train);
    size_t unlabelled = skipped + (can_score ? count_skipped(&draft->problem, test) : 0);
    if (unlabelled)
        draft_line(draft,
                   pool_printf(draft->pool, "leaves out the rows with no target: %zu", unlabelled),
                   "  pipeline: {skip_corrupt: true}");
    draft->problem.rows = train->rows - skipped;
    if (!draft_hold_out(draft, error))
        return false;
    if (!can_score)
        draft_line(draft, "keeps rows back for cnet eval", "  # test_split: 0.2");
    return true;
}

bool table_draft(Draft *draft, const char *path, Error *error)
{
    TableProfile train = {0}, test = {0};
    bool ok = read_train(draft, path, &train, error);
    if (ok && draft->request.test)
        ok = read_test(draft, &train, &test, error);
    if (ok && draft->request.task == INIT_FORECAST)
        ok = forecast_draft(draft, &train, draft->request.test ? &test : NULL, error);
    else if (ok)
        ok = write_data(draft, &train, draft->request.test ? &test : NULL, error);
    table_profile_free(&train);
    table_profile_free(&test);
    return ok;
}
