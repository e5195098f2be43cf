#include "cli/commands/train_folds.h"

#include "cli/commands/predict.h"
#include "cli/kept_column.h"
#include "cli/sweep_driver.h"
#include "cli/table.h"
#include "sweep/folds.h"

#define OUT_OF_FOLD_FILE "out_of_fold.csv"

typedef struct FoldsArguments {
    const char *path;
    const CleanRequest *cleaning; /* may be null */
} FoldsArguments;

static bool write_out_of_fold(const Invocation *call, const Sweep *sweep, Error *error)
{
    MemoryPool *pool = call->pool;
    const char *folder = sweep->run.path;
    ModelFiles folds = {.folds_dir = folder};
    Texts *checkpoints = &folds.checkpoints;
    if (!folds_find_checkpoints(pool, folder, &checkpoints->items, &checkpoints->count, error))
        return false;
    const char *path = path_join(pool, folder, OUT_OF_FOLD_FILE);
    if (predict_out_of_fold(call, &folds, path, trial_data_dir(pool, &sweep->search), error))
        return true;
    error_append(error,
                 "\n  the folds are trained, but " OUT_OF_FOLD_FILE
                 " is not written; to go on: cnet train --resume %s",
                 folder);
    return false;
}

/* A new reference to an object whose keys are the validation scores of a fold. */
static json_t *score_names(const json_t *fold)
{
    json_t *names = json_object(), *value;
    const char *name;
    json_object_foreach (json_object_get(fold, "scores"), name, value)
        if (text_starts_with(name, VALIDATION_PREFIX))
            json_object_set(names, name, value);
    return names;
}

static void add_fold_row(Table *table, const json_t *fold, json_t *names, bool with_kept)
{
    table_add(table, "%lld", (long long)json_integer_value(json_object_get(fold, "fold")));
    table_add(table, "%lld", (long long)json_integer_value(json_object_get(fold, "epochs")));
    if (with_kept)
        table_add(table, "%s", kept_column_cell(fold).text);
    const json_t *scores = json_object_get(fold, "scores");
    const char *name;
    json_t *unused;
    json_object_foreach (names, name, unused)
        table_add(table, "%#.5g", json_to_float(json_object_get(scores, name)));
}

static void add_statistic_row(Table *table, const char *statistic, const json_t *scores,
                              json_t *names, bool with_kept)
{
    table_add(table, "%s", statistic);
    table_add(table, "%s", "");
    if (with_kept)
        table_add(table, "%s", "");
    const char *name;
    json_t *unused;
    json_object_foreach (names, name, unused)
        table_add(table, "%#.5g",
                  json_to_float(json_object_get(json_object_get(scores, name), statistic)));
}

static void print_scores(MemoryPool *pool, const json_t *result)
{
    const json_t *folds = json_object_get(result, "folds");
    const json_t *scores = json_object_get(result, "scores");
    json_t *names = score_names(json_array_get(folds, 0)), *unused;
    bool with_kept = kept_column_is_needed(folds);
    Table table = {.pool = pool};
    table_add_column(&table, "fold", 'l', '9');
    table_add_column(&table, "epochs", 'r', '1');
    if (with_kept)
        table_add_column(&table, "kept_epoch", 'r', '2');
    const char *name;
    json_object_foreach (names, name, unused)
        table_add_column(&table, name, 'r', '5');
    for (size_t i = 0; i < json_array_size(folds); i++)
        add_fold_row(&table, json_array_get(folds, i), names, with_kept);
    add_statistic_row(&table, "mean", scores, names, with_kept);
    add_statistic_row(&table, "std", scores, names, with_kept);
    table_print(&table);
    json_decref(names);
}

static void report(Invocation *call, const Sweep *sweep)
{
    bool finished = sweep->status == RUN_FINISHED;
    const char *folder = sweep->run.path;
    const char *predictions = finished ? path_join(call->pool, folder, OUT_OF_FOLD_FILE) : NULL;
    json_object_set_new(call->result, "run_dir", json_text(folder));
    folds_to_json(sweep, call->result);
    json_object_set_new(call->result, "out_of_fold", json_text(predictions));
    if (call->json || !finished)
        return;
    print_scores(call->pool, call->result);
    Table paths = {.pool = call->pool, .align = "ll"};
    table_add_row(&paths, (const char *[]){"", ""});
    table_add_row(&paths, (const char *[]){"run_dir", folder});
    table_add_row(&paths, (const char *[]){"out_of_fold", predictions});
    table_print(&paths);
}

/* The record is saved first, so that a failure here costs no training. */
static bool finish(const Invocation *call, Sweep *sweep, Error *error)
{
    if (!sweep_save(sweep, error))
        return false;
    return !folds_are_trained(sweep) || write_out_of_fold(call, sweep, error);
}

static bool clean_logs(Invocation *call, const Sweep *sweep, CleanRequest request, Error *error)
{
    request.log_dir = sweep->log_dir;
    if (sweep->run.path)
        request.log_dir = path_folder(call->pool, path_absolute(call->pool, sweep->run.path));
    return clean_logs_first(call, request, error);
}

static bool lead(Invocation *call, const void *arguments, const SweepRequest *request, Sweep *sweep,
                 Error *error)
{
    const FoldsArguments *given = arguments;
    const CleanRequest *cleaning = given->cleaning;
    if (!open_sweep(sweep, given->path, request, error))
        return false;
    if (cleaning && !clean_logs(call, sweep, *cleaning, error))
        return false;
    if (cleaning && cleaning->dry_run)
        return true;
    return complete_sweep(call, sweep, (SweepEnding){.finish = finish, .report = report}, error);
}

bool train_folds(Invocation *call, const char *path, const SweepRequest *request,
                 const CleanRequest *cleaning, Error *error)
{
    FoldsArguments given = {.path = path, .cleaning = cleaning};
    return drive_sweep(call, request, lead, &given, error);
}
