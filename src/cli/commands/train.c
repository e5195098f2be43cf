/* cnet train */
#include "base/os/console.h"
#include "base/os/interrupt.h"
#include "base/text/distinct.h"
#include "cli/commands/clean.h"
#include "cli/commands/train_folds.h"
#include "cli/locate.h"
#include "cli/profile.h"
#include "cli/table.h"
#include "sweep/folds.h"
#include "train/ranks.h"

typedef struct TrainArguments {
    Texts set;
    long epochs, seed, keep, folds, jobs;
    const char *data_dir, *log_dir, *init_weights, *resume;
    bool skip_mismatch, clean_logs, dry_run, profile;
} TrainArguments;

static const Option options[] = {
    {OPTION("set", TrainArguments, set, TEXTS), "KEY=VALUE",
     .help = "change one value of the spec; may be repeated"},
    {OPTION("epochs", TrainArguments, epochs, COUNT), "N", .least = 1,
     .help = "epochs in all, also on resume"},
    {OPTION("seed", TrainArguments, seed, COUNT), "N", .help = "the seed of every random number"},
    {DATA_DIR_OPTION(TrainArguments)},
    {OPTION("log-dir", TrainArguments, log_dir, TEXT), "DIR",
     .help = "where the run gets its directory"},
    {OPTION("init-weights", TrainArguments, init_weights, TEXT), "FILE",
     .help = "start from the weights of a checkpoint or a run"},
    {SKIP_MISMATCH_OPTION(TrainArguments)},
    {OPTION("folds", TrainArguments, folds, COUNT), "K", .least = 2,
     .help = "cross-validate: train K runs, each validated on its own share of the rows"},
    {OPTION("jobs", TrainArguments, jobs, COUNT), "N", .least = 1,
     .help = "folds at a time, which share the threads (default: one a thread)"},
    {OPTION("resume", TrainArguments, resume, TEXT), "RUN",
     .help = "continue a run, in place of a SPEC"},
    {OPTION("profile", TrainArguments, profile, FLAG),
     .help = "end with the time, speed and memory of each op"},
    {OPTION("clean-logs", TrainArguments, clean_logs, FLAG),
     .help = "first remove the earlier runs in the log directory"},
    {OPTION("keep", TrainArguments, keep, COUNT), "N",
     .help = "but spare the newest N (default: 0)"},
    {OPTION("dry-run", TrainArguments, dry_run, FLAG),
     .help = "list what would go, and neither remove nor train"},
    {0},
};

static bool cross_validates(const TrainArguments *given)
{
    return given->folds >= 0 || (given->resume && run_is_folds(given->resume));
}

static bool check_usage(const Invocation *call, const TrainArguments *given, Error *error)
{
    const char *problem = NULL;
    if (!call->operand == !given->resume)
        problem = "give either a SPEC or --resume RUN";
    else if (given->resume &&
             (given->set.count || given->seed >= 0 || given->log_dir || given->init_weights))
        problem =
            "a resumed run keeps its spec and weights: only --epochs and --data-dir can change";
    else if (run_is_sweep(given->resume ? given->resume : call->operand))
        problem =
            "that is a sweep; continue it with cnet sweep --resume, or name one of its trials";
    else if (!given->clean_logs && (given->keep >= 0 || given->dry_run))
        problem = "--keep and --dry-run go with --clean-logs";
    else if (given->skip_mismatch && !given->init_weights)
        problem = "--skip-mismatch goes with --init-weights";
    else if (given->jobs >= 0 && !cross_validates(given))
        problem = "--jobs goes with --folds";
    if (problem)
        return fail(error, STATUS_USAGE, "%s; see cnet train --help", problem);
    return true;
}

static Overrides read_overrides(const TrainArguments *given)
{
    return (Overrides){
        .assignments = given->set.items,
        .assignment_count = given->set.count,
        .epochs = given->epochs,
        .seed = given->seed,
        .data_dir = given->data_dir,
        .log_dir = given->log_dir,
    };
}

static InitialWeights read_initial_weights(const Invocation *call, const TrainArguments *given)
{
    return (InitialWeights){
        .path = locate_weights(call->pool, given->init_weights),
        .only_matching = given->skip_mismatch,
    };
}

static bool prepare(Invocation *call, const TrainArguments *given, Trainer *trainer, Error *error)
{
    if (!check_usage(call, given, error))
        return false;
    Overrides overrides = read_overrides(given);
    if (given->resume)
        return trainer_reopen(trainer, given->resume, overrides, call->threads, error);
    if (run_has_record(call->operand))
        return fail(error, STATUS_USAGE, "%s: is a run, not a spec; continue it with --resume",
                    call->operand);
    if (!spec_load(&trainer->network.pool, call->operand, overrides, &trainer->spec, error))
        return false;
    if (!trainer_prepare(trainer, read_initial_weights(call, given), call->threads, error))
        return false;
    if (trainer->spec.sweep)
        notice_note(&call->notices, "ignoring the sweep section; cnet sweep tries its values");
    json_object_set_new(trainer->record, "command", command_words(call));
    return true;
}

static CleanRequest read_cleaning(const TrainArguments *given)
{
    return (CleanRequest){
        .keep = given->keep > 0 ? (size_t)given->keep : 0,
        .dry_run = given->dry_run,
    };
}

static bool clean_logs(Invocation *call, const TrainArguments *given, const Spec *spec,
                       Error *error)
{
    CleanRequest request = read_cleaning(given);
    request.log_dir = spec->logs.dir;
    if (given->resume)
        request.log_dir = path_folder(call->pool, path_absolute(call->pool, given->resume));
    return clean_logs_first(call, request, error);
}

