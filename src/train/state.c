#include "train/state.h"

#include "runs/inspect.h"
#include "train/optimizers/lr_schedule.h"
#include "train/optimizers/optimizer.h"

void state_start(TrainState *state, Network *network, const Component *optimizer,
                 size_t callback_count, size_t collection_count)
{
    MemoryPool *pool = &network->pool;
    *state = (TrainState){
        .rate = lr_schedule_rate(optimizer_lr_schedule(optimizer), 0),
        .tally = tally_new(pool, &network->objective),
        .callbacks = pool_alloc(pool, callback_count, sizeof(CallbackState)),
        .callback_count = callback_count,
        .clips = pool_alloc(pool, collection_count + 1, sizeof(ClipCount)),
        .clip_count = collection_count + 1,
    };
    for (size_t i = 0; i < callback_count; i++)
        state->callbacks[i].best = NAN;
}

void state_free(TrainState *state)
{
    history_free(&state->history);
}

void state_next_epoch(TrainState *state)
{
    state->epoch++;
    state->position = 0;
    state->seconds = 0;
    tally_clear(&state->tally);
}

bool state_take_snapshot(TrainState *state, size_t epoch, Network *network, Error *error)
{
    const Model *model = &network->model;
    float **copies = state->snapshot;
    if (!copies)
        copies = pool_alloc(&network->pool, model->weight_count, sizeof *copies);
    for (size_t i = 0; i < model->weight_count; i++) {
        size_t bytes = model->weights[i]->layout.size * sizeof(float);
        if (!copies[i])
            copies[i] = pool_alloc_large(&network->pool, bytes, "the best weights", error);
        if (!copies[i])
            return false;
        memcpy(copies[i], model->weights[i]->data, bytes);
    }
    state->snapshot = copies;
    state->snapshot_epoch = epoch;
    return true;
}

/* Formats for json_pack and json_unpack. */
#define STATE_FORMAT "{sI sI sI sf sb sf sf sf so so so}"
#define CALLBACK_FORMAT "{so sI sI}"
#define CLIP_FORMAT "[II]"

static json_t *callback_to_json(const CallbackState *callback)
{
    return json_pack(CALLBACK_FORMAT, "best", json_float(callback->best), "wait",
                     (json_int_t)callback->wait, "cooldown", (json_int_t)callback->cooldown);
}

static bool callback_from_json(CallbackState *callback, json_t *json)
{
    json_t *best;
    json_int_t wait, cooldown;
    if (json_unpack(json, CALLBACK_FORMAT, "best", &best, "wait", &wait, "cooldown", &cooldown))
        return false;
    *callback = (CallbackState){
        .best = json_to_float(best),
        .wait = (long)wait,
        .cooldown = (long)cooldown,
    };
    return true;
}

static json_t *clips_to_json(const ClipCount *clips)
{
    return json_pack(CLIP_FORMAT, (json_int_t)clips->steps, (json_int_t)clips->clipped);
}

static bool clips_from_json(ClipCount *clips, json_t *json)
{
    json_int_t steps, clipped;
    if (json_unpack(json, CLIP_FORMAT, &steps, &clipped))
        return false;
    *clips = (ClipCount){.steps = (size_t)steps, .clipped = (size_t)clipped};
    return true;
}

static json_t *counters_to_json(const TrainState *state)
{
    json_t *sums = json_array(), *callbacks = json_array(), *clips = json_array();
    for (size_t i = 0; i < tally_size(&state->tally); i++)
        json_array_append_new(sums, json_float(state->tally.sums[i]));
    for (size_t i = 0; i < state->callback_count; i++)
        json_array_append_new(callbacks, callback_to_json(&state->callbacks[i]));
    for (size_t i = 0; i < state->clip_count; i++)
        json_array_append_new(clips, clips_to_json(&state->clips[i]));
    /* clang-format off */
    return json_pack(STATE_FORMAT,
                     "epoch", (json_int_t)state->epoch,
                     "position", (json_int_t)state->position,
                     "iteration", (json_int_t)state->iteration,
                     "rate", (double)state->rate,
                     "stopped", state->stopped,
                     "seconds", state->seconds,
                     "samples", state->tally.samples,
                     "penalty", state->tally.penalty,
                     "sums", sums,
                     "callbacks", callbacks,
                     "windows", clips);
    /* clang-format on */
}

json_t *state_to_json(const TrainState *state, const HistoryFile *saved)
{
    json_t *json = counters_to_json(state);
    if (saved)
        json_object_set_new(json, "history_file", history_file_mark(saved, &state->history));
    else
        json_object_set_new(json, "history", history_to_json(&state->history));
    return json;
}

static bool counters_from_json(TrainState *state, json_t *json)
{
    json_int_t epoch, position, iteration;
    json_t *sums, *callbacks, *clips;
    double rate;
    int stopped;
    /* clang-format off */
    int failed = json_unpack(json, STATE_FORMAT,
                             "epoch", &epoch,
                             "position", &position,
                             "iteration", &iteration,
                             "rate", &rate,
                             "stopped", &stopped,
                             "seconds", &state->seconds,
                             "samples", &state->tally.samples,
                             "penalty", &state->tally.penalty,
                             "sums", &sums,
                             "callbacks", &callbacks,
                             "windows", &clips);
    /* clang-format on */
    if (failed || epoch < 0 || position < 0 || iteration < 0)
        return false;
    if (json_array_size(sums) != tally_size(&state->tally))
        return false;

    state->epoch = (size_t)epoch;
    state->position = (size_t)position;
    state->iteration = (size_t)iteration;
    state->rate = (float)rate;
    state->stopped = stopped;
    for (size_t i = 0; i < json_array_size(sums); i++)
        state->tally.sums[i] = json_to_float(json_array_get(sums, i));
    for (size_t i = 0; i < state->callback_count; i++)
        if (!callback_from_json(&state->callbacks[i], json_array_get(callbacks, i)))
            return false;
    for (size_t i = 0; i < state->clip_count; i++)
        if (!clips_from_json(&state->clips[i], json_array_get(clips, i)))
            return false;
    return true;
}

static bool fail_unfit(const char *source, Error *error)
{
    return fail(error, STATUS_DATA,
                "%s: has no training state that fits its spec, so it can be used with "
                "--init-weights but not resumed",
                source);
}

bool state_read_history(History *history, const json_t *json, const char *source, Error *error)
{
    const json_t *mark = json_object_get(json, "history_file");
    if (!mark)
        return history_from_json(history, json_object_get(json, "history"), source, error);
    MemoryPool pool = {0};
    const char *path = path_join(&pool, path_folder(&pool, source), RUN_HISTORY);
    bool ok = history_file_load(history, mark, path, error);
    pool_free(&pool);
    return ok;
}

bool state_from_json(TrainState *state, const json_t *json, const char *source, Error *error)
{
    if (!counters_from_json(state, (json_t *)json))
        return fail_unfit(source, error);
    if (!state_read_history(&state->history, json, source, error))
        return false;
    if (state->history.epochs != state->epoch)
        return fail_unfit(source, error);
    return true;
}
