/* Runs a network on samples that the caller has in hand, as tensors or as the cells of a table:
 *
 *     session_clear, then session_add_cells or session_add_tensors up to `capacity` times
 *     session_run, then session_result for each sample
 *
 * Many sessions may share a network, which they never change. Only session_new allocates.
 */
#pragma once

#include "runtime/row_encoder.h"

typedef struct SessionRequest {
    const Engine *engine;      /* the network's, or a copy with a team of its own */
    size_t capacity;           /* the most samples in a batch */
    Layers fetches;            /* if there are none: the model's outputs */
    const RowEncoder *encoder; /* for session_add_cells; may be null */
    bool samples_apart;        /* as in Step */
} SessionRequest;

typedef struct Session {
    size_t capacity, count; /* the samples that fit, and those that have been added */

    const Network *network;
    const RowEncoder *encoder;
    const Program *program;
    struct SessionInput *inputs;
    Step step;
} Session;

/* Null on failure. `pool` owns it. */
Session *session_new(MemoryPool *pool, const Network *network, SessionRequest request,
                     Error *error);

static inline void session_clear(Session *session)
{
    session->count = 0;
}

/* Each adds one sample, for which there must be room. A failure is STATUS_DATA, and adds nothing.
 *
 * `tensors` has the values of each input, as a file would have them. For `cells` and `decimal`, see
 * row_encoder_encode. */
bool session_add_tensors(Session *session, const float *const *tensors, Error *error);
bool session_add_cells(Session *session, const Bytes *cells, const DecimalMark *decimal,
                       Error *error);

/* Runs the samples that have been added, of which there must be some. */
void session_run(Session *session);

/* Of the fetch'th fetch, until the next run. */
static inline const float *session_result(const Session *session, size_t fetch, size_t sample)
{
    return value_sample(session->program->fetched[fetch], sample);
}