static void print_scores(MemoryPool *pool, const Trainer *trainer)
{
    static const char *const own[] = {"run_dir", "epochs", "kept_epoch", NULL};
    const TrainState *state = &trainer->state;
    const History *history = &state->history;
    Table table = {.pool = pool, .align = "ll"};
    table_add(&table, "run_dir");
    table_add(&table, "%s", trainer->run_writer.run.path);
    table_add(&table, "epochs");
    table_add(&table, "%zu", history->epochs);
    if (state->snapshot_epoch) {
        table_add(&table, "kept_epoch");
        table_add(&table, "%zu", state->snapshot_epoch);
    }
    const char **names = pool_alloc(pool, history->count, sizeof *names);
    for (size_t i = 0; i < history->count; i++)
        names[i] = history->series[i].name;
    distinct_names(pool, names, history->count, own);
    for (size_t i = 0; i < history->count; i++) {
        const Series *series = &history->series[i];
        if (history_is_score(series->name)) {
            table_add(&table, "%s", names[i]);
            table_add(&table, "%.6g", series->values[state_kept_epoch(state) - 1]);
        }
    }
    table_print(&table);
}

static void report(Invocation *call, const Trainer *trainer, bool ok)
{
    const History *history = &trainer->state.history;
    json_object_set_new(call->result, "run_dir", json_text(trainer->run_writer.run.path));
    json_object_set_new(call->result, "status", json_string(run_status_name(trainer->status)));
    json_object_set_new(call->result, "history", history_to_json(history));
    history_record_scores(history, state_kept_epoch(&trainer->state), call->result);
    if (ok && !call->json)
        print_scores(call->pool, trainer);
}

static size_t samples_seen(const Trainer *trainer)
{
    size_t count = trainer->train ? dataset_count(trainer->train) : 0;
    return trainer->state.epoch * count + trainer->state.position;
}

static void report_profile(Invocation *call, const Program *program, size_t steps, size_t samples)
{
    Text text = {0};
    profile_add_listing(call->pool, program, steps, samples, &text, call->result);
    text_add(&text, "\n");
    if (!call->json)
        console_print(stdout, text_get(&text));
    text_free(&text);
}

static bool fit(Invocation *call, Trainer *trainer, Error *error)
{
    if (trainer->state.stopped)
        notice_warn(trainer->notices,
                    "this run stopped early, after epoch %zu, and stays as it is; "
                    "to train further, start a new run from it with --init-weights",
                    trainer->state.epoch);
    else if (!trainer_has_work(trainer))
        notice_note(trainer->notices,
                    "this run has already finished its %zu epochs; --epochs extends it",
                    trainer->state.epoch);
    interrupt_catch();
    size_t steps = trainer->state.iteration, samples = samples_seen(trainer);
    bool ok = trainer_fit(trainer, error);
    if (!ranks_lead(trainer))
        return ok;
    if (trainer->profiling && trainer->state.iteration > steps)
        report_profile(call, trainer->program, trainer->state.iteration - steps,
                       ranks_share(&call->cluster, samples_seen(trainer) - samples));
    report(call, trainer, ok);
    return ok;
}

static bool check_folds_usage(const Invocation *call, const TrainArguments *given, Error *error)
{
    if (!check_usage(call, given, error))
        return false;
    const char *problem = NULL;
    if (given->resume && given->folds >= 0)
        problem = "--folds starts a cross-validation from a SPEC; --resume needs none";
    else if (given->resume && given->epochs >= 0)
        problem = "a resumed cross-validation keeps its epochs, so that its folds compare";
    else if (given->profile)
        problem = "--profile times one run, so it cannot go with folds";
    else if (call->operand && run_has_record(call->operand))
        problem = "that is a run, not a spec";
    if (problem)
        return fail(error, STATUS_USAGE, "%s; see cnet train --help", problem);
    if (given->folds > FOLDS_MAX)
        return fail(error, STATUS_USAGE, "--folds %ld is past the limit of %d", given->folds,
                    FOLDS_MAX);
    return true;
}

static bool cross_validate(Invocation *call, const TrainArguments *given, Error *error)
{
    if (!check_folds_usage(call, given, error))
        return false;
    SweepRequest request = {
        .overrides = read_overrides(given),
        .initial = read_initial_weights(call, given),
        .is_folds = true,
        .folds = given->folds,
        .jobs = given->jobs,
        .threads = call->threads,
        .resumes = given->resume != NULL,
    };
    CleanRequest cleaning = read_cleaning(given);
    const char *path = given->resume ? given->resume : call->operand;
    return train_folds(call, path, &request, given->clean_logs ? &cleaning : NULL, error);
}

static bool train(Invocation *call, const void *parsed, Error *error)
{
    const TrainArguments *given = parsed;
    if (cross_validates(given))
        return cross_validate(call, given, error);
    bool leads = call->cluster.rank == 0;
    Trainer trainer = {.notices = leads ? &call->notices : NULL,
                       .network.engine.cluster = call->cluster,
                       .profiling = given->profile};
    bool ok = prepare(call, given, &trainer, error);
    ok = ranks_join(&trainer, ok, error);
    if (ok && given->clean_logs && leads)
        ok = clean_logs(call, given, &trainer.spec, error);
    ok = ranks_agree(&trainer, ok, error);
    if (ok && !given->dry_run)
        ok = fit(call, &trainer, error);
    trainer_close(&trainer);
    return ok;
}

const Command train_command = {
    .name = "train",
    .operand = "[SPEC]",
    .summary = "train the model that a spec describes",
    .details = "Each run gets a directory of its own, with its spec, history, checkpoints and the\n"
               "event files that TensorBoard reads.",
    .options = options,
    .size = sizeof(TrainArguments),
    .computes = true,
    .collective = true,
    .run = train,
};
