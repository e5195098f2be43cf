#include "train/save/run_writer.h"

#include "base/os/atomic_file.h"
#include "report/graphs/describe.h"
#include "report/html/report.h"
#include "report/summaries.h"
#include "train/callbacks/tensorboard.h"
#include "train/observe/result_names.h"
#include "train/save/train_checkpoint.h"

/* Were the history in every checkpoint, a run's time would grow with the square of its epochs. So
 * past this many, only the last that a process saves has it, and the others rely on history.csv. */
enum { MAX_REPEATED_EPOCHS = 32 };

static bool submit_text(RunWriter *run_writer, const char *name, const char *text, Error *error)
{
    MemoryPool pool = {0};
    bool ok = writer_submit_copy(run_writer->writer, path_join(&pool, run_writer->run.path, name),
                                 (Bytes){text, strlen(text)}, error);
    pool_free(&pool);
    return ok;
}

static bool submit_history(RunWriter *run_writer, const TrainState *state, Error *error)
{
    const History *history = &state->history;
    MemoryPool pool = {0};
    const char *path = path_join(&pool, run_writer->run.path, RUN_HISTORY);
    bool ok = history_file_save(&run_writer->history, history, path, run_writer->writer, error);
    pool_free(&pool);

    json_t *record = run_writer->run.record;
    json_object_set_new(record, "epochs", json_integer((json_int_t)state->epoch));
    json_object_set_new(record, "seconds",
                        json_float(run_writer->history.seconds + state->seconds));
    history_record_scores(history, state_kept_epoch(state), record);
    return ok;
}

Events *run_writer_open_events(RunWriter *run_writer, const char *folder, size_t first_step,
                               Error *error)
{
    if (!run_make_folder(&run_writer->run, folder, run_writer->notices, error))
        return NULL;
    Events *events = events_open(path_join(&run_writer->pool, run_writer->run.path, folder),
                                 (int64_t)first_step, error);
    if (events)
        POOL_PUSH(&run_writer->pool, run_writer->folders, run_writer->folder_count, events);
    return events;
}

static bool open_standard_folders(RunWriter *run_writer, const TrainState *state, Error *error)
{
    /* On resume the root keeps its step 0, which has the spec and the hyperparameters. */
    size_t first_root_step = state->iteration == 0 ? 0 : 1;
    run_writer->root = run_writer_open_events(run_writer, "", first_root_step, error);
    if (!run_writer->root)
        return false;
    run_writer->train = run_writer_open_events(run_writer, "train", state->epoch, error);
    if (!run_writer->train)
        return false;
    if (!data_has(&run_writer->spec->data, SPLIT_VALIDATION))
        return true;
    run_writer->validation = run_writer_open_events(run_writer, "validation", state->epoch, error);
    return run_writer->validation != NULL;
}

static bool begin_events(RunWriter *run_writer, const TrainState *state, Error *error)
{
    MemoryPool *pool = &run_writer->pool;
    const Spec *spec = run_writer->spec;
    if (!open_standard_folders(run_writer, state, error))
        return false;
    if (state->iteration == 0) {
        events_session_start(run_writer->root, spec->resolved);
        events_code(run_writer->root, "spec", 0, spec_text(pool, spec));
    }
    if (state->epoch == 0 && tensorboard_writes_graph(spec))
        events_graph(run_writer->train, model_diagram(pool, &run_writer->network->model));
    if (!events_flush(run_writer->root, error))
        return false;
    return events_flush(run_writer->train, error);
}

bool run_writer_begin(RunWriter *run_writer, const Spec *spec, const Network *network,
                      const TrainState *state, Error *error)
{
    MemoryPool *pool = &run_writer->pool;
    run_writer->spec = spec;
    run_writer->network = network;
    json_object_del(run_writer->run.record, "error");
    Error ignored; /* the report tells of an earlier end, and is replaced at the next */
    file_remove(path_join(pool, run_writer->run.path, REPORT_FILE), &ignored);

    run_writer->writer = writer_start(error);
    if (!run_writer->writer)
        return false;
    /* The record first: a run that has a spec can be resumed, and must then know its shards. */
    if (!run_save(&run_writer->run, RUN_RUNNING, run_writer->writer, error))
        return false;
    if (!submit_text(run_writer, RUN_SPEC, spec_text(pool, spec), error))
        return false;
    if (!submit_history(run_writer, state, error))
        return false;
    return begin_events(run_writer, state, error);
}

static bool log_tally(Events *events, const Tally *tally, int64_t step, Error *error)
{
    MemoryPool pool = {0};
    const char **names = result_names_in_tags(&pool, tally->objective);
    for (size_t i = 0; i < objective_results(tally->objective); i++)
        events_scalar(events, pool_printf(&pool, "epoch_%s", names[i]), step,
                      tally_result(tally, i));
    events_scalar(events, "epoch_penalty", step, tally_penalty(tally));
    pool_free(&pool);
    return events_flush(events, error);
}

