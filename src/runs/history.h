/* What a run measured: named series with one value an epoch, in the order of their first use. */
#pragma once

#include "base/text/json.h"

typedef struct Series {
    const char *name;
    double *values; /* [epochs]; NaN where none was set */
} Series;

/* Zero is an empty history. */
typedef struct History {
    MemoryPool pool;
    Series *series;
    size_t count, epochs;
} History;

void history_free(History *history);

void history_add_epoch(History *history);

/* Sets a value of the latest epoch. `name` is copied. */
void history_set(History *history, const char *name, double value);

/* Null if there is no such series. Valid until the next epoch is added. */
const double *history_find(const History *history, const char *name);

/* Whether a series says how good the model is, as `lr`, `penalty` and `seconds` do not. */
bool history_is_score(const char *name);

/* A new reference: {name: [value, ...]}. A value that is not finite is null, and reads back as NaN.
 */
json_t *history_to_json(const History *history);

/* Sets `kept_epoch` in `record`, and `scores` to {name: value} for that epoch. It counts from 1,
 * and is 0 before the first has ended. */
void history_record_scores(const History *history, size_t kept_epoch, json_t *record);

/* Fills an empty history. STATUS_DATA, naming `source`, unless history_to_json could have made it.
 */
bool history_from_json(History *history, const json_t *json, const char *source, Error *error);
