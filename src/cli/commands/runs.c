/* cnet runs */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/text/distinct.h"
#include "cli/command.h"
#include "cli/kept_column.h"
#include "cli/table.h"
#include "runs/history.h"
#include "runs/inspect.h"
#include "runs/settings.h"
#include "train/save/kept_epoch.h"

/* The table stays readable; --json has everything. */
enum { MAX_SHOWN_SETTINGS = 6 };

/* Every setting of the run by its path, or null if its spec cannot be read. */
static json_t *read_settings(Invocation *call, const RunInfo *run)
{
    MemoryPool pool = {0};
    Error error;
    /* The specs of folds differ only in their index and in what each learned. */
    bool is_folds = run_is_folds(run->path);
    const char *folder = is_folds ? path_join(&pool, run->path, run_fold_name(0).text) : run->path;
    const char *path = path_join(&pool, folder, RUN_SPEC);
    const Tree *spec = tree_load(&pool, path, &error);
    if (!spec && path_exists(path))
        notice_warn(&call->notices, "%s", error.message);
    json_t *object = spec ? json_object() : json_null();
    Settings settings = settings_flatten(&pool, spec);
    for (size_t i = 0; i < settings.count; i++)
        if (!text_equal(settings.items[i].path, "name"))
            json_object_set_new(object, settings.items[i].path, json_text(settings.items[i].text));
    if (is_folds)
        json_object_del(object, "data.fold.index");
    pool_free(&pool);
    return object;
}

static json_t *describe(Invocation *call, const RunInfo *run)
{
    json_t *record = kept_epoch_read_record(run);
    json_t *scores = json_object_get(record, "scores");
    json_int_t epochs = json_integer_value(json_object_get(record, "epochs"));
    double seconds = json_to_float(json_object_get(record, "seconds"));
    json_t *row = json_object();
    json_object_set_new(row, "run_dir", json_text(run->path));
    json_object_set_new(row, "name", json_text(run->name));
    json_object_set_new(row, "status", json_string(run_status_name(run->status)));
    json_object_set_new(row, "killed", json_boolean(run->killed));
    json_object_set_new(row, "started", json_text(run->started));
    json_object_set_new(row, "epochs", json_integer(epochs));
    json_t *kept = json_object_get(record, "kept_epoch");
    json_object_set(row, "kept_epoch", json_is_integer(kept) ? kept : json_null());
    json_object_set_new(row, "seconds", json_float(seconds));
    json_object_set_new(row, "scores",
                        json_is_object(scores) ? json_incref(scores) : json_object());
    json_object_set_new(row, "settings", read_settings(call, run));
    if (run_is_sweep(run->path))
        json_object_set(row, "trials", json_object_get(record, "trials"));
    if (run_is_folds(run->path))
        json_object_set(row, "folds", json_object_get(record, "folds"));
    json_decref(record);
    return row;
}

/* Drops the settings on which all runs agree. A run without a readable spec has no say. */
static void keep_differences(json_t *rows)
{
    json_t *shared = NULL, *row, *value;
    size_t index;
    const char *path;
    void *next;
    json_array_foreach (rows, index, row) {
        json_t *settings = json_object_get(row, "settings");
        if (json_is_null(settings))
            continue;
        if (!shared)
            shared = json_copy(settings);
        json_object_foreach_safe(shared, next, path, value)
        {
            if (!json_equal(value, json_object_get(settings, path)))
                json_object_del(shared, path);
        }
    }
    json_array_foreach (rows, index, row)
        json_object_foreach (shared, path, value)
            json_object_del(json_object_get(row, "settings"), path);
    json_decref(shared);
}

/* An object whose keys are those under `member` in any row. */
static json_t *all_keys(json_t *rows, const char *member)
{
    json_t *keys = json_object(), *row;
    size_t index;
    json_array_foreach (rows, index, row)
        json_object_update_missing(keys, json_object_get(row, member));
    return keys;
}

static ShortText local_time(const char *utc)
{
    struct tm parts = {0};
    ShortText local = {"-"};
    if (!strptime(utc, "%Y-%m-%dT%H:%M:%S", &parts))
        return local;
    time_t when = timegm(&parts);
    if (localtime_r(&when, &parts))
        strftime(local.text, sizeof local.text, "%Y-%m-%d %H:%M", &parts);
    return local;
}

/* Runs of different models differ in nearly everything; a cut cell ends in a count. */
static void add_settings(Table *table, json_t *settings)
{
    Text cell = {0};
    size_t shown = 0;
    const char *path;
    json_t *value;
    json_object_foreach (settings, path, value) {
        if (shown == MAX_SHOWN_SETTINGS) {
            text_printf(&cell, " (+%zu more)", json_object_size(settings) - shown);
            break;
        }
        text_printf(&cell, "%s%s=%s", shown++ ? " " : "", path, json_string_value(value));
    }
    table_add(table, "%s", text_get(&cell));
    text_free(&cell);
}

