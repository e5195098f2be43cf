/* cnet train */
#include <stdio.h>

#include "base/interrupt.h"
#include "cli/commands/clean.h"
#include "cli/profile.h"
#include "cli/table.h"
#include "train/ranks.h"

typedef struct Arguments {
    Texts set;
    long epochs, seed, keep;
    const char *data_dir, *log_dir, *init_weights, *resume;
    bool skip_mismatch, clean_logs, dry_run, profile;
} Arguments;

static const Option options[] = {
    {OPTION("set", Arguments, set, TEXTS), "KEY=VALUE",
     .help = "change one value of the spec; may be repeated"},
    {OPTION("epochs", Arguments, epochs, COUNT), "N", .least = 1,
     .help = "epochs in all, also on resume"},
    {OPTION("seed", Arguments, seed, COUNT), "N", .help = "the seed of every random number"},
    {DATA_DIR_OPTION(Arguments)},
    {OPTION("log-dir", Arguments, log_dir, TEXT), "DIR",
     .help = "where the run gets its directory"},
    {OPTION("init-weights", Arguments, init_weights, TEXT), "FILE",
     .help = "start from the weights of a checkpoint or a run"},
    {SKIP_MISMATCH_OPTION(Arguments)},
    {OPTION("resume", Arguments, resume, TEXT), "RUN",
     .help = "continue a run, in place of a SPEC"},
    {OPTION("profile", Arguments, profile, FLAG),
     .help = "end with the time, speed and memory of each op"},
    {OPTION("clean-logs", Arguments, clean_logs, FLAG),
     .help = "first remove the earlier runs in the log directory"},
    {OPTION("keep", Arguments, keep, COUNT), "N", .help = "but spare the newest N (default: 0)"},
    {OPTION("dry-run", Arguments, dry_run, FLAG),
     .help = "list what would go, and neither remove nor train"},
    {0},
};

static bool check_usage(const Invocation *call, const Arguments *given, Error *error)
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
    return !problem || fail(error, STATUS_USAGE, "%s; see cnet train --help", problem);
}

static bool prepare(Invocation *call, const Arguments *given, Trainer *trainer, Error *error)
{
    Overrides overrides = {given->set.items, given->set.count, given->epochs,
                           given->seed,      given->data_dir,  given->log_dir};
    if (given->resume)
        return trainer_reopen(trainer, given->resume, overrides, call->threads, error);
    Network *network = &trainer->network;
    InitialWeights initial = {given->init_weights, given->skip_mismatch};
    if (initial.path && run_has_record(initial.path))
        initial.path = path_join(call->pool, initial.path, CHECKPOINT_LAST);
    if (run_has_record(call->operand))
        return fail(error, STATUS_USAGE, "%s: is a run, not a spec; continue it with --resume",
                    call->operand);
    if (!spec_load(&network->pool, call->operand, overrides, &network->spec, error) ||
        !trainer_prepare(trainer, initial, call->threads, error))
        return false;
    if (network->spec.sweep)
        notice_note(&call->notices, "ignoring the sweep section; cnet sweep tries its values");
    json_object_set_new(trainer->record, "command", command_words(call));
    return true;
}

static bool clean_logs(Invocation *call, const Arguments *given, const Spec *spec, Error *error)
{
    const char *in_use[] = {given->resume, given->init_weights, call->operand, spec->data.dir};
    CleanRequest request = {spec->logs.dir, given->keep > 0 ? (size_t)given->keep : 0,
                            given->dry_run, in_use, COUNT_OF(in_use)};
    if (given->resume)
        request.log_dir = path_folder(call->pool, path_absolute(call->pool, given->resume));
    return clean_logs_first(call, request, error);
}

static void report(Invocation *call, const Trainer *trainer, bool ok)
{
    const History *history = &trainer->state.history;
    json_object_set_new(call->result, "run_dir", json_text(trainer->run_writer.run.path));
    json_object_set_new(call->result, "status", json_string(run_status_name(trainer->status)));
    json_object_set_new(call->result, "history", history_to_json(history));
    if (call->json || !ok)
        return;
    Table table = {call->pool, .align = "ll"};
    table_add(&table, "run_dir");
    table_add(&table, "%s", trainer->run_writer.run.path);
    table_add(&table, "epochs");
    table_add(&table, "%zu", history->epochs);
    for (const Series *series = history->series; series < history->series + history->count;
         series++) {
        if (history_is_score(series->name)) {
            table_add(&table, "%s", series->name);
            table_add(&table, "%.6g", series->values[history->epochs - 1]);
        }
    }
    table_print(&table);
}

static size_t samples_seen(const Trainer *trainer)
{
    size_t count = trainer->train ? dataset_count(trainer->train) : 0;
    return trainer->state.epoch * count + trainer->state.position;
}

static void report_profile(Invocation *call, const Program *program, size_t steps, size_t samples)
{
    Text text = {0};
    list_profile(call->pool, program, steps, samples, &text, call->result);
    if (!call->json)
        printf("%s\n", text_get(&text));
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
                       network_share(&trainer->network, samples_seen(trainer) - samples));
    report(call, trainer, ok);
    return ok;
}

static bool train(Invocation *call, const void *parsed, Error *error)
{
    const Arguments *given = parsed;
    bool leads = call->cluster.rank == 0;
    Trainer trainer = {.notices = leads ? &call->notices : NULL,
                       .network.engine.cluster = call->cluster,
                       .profiling = given->profile};
    bool ok = check_usage(call, given, error) && prepare(call, given, &trainer, error);
    ok = ranks_join(&trainer, ok, error) &&
         (!given->clean_logs || !leads || clean_logs(call, given, &trainer.network.spec, error));
    ok = ranks_agree(&trainer, ok, error) && (given->dry_run || fit(call, &trainer, error));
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
    .size = sizeof(Arguments),
    .computes = true,
    .collective = true,
    .run = train,
};
