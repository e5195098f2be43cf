#include "runs/history.h"

#include <assert.h>
#include <math.h>

void history_free(History *history)
{
    pool_free(&history->pool);
    *history = (History){0};
}

static void extend(MemoryPool *pool, Series *series, size_t length)
{
    series->values = pool_grow(pool, series->values, length, sizeof(double));
    series->values[length] = NAN;
}

void history_add_epoch(History *history)
{
    for (size_t i = 0; i < history->count; i++)
        extend(&history->pool, &history->series[i], history->epochs);
    history->epochs++;
}

static Series *find(const History *history, const char *name)
{
    for (size_t i = 0; i < history->count; i++)
        if (text_equal(history->series[i].name, name))
            return &history->series[i];
    return NULL;
}

static Series *add_series(History *history, const char *name)
{
    Series series = {.name = pool_text(&history->pool, name)};
    for (size_t epoch = 0; epoch < history->epochs; epoch++)
        extend(&history->pool, &series, epoch);
    POOL_PUSH(&history->pool, history->series, history->count, series);
    return &history->series[history->count - 1];
}

void history_set(History *history, const char *name, double value)
{
    Series *series = find(history, name);
    if (!series)
        series = add_series(history, name);
    assert(series->values && "history_add_epoch comes first");
    series->values[history->epochs - 1] = value;
}

const double *history_find(const History *history, const char *name)
{
    const Series *series = find(history, name);
    return series ? series->values : NULL;
}

bool history_is_score(const char *name)
{
    return !text_equal(name, "lr") && !text_equal(name, "penalty") && !text_equal(name, "seconds");
}

json_t *history_to_json(const History *history)
{
    json_t *object = json_object();
    for (size_t i = 0; i < history->count; i++) {
        json_t *values = json_array();
        for (size_t epoch = 0; epoch < history->epochs; epoch++)
            json_array_append_new(values, json_float(history->series[i].values[epoch]));
        json_object_set_new(object, history->series[i].name, values);
    }
    return object;
}

void history_record_scores(const History *history, size_t kept_epoch, json_t *record)
{
    json_t *scores = json_object();
    for (size_t i = 0; kept_epoch && i < history->count; i++)
        json_object_set_new(scores, history->series[i].name,
                            json_float(history->series[i].values[kept_epoch - 1]));
    json_object_set_new(record, "kept_epoch",
                        kept_epoch ? json_integer((json_int_t)kept_epoch) : json_null());
    json_object_set_new(record, "scores", scores);
}

static bool read_series(Series *series, const json_t *values, size_t epochs)
{
    if (!json_is_array(values) || json_array_size(values) != epochs)
        return false;
    for (size_t epoch = 0; epoch < epochs; epoch++) {
        const json_t *value = json_array_get(values, epoch);
        if (!json_is_number(value) && !json_is_null(value))
            return false;
        series->values[epoch] = json_to_float(value);
    }
    return true;
}

bool history_from_json(History *history, const json_t *json, const char *source, Error *error)
{
    if (!json_is_object(json))
        return fail(error, STATUS_DATA, "%s: is damaged: its history is not an object", source);
    const char *name;
    json_t *values;
    json_object_foreach ((json_t *)json, name, values) {
        if (!history->count)
            history->epochs = json_array_size(values);
        if (!read_series(add_series(history, name), values, history->epochs))
            return fail(error, STATUS_DATA,
                        "%s: is damaged: '%s' in its history is not one number an epoch", source,
                        name);
    }
    return true;
}