static void add_row(Table *table, json_t *row, json_t *score_names, bool with_kept)
{
    double seconds = json_to_float(json_object_get(row, "seconds"));
    long long trials = json_integer_value(json_object_get(row, "trials"));
    long long folds = json_integer_value(json_object_get(row, "folds"));
    table_add(table, "%s%s%s", path_name(json_text_at(row, "run_dir", "")),
              trials ? short_printf(" (sweep of %lld)", trials).text : "",
              folds ? short_printf(" (%lld folds)", folds).text : "");
    table_add(table, "%s%s", json_text_at(row, "status", ""),
              json_is_true(json_object_get(row, "killed")) ? " (killed)" : "");
    table_add(table, "%s", local_time(json_text_at(row, "started", "")).text);
    table_add(table, "%s", isnan(seconds) ? "-" : format_duration(seconds).text);
    table_add(table, "%lld", (long long)json_integer_value(json_object_get(row, "epochs")));
    const char *name;
    json_t *unused;
    json_object_foreach (score_names, name, unused) {
        const json_t *score = json_object_get(json_object_get(row, "scores"), name);
        table_add(table, "%s", score ? short_printf("%#.4g", json_to_float(score)).text : "-");
    }
    if (with_kept)
        table_add(table, "%s", kept_column_cell(row).text);
    add_settings(table, json_object_get(row, "settings"));
}

static char score_importance(const char *name)
{
    if (text_equal(name, "val_loss"))
        return '8';
    if (text_starts_with(name, "val_"))
        return text_ends_with(name, "_loss") ? '2' : '6';
    return text_equal(name, "loss") ? '3' : '2';
}

static void add_score_columns(Table *table, json_t *scores)
{
    static const char *const own[] = {"run",    "status",     "started",     "time",
                                      "epochs", "kept_epoch", "differences", NULL};
    const char **headings = NULL, *name;
    size_t count = 0;
    json_t *unused;
    json_object_foreach (scores, name, unused)
        POOL_PUSH(table->pool, headings, count, name);
    distinct_names(table->pool, headings, count, own);
    for (size_t i = 0; i < count; i++)
        table_add_column(table, headings[i], 'r', score_importance(headings[i]));
}

static void print_table(MemoryPool *pool, json_t *rows)
{
    json_t *series = all_keys(rows, "scores"), *settings = all_keys(rows, "settings"), *value;
    json_t *scores = json_object();
    const char *name;
    json_object_foreach (series, name, value)
        if (history_is_score(name))
            json_object_set(scores, name, value);
    json_decref(series);
    Table table = {.pool = pool, .last_may_go_below = true};
    table_add_column(&table, "run", 'l', '9');
    table_add_column(&table, "status", 'l', '7');
    table_add_column(&table, "started", 'l', '0'); /* the run's name has it too */
    table_add_column(&table, "time", 'r', '1');
    table_add_column(&table, "epochs", 'r', '5');
    add_score_columns(&table, scores);
    bool with_kept = kept_column_is_needed(rows);
    if (with_kept)
        table_add_column(&table, "kept_epoch", 'r', '7');
    table_add_column(&table, json_object_size(settings) ? "differences" : "", 'l', '0');
    size_t index;
    json_array_foreach (rows, index, value)
        add_row(&table, value, scores, with_kept);
    table_print(&table);
    json_decref(settings);
    json_decref(scores);
}

static bool list_runs(Invocation *call, const void *arguments, Error *error)
{
    (void)arguments;
    const char *log_dir = call->operand ? call->operand : RUN_DEFAULT_LOG_DIR;
    if (call->operand && !path_exists(log_dir))
        return fail(error, STATUS_DATA, "%s: there is no such log directory", log_dir);
    RunList list;
    if (!run_list(call->pool, log_dir, &list, error))
        return false;
    for (size_t i = 0; i < list.damaged_count; i++)
        notice_warn(&call->notices, "%s is left out: its %s is damaged or not cnet's",
                    list.damaged[i], RUN_RECORD);
    json_t *rows = json_array();
    json_object_set_new(call->result, "runs", rows);
    for (size_t i = 0; i < list.count; i++) {
        const RunInfo *run = &list.runs[i];
        if (run->format_version <= RUN_FORMAT_VERSION)
            json_array_append_new(rows, describe(call, run));
        else
            notice_warn(&call->notices, "%s is left out: format version %ld needs a newer cnet",
                        run->path, run->format_version);
    }
    keep_differences(rows);
    if (!json_array_size(rows))
        notice_note(&call->notices, "%s holds no runs", log_dir);
    else if (!call->json)
        print_table(call->pool, rows);
    return true;
}

const Command runs_command = {
    .name = "runs",
    .operand = "[LOG_DIR]",
    .summary = "list runs with their scores and the settings in which they differ",
    .details = "Lists the runs in LOG_DIR (default: " RUN_DEFAULT_LOG_DIR
               "), newest first. The scores are those of\nthe weights that each run ends with.",
    .run = list_runs,
};
