/* cnet sweep */
#include "sweep/sweep.h"
#include "cli/commands/clean.h"
#include "cli/kept_column.h"
#include "cli/locate.h"
#include "cli/sweep_driver.h"
#include "cli/table.h"
#include "train/save/kept_epoch.h"

typedef struct SweepArguments {
    Texts set;
    long trials, jobs, halving, min_epochs, epochs, seed, keep;
    const char *metric, *mode, *data_dir, *log_dir, *init_weights, *resume;
    bool skip_mismatch, clean_logs, dry_run;
} SweepArguments;

static const Option options[] = {
    {OPTION("trials", SweepArguments, trials, COUNT), "N", .least = 1,
     .help = "draw so many trials at random (default: the whole grid)"},
    {OPTION("jobs", SweepArguments, jobs, COUNT), "N", .least = 1,
     .help = "trials at a time, which share the threads (default: one a thread)"},
    {OPTION("metric", SweepArguments, metric, TEXT), "NAME",
     .help = "the validation result to rank by (default: val_loss)"},
    {OPTION("mode", SweepArguments, mode, TEXT), "min|max",
     .help = "which way is better (default: by the metric)"},
    {OPTION("halving", SweepArguments, halving, COUNT), "N", .least = 2,
     .help = "train in rounds, and keep the best 1/N after each"},
    {OPTION("min-epochs", SweepArguments, min_epochs, COUNT), "N", .least = 1,
     .help = "the fewest epochs of the first round (default: 1)"},
    {OPTION("set", SweepArguments, set, TEXTS), "KEY=VALUE",
     .help = "change one value in every trial; sweep.KEY, those to try"},
    {OPTION("epochs", SweepArguments, epochs, COUNT), "N", .least = 1,
     .help = "the epochs of a trial that goes all the way"},
    {OPTION("seed", SweepArguments, seed, COUNT), "N",
     .help = "the seed of the draws and the trials"},
    {DATA_DIR_OPTION(SweepArguments)},
    {OPTION("log-dir", SweepArguments, log_dir, TEXT), "DIR",
     .help = "where the sweep gets its directory"},
    {OPTION("init-weights", SweepArguments, init_weights, TEXT), "FILE",
     .help = "start each trial from the weights of a checkpoint or a run"},
    {SKIP_MISMATCH_OPTION(SweepArguments)},
    {OPTION("resume", SweepArguments, resume, TEXT), "SWEEP",
     .help = "continue a sweep, in place of a SPEC"},
    {OPTION("clean-logs", SweepArguments, clean_logs, FLAG),
     .help = "first remove the earlier runs and sweeps in the log directory"},
    {OPTION("keep", SweepArguments, keep, COUNT), "N",
     .help = "but spare the newest N (default: 0)"},
    {OPTION("dry-run", SweepArguments, dry_run, FLAG),
     .help = "check and list the trials, and neither remove nor train"},
    {0},
};

static bool defines_trials(const SweepArguments *given)
{
    return given->set.count || given->trials >= 0 || given->halving >= 0 || given->epochs >= 0 ||
           given->seed >= 0 || given->min_epochs >= 0 || given->metric || given->mode ||
           given->log_dir || given->init_weights || given->clean_logs;
}

static bool check_usage(const Invocation *call, const SweepArguments *given, Error *error)
{
    const char *problem = NULL;
    if (!call->operand == !given->resume)
        problem = "give either a SPEC or --resume SWEEP";
    else if (given->resume && defines_trials(given))
        problem = "a resumed sweep keeps its trials: only --jobs, --threads and --data-dir can "
                  "change";
    else if (given->mode && !text_equal(given->mode, "min") && !text_equal(given->mode, "max"))
        problem = "--mode must be min or max";
    else if (given->min_epochs >= 0 && given->halving < 0)
        problem = "--min-epochs goes with --halving";
    else if (given->keep >= 0 && !given->clean_logs)
        problem = "--keep goes with --clean-logs";
    else if (given->skip_mismatch && !given->init_weights)
        problem = "--skip-mismatch goes with --init-weights";
    else if (call->operand && run_has_record(call->operand))
        problem = "that is a directory of results, not a spec; continue a sweep with --resume";
    if (problem)
        return fail(error, STATUS_USAGE, "%s; see cnet sweep --help", problem);
    return true;
}

static SweepRequest read_request(const Invocation *call, const SweepArguments *given)
{
    SweepRequest request = {
        .overrides = {.assignments = given->set.items,
                      .assignment_count = given->set.count,
                      .epochs = given->epochs,
                      .seed = given->seed,
                      .data_dir = given->data_dir,
                      .log_dir = given->log_dir},
        .initial = {.path = locate_weights(call->pool, given->init_weights),
                    .only_matching = given->skip_mismatch},
        .draws = given->trials,
        .halving = given->halving,
        .min_epochs = given->min_epochs,
        .metric = given->metric,
        .jobs = given->jobs,
        .threads = call->threads,
        .resumes = given->resume != NULL,
    };
    if (given->mode)
        request.mode = text_equal(given->mode, "max") ? DIRECTION_MAX : DIRECTION_MIN;
    return request;
}

static bool clean_logs(Invocation *call, const SweepArguments *given, const Sweep *sweep,
                       Error *error)
{
    CleanRequest request = {
        .log_dir = sweep->log_dir,
        .keep = given->keep > 0 ? (size_t)given->keep : 0,
        .dry_run = given->dry_run,
    };
    return clean_logs_first(call, request, error);
}

