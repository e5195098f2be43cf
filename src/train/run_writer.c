#include "train/run_writer.h"

#include <unistd.h>

#include "report/graphs/describe.h"
#include "report/html/report.h"
#include "report/summaries.h"
#include "train/callbacks/tensorboard.h"

static bool submit_text(Journal *journal, const char *name, const char *text, Error *error)
{
    Pool pool = {0};
    bool ok = writer_submit_copy(journal->writer, path_join(&pool, journal->run.path, name),
                                 (Bytes){text, strlen(text)}, error);
    pool_free(&pool);
    return ok;
}

static bool submit_history(Journal *journal, const TrainState *state, Error *error)
{
    const History *history = &state->history;
    const double *seconds = history_find(history, "seconds");
    double total = state->seconds;
    for (size_t epoch = 0; seconds && epoch < history->epochs; epoch++)
        total += seconds[epoch];
    json_t *record = journal->run.record;
    json_object_set_new(record, "epochs", json_integer((json_int_t)state->epoch));
    json_object_set_new(record, "seconds", json_float(total));
    json_object_set_new(record, "scores", history_scores(history));

    Text csv = {0};
    history_write_csv(history, &csv);
    bool ok = submit_text(journal, "history.csv", text_get(&csv), error);
    text_free(&csv);
    return ok;
}

Events *journal_open(Journal *journal, const char *folder, size_t first_step, Error *error)
{
    Events *events = events_open(path_join(&journal->pool, journal->run.path, folder),
                                 (int64_t)first_step, error);
    if (events)
        POOL_PUSH(&journal->pool, journal->folders, journal->folder_count, events);
    return events;
}

static bool begin_events(Journal *journal, Network *network, const TrainState *state, Error *error)
{
    const Spec *spec = &network->spec;
    bool fresh = !state->iteration;
    if (!(journal->root = journal_open(journal, "", fresh ? 0 : 1, error)) ||
        !(journal->train = journal_open(journal, "train", state->epoch, error)))
        return false;
    if (data_has(&spec->data, SPLIT_VALIDATION) &&
        !(journal->validation = journal_open(journal, "validation", state->epoch, error)))
        return false;
    if (fresh) {
        events_session_start(journal->root, spec->resolved);
        events_code(journal->root, "spec", 0, spec_text(&journal->pool, spec));
    }
    if (!state->epoch && tensorboard_writes_graph(spec))
        events_graph(journal->train, model_diagram(&journal->pool, &network->model));
    return events_flush(journal->root, error) && events_flush(journal->train, error);
}

bool journal_begin(Journal *journal, Network *network, const TrainState *state, Error *error)
{
    Pool *pool = &journal->pool;
    json_object_del(journal->run.record, "error");
    unlink(path_join(pool, journal->run.path, REPORT_FILE)); /* it tells of an earlier end */
    /* The record first: a run that has a spec can be resumed, and must then know its shards. */
    return (journal->writer = writer_start(error)) &&
           run_save(&journal->run, RUN_RUNNING, journal->writer, error) &&
           submit_text(journal, RUN_SPEC, spec_text(pool, &network->spec), error) &&
           submit_history(journal, state, error) && begin_events(journal, network, state, error);
}

static bool log_tally(Events *events, const Tally *tally, int64_t step, Error *error)
{
    Pool pool = {0};
    for (size_t i = 0; i < objective_results(tally->objective); i++)
        events_scalar(events,
                      pool_printf(&pool, "epoch_%s", objective_result_name(tally->objective, i)),
                      step, tally_result(tally, i));
    events_scalar(events, "epoch_penalty", step, tally_penalty(tally));
    pool_free(&pool);
    return events_flush(events, error);
}

bool journal_epoch(Journal *journal, const TrainState *state, const Tally *validation, Error *error)
{
    size_t epoch = state->history.epochs - 1;
    events_scalar(journal->train, "epoch_learning_rate", (int64_t)epoch,
                  history_find(&state->history, "lr")[epoch]);
    return log_tally(journal->train, &state->tally, (int64_t)epoch, error) &&
           (!validation || log_tally(journal->validation, validation, (int64_t)epoch, error));
}

static bool submit_checkpoint(Journal *journal, SafetensorsBuffer *buffer, const Network *network,
                              const TrainState *state, const char *const *names, size_t count,
                              Error *error)
{
    Pool pool = {0};
    const char **paths = pool_alloc(&pool, count, sizeof *paths);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        paths[i] = path_join(&pool, journal->run.path, names[i]);
        ok = !strchr(names[i], '/') || folder_make(path_folder(&pool, paths[i]), error);
    }
    ok = ok && writer_reclaim(journal->writer, buffer->file, error) &&
         checkpoint_encode(buffer, network, state, error) &&
         writer_submit(journal->writer,
                       (WriteJob){paths, count, buffer->file, safetensors_seal, buffer}, error);
    pool_free(&pool);
    return ok;
}

bool journal_save_weights(Journal *journal, const Network *network, const char *const *paths,
                          size_t count, Error *error)
{
    return submit_checkpoint(journal, &journal->weights, network, NULL, paths, count, error);
}

bool journal_save_state(Journal *journal, const Network *network, const TrainState *state,
                        Error *error)
{
    const char *name = CHECKPOINT_LAST;
    return submit_history(journal, state, error) &&
           submit_checkpoint(journal, &journal->last, network, state, &name, 1, error) &&
           run_save(&journal->run, RUN_RUNNING, journal->writer, error);
}

static bool close_events(Journal *journal, Error *error)
{
    bool ok = true;
    while (journal->folder_count)
        ok &= events_close(journal->folders[--journal->folder_count], error);
    journal->root = journal->train = journal->validation = NULL;
    return ok;
}

bool journal_end(Journal *journal, bool ok, RunStatus *status, Error *error)
{
    json_t *record = journal->run.record;
    Error late;
    /* TensorBoard heeds only the first end, so a run that can go on gets none. */
    if (journal->root && (ok || error->status == STATUS_DIVERGED))
        events_session_end(journal->root, ok);
    bool written = close_events(journal, &late);
    if (journal->writer) {
        written &= writer_wait(journal->writer, &late);
        json_object_set_new(record, "disk_seconds", json_float(writer_seconds(journal->writer)));
        safetensors_buffer_free(&journal->last); /* makes room for the report */
    }
    /* An interrupted run promises a checkpoint, so a failure to write one is the news. */
    if (!written && (ok || run_status_for(error->status) == RUN_INTERRUPTED)) {
        *error = late;
        ok = false;
    }
    *status = ok ? RUN_FINISHED : run_status_for(error->status);
    if (!ok)
        json_object_set_new(record, "error", json_text(error->message));
    /* If the first checkpoint could not be written, a resume must know that none is missing. */
    if (!ok && !path_exists(path_join(&journal->pool, journal->run.path, CHECKPOINT_LAST)))
        json_object_set_new(record, "epochs", json_integer(0));
    if (run_save(&journal->run, *status, NULL, ok ? error : &late) || !ok)
        return ok;
    *status = RUN_FAILED;
    return false;
}

void journal_close(Journal *journal)
{
    Error ignored; /* journal_end is where failures are reported */
    close_events(journal, &ignored);
    writer_stop(journal->writer);
    safetensors_buffer_free(&journal->last);
    safetensors_buffer_free(&journal->weights);
    run_close(&journal->run);
    pool_free(&journal->pool);
    *journal = (Journal){0};
}