bool run_writer_epoch(RunWriter *run_writer, const TrainState *state, const Tally *validation,
                      Error *error)
{
    size_t epoch = state->history.epochs - 1;
    events_scalar(run_writer->train, "epoch_learning_rate", (int64_t)epoch,
                  history_find(&state->history, "lr")[epoch]);
    if (!log_tally(run_writer->train, &state->tally, (int64_t)epoch, error))
        return false;
    if (!validation)
        return true;
    return log_tally(run_writer->validation, validation, (int64_t)epoch, error);
}

/* Encodes a checkpoint once the writer is done with what `buffer` held before, and submits it. */
static bool submit_checkpoint(RunWriter *run_writer, SafetensorsBuffer *buffer,
                              const TrainState *state, const HistoryFile *saved, const char **paths,
                              size_t count, Error *error)
{
    if (!writer_reclaim(run_writer->writer, buffer->file, error))
        return false;
    if (!train_checkpoint_encode(buffer, run_writer->spec, run_writer->network, state, saved,
                                 error))
        return false;
    WriteJob job = {
        .paths = paths,
        .path_count = count,
        .content = buffer->file,
        .prepare = safetensors_seal,
        .context = buffer,
    };
    return writer_submit(run_writer->writer, job, error);
}

bool run_writer_save_weights(RunWriter *run_writer, const char *const *names, size_t count,
                             Error *error)
{
    MemoryPool pool = {0};
    const char **paths = pool_alloc(&pool, count, sizeof *paths);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        paths[i] = path_join(&pool, run_writer->run.path, names[i]);
        ok = run_make_folder(&run_writer->run, path_folder(&pool, names[i]), run_writer->notices,
                             error);
    }
    bool shares = run_writer_shares_buffer(&run_writer->network->model);
    SafetensorsBuffer *buffer = shares ? &run_writer->last : &run_writer->weights;
    if (ok)
        ok = submit_checkpoint(run_writer, buffer, NULL, NULL, paths, count, error);
    pool_free(&pool);
    return ok;
}

bool run_writer_save_state(RunWriter *run_writer, const TrainState *state, bool is_last,
                           Error *error)
{
    /* The last save writes all of history.csv, whatever was done to the file meanwhile. */
    if (is_last)
        run_writer->history = (HistoryFile){0};
    if (!submit_history(run_writer, state, error))
        return false;
    MemoryPool pool = {0};
    const char *path = path_join(&pool, run_writer->run.path, CHECKPOINT_LAST);
    bool holds_history = is_last || state->history.epochs <= MAX_REPEATED_EPOCHS;
    const HistoryFile *saved = holds_history ? NULL : &run_writer->history;
    bool ok = submit_checkpoint(run_writer, &run_writer->last, state, saved, &path, 1, error);
    pool_free(&pool);
    if (!ok)
        return false;
    return run_save(&run_writer->run, RUN_RUNNING, run_writer->writer, error);
}

static bool close_events(RunWriter *run_writer, Error *error)
{
    bool ok = true;
    while (run_writer->folder_count)
        ok &= events_close(run_writer->folders[--run_writer->folder_count], error);
    run_writer->root = run_writer->train = run_writer->validation = NULL;
    return ok;
}

bool run_writer_end(RunWriter *run_writer, bool ok, RunStatus *status, Error *error)
{
    json_t *record = run_writer->run.record;
    Error write_error;
    /* TensorBoard heeds only the first end, so a run that can go on gets none. */
    if (run_writer->root && (ok || error->status == STATUS_DIVERGED))
        events_session_end(run_writer->root, ok);
    bool written = close_events(run_writer, &write_error);
    if (run_writer->writer) {
        written &= writer_wait(run_writer->writer, &write_error);
        json_object_set_new(record, "disk_seconds", json_float(writer_seconds(run_writer->writer)));
        safetensors_buffer_free(&run_writer->last); /* makes room for the report */
    }
    /* An interrupted run promises a checkpoint, so a failure to write one matters more. */
    if (!written && (ok || run_status_for(error->status) == RUN_INTERRUPTED)) {
        *error = write_error;
        ok = false;
    }
    *status = ok ? RUN_FINISHED : run_status_for(error->status);
    if (!ok) {
        json_object_set_new(record, "error", json_text(error->message));
        /* If the first checkpoint was never written, a resume must know that none is missing. */
        if (!path_exists(path_join(&run_writer->pool, run_writer->run.path, CHECKPOINT_LAST)))
            json_object_set_new(record, "epochs", json_integer(0));
        run_save(&run_writer->run, *status, NULL, &write_error); /* the first failure stands */
        return false;
    }
    if (!run_save(&run_writer->run, *status, NULL, error)) {
        *status = RUN_FAILED;
        return false;
    }
    return true;
}

void run_writer_close(RunWriter *run_writer)
{
    Error ignored; /* run_writer_end is where failures are reported */
    close_events(run_writer, &ignored);
    writer_stop(run_writer->writer);
    safetensors_buffer_free(&run_writer->last);
    safetensors_buffer_free(&run_writer->weights);
    run_close(&run_writer->run);
    pool_free(&run_writer->pool);
    *run_writer = (RunWriter){0};
}
