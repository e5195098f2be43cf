#include "train/state.h"

#include "train/optimizers/lr_schedule.h"
#include "train/optimizers/optimizer.h"

void state_start(TrainState *state, Network *network, size_t callbacks)
{
    *state = (TrainState){
        .rate = schedule_rate(optimizer_schedule(&network->spec.optimizer), 0),
        .tally = tally_new(&network->pool, &network->objective),
        .watches = pool_alloc(&network->pool, callbacks, sizeof(Watch)),
        .watch_count = callbacks,
        .windows = pool_alloc(&network->pool, network->collection_count + 1, sizeof(Window)),
        .window_count = network->collection_count + 1,
    };
    for (size_t i = 0; i < callbacks; i++)
        state->watches[i].best = NAN;
}

void state_free(TrainState *state)
{
    history_free(&state->history);
}

bool state_take_snapshot(TrainState *state, Network *network, Error *error)
{
    const Model *model = &network->model;
    float **copies = state->snapshot;
    if (!copies)
        copies = pool_alloc(&network->pool, model->weight_count, sizeof *copies);
    for (size_t i = 0; i < model->weight_count; i++) {
        size_t bytes = model->weights[i]->layout.size * sizeof(float);
        if (!copies[i] &&
            !(copies[i] = pool_alloc_large(&network->pool, bytes, "the best weights", error)))
            return false;
        memcpy(copies[i], model->weights[i]->data, bytes);
    }
    state->snapshot = copies;
    return true;
}

#define STATE_SHAPE "{sI sI sI sf sb sf sf sf so so so so}"
#define WATCH_SHAPE "{so sI sI}"

json_t *state_to_json(const TrainState *state)
{
    json_t *sums = json_array(), *watches = json_array(), *windows = json_array();
    for (size_t i = 0; i < state->tally.objective->score_count; i++)
        json_array_append_new(sums, json_float(state->tally.sums[i]));
    for (const Watch *watch = state->watches; watch < state->watches + state->watch_count; watch++)
        json_array_append_new(watches, json_pack(WATCH_SHAPE, "best", json_float(watch->best),
                                                 "wait", (json_int_t)watch->wait, "cooldown",
                                                 (json_int_t)watch->cooldown));
    for (size_t i = 0; i < state->window_count; i++)
        json_array_append_new(windows, json_pack("[II]", (json_int_t)state->windows[i].steps,
                                                 (json_int_t)state->windows[i].clipped));
    return json_pack(STATE_SHAPE, "epoch", (json_int_t)state->epoch, "position",
                     (json_int_t)state->position, "iteration", (json_int_t)state->iteration, "rate",
                     (double)state->rate, "stopped", state->stopped, "seconds", state->seconds,
                     "samples", state->tally.samples, "penalty", state->tally.penalty, "sums", sums,
                     "callbacks", watches, "windows", windows, "history",
                     history_to_json(&state->history));
}

static bool read_watch(json_t *json, Watch *watch)
{
    json_t *best;
    json_int_t wait, cooldown;
    if (json_unpack(json, WATCH_SHAPE, "best", &best, "wait", &wait, "cooldown", &cooldown) != 0)
        return false;
    *watch = (Watch){json_to_float(best), (long)wait, (long)cooldown};
    return true;
}

static bool read_window(json_t *json, Window *window)
{
    json_int_t steps, clipped;
    if (json_unpack(json, "[II]", &steps, &clipped) != 0)
        return false;
    *window = (Window){(size_t)steps, (size_t)clipped};
    return true;
}

static bool read_counters(TrainState *state, json_t *json, json_t **history)
{
    json_int_t epoch, position, iteration;
    json_t *sums, *watches, *windows;
    double rate;
    int stopped;
    if (json_unpack(json, STATE_SHAPE, "epoch", &epoch, "position", &position, "iteration",
                    &iteration, "rate", &rate, "stopped", &stopped, "seconds", &state->seconds,
                    "samples", &state->tally.samples, "penalty", &state->tally.penalty, "sums",
                    &sums, "callbacks", &watches, "windows", &windows, "history", history) != 0 ||
        epoch < 0 || position < 0 || iteration < 0 ||
        json_array_size(sums) != state->tally.objective->score_count)
        return false;
    state->epoch = (size_t)epoch;
    state->position = (size_t)position;
    state->iteration = (size_t)iteration;
    state->rate = (float)rate;
    state->stopped = stopped;
    for (size_t i = 0; i < json_array_size(sums); i++)
        state->tally.sums[i] = json_to_float(json_array_get(sums, i));
    for (size_t i = 0; i < state->watch_count; i++)
        if (!read_watch(json_array_get(watches, i), &state->watches[i]))
            return false;
    for (size_t i = 0; i < state->window_count; i++)
        if (!read_window(json_array_get(windows, i), &state->windows[i]))
            return false;
    return true;
}

bool state_from_json(TrainState *state, const json_t *json, const char *source, Error *error)
{
    json_t *history;
    if (read_counters(state, (json_t *)json, &history)) {
        if (!history_from_json(&state->history, history, source, error))
            return false;
        if (state->history.epochs == state->epoch)
            return true;
    }
    return fail(error, STATUS_DATA,
                "%s: has no training state that fits its spec, so it can be "
                "used with --init-weights but not resumed",
                source);
}