static void print_ranking(MemoryPool *pool, const Sweep *sweep, const size_t *order,
                          const json_t *rows)
{
    const Search *search = &sweep->search;
    Table table = {.pool = pool};
    table_add_column(&table, "rank", 'r', '4');
    table_add_column(&table, "trial", 'l', '9');
    table_add_column(&table, "status", 'l', '3');
    table_add_column(&table, "epochs", 'r', '2');
    table_add_column(&table, "time", 'r', '1');
    table_add_column(&table, search->metric, 'r', '8');
    for (size_t i = 0; i < search->space.param_count; i++)
        table_add_column(&table, search->space.params[i].path, 'l', '5');
    bool with_kept = kept_column_is_needed(rows);
    if (with_kept)
        table_add_column(&table, "kept_epoch", 'r', '2');
    for (size_t rank = 0; rank < sweep->bracket.count; rank++) {
        size_t trial = order[rank];
        const TrialProgress *progress = &sweep->bracket.trials[trial];
        bool ranked = bracket_is_ranked(&sweep->bracket, trial);
        table_add(&table, "%s", ranked ? short_printf("%zu", rank + 1).text : "-");
        table_add(&table, "%s", trial_name(search, trial).text);
        table_add(&table, "%s", bracket_status(&sweep->bracket, trial));
        table_add(&table, "%zu", progress->epochs);
        table_add(&table, "%s", progress->epochs ? format_duration(progress->seconds).text : "-");
        table_add(&table, "%s", ranked ? short_printf("%#.5g", progress->score).text : "-");
        for (size_t i = 0; i < search->space.param_count; i++)
            table_add(&table, "%s", tree_spell(pool, space_value(&search->space, trial, i)));
        if (with_kept)
            table_add(&table, "%s", kept_column_cell(json_array_get(rows, rank)).text);
    }
    table_print(&table);
}

/* A new reference to what the trial's own run says, or to null. */
static json_t *read_kept_epoch(const char *folder)
{
    MemoryPool pool = {0};
    RunInfo run;
    Error ignored;
    json_t *record = NULL;
    if (folder && run_inspect(&pool, folder, &run, &ignored))
        record = kept_epoch_read_record(&run);
    json_t *kept = json_incref(json_object_get(record, "kept_epoch"));
    json_decref(record);
    pool_free(&pool);
    return kept ? kept : json_null();
}

static json_t *ranking_to_json(MemoryPool *pool, const Sweep *sweep, const size_t *order)
{
    json_t *trials = json_array();
    for (size_t rank = 0; rank < sweep->bracket.count; rank++) {
        size_t trial = order[rank];
        const char *folder = sweep->run.path ? trial_folder(pool, &sweep->search, trial) : NULL;
        json_t *row = sweep_trial_to_json(sweep, trial);
        json_object_set_new(row, "rank",
                            bracket_is_ranked(&sweep->bracket, trial)
                                ? json_integer((json_int_t)rank + 1)
                                : json_null());
        json_object_set_new(row, "run_dir",
                            json_text(folder && run_has_record(folder) ? folder : NULL));
        json_object_set_new(row, "kept_epoch", read_kept_epoch(folder));
        json_array_append_new(trials, row);
    }
    return trials;
}

static void report(Invocation *call, const Sweep *sweep)
{
    const size_t *order = bracket_ranking(&sweep->bracket, call->pool);
    json_t *trials = ranking_to_json(call->pool, sweep, order);
    const char *best_spec = sweep->status == RUN_FINISHED
                                ? path_join(call->pool, sweep->run.path, SWEEP_BEST_SPEC)
                                : NULL;
    json_t *result = call->result;
    json_object_set_new(result, "sweep_dir", json_text(sweep->run.path));
    json_object_set_new(result, "metric", json_text(sweep->search.metric));
    json_object_set_new(result, "mode", json_string(sweep->bracket.maximize ? "max" : "min"));
    json_object_set_new(result, "threads", json_integer((json_int_t)sweep->search.threads));
    json_object_set(result, "best", best_spec ? json_array_get(trials, 0) : json_null());
    json_object_set_new(result, "best_spec", json_text(best_spec));
    json_object_set_new(result, "trials", trials);
    if (call->json)
        return;
    print_ranking(call->pool, sweep, order, trials);
    if (!best_spec)
        return;
    Table paths = {.pool = call->pool, .align = "ll"};
    table_add_row(&paths, (const char *[]){"", ""});
    table_add_row(&paths, (const char *[]){"sweep_dir", sweep->run.path});
    table_add_row(&paths, (const char *[]){"best_spec", best_spec});
    table_print(&paths);
}

static bool lead(Invocation *call, const void *arguments, const SweepRequest *request, Sweep *sweep,
                 Error *error)
{
    const SweepArguments *given = arguments;
    if (!check_usage(call, given, error))
        return false;
    if (!open_sweep(sweep, given->resume ? given->resume : call->operand, request, error))
        return false;
    if (given->clean_logs && !clean_logs(call, given, sweep, error))
        return false;
    if (!given->dry_run)
        return complete_sweep(call, sweep, (SweepEnding){.report = report}, error);
    report(call, sweep);
    return true;
}

static bool run_sweep(Invocation *call, const void *parsed, Error *error)
{
    SweepRequest request = read_request(call, parsed);
    return drive_sweep(call, &request, lead, parsed, error);
}

const Command sweep_command = {
    .name = "sweep",
    .operand = "[SPEC]",
    .summary = "train a spec with many settings, and rank them",
    .details = "Tries the values in the spec's sweep section: every combination, or random draws.\n"
               "Each trial is an ordinary run. They are ranked on the validation data, and the\n"
               "best one's spec is written as " SWEEP_BEST_SPEC ". See cnet-sweep(7).",
    .options = options,
    .size = sizeof(SweepArguments),
    .computes = true,
    .collective = true,
    .run = run_sweep,
};
