/* Reader threads that decode the samples of one pass into a ring of slots.
 *
 * A thread draws a few samples from the shuffle buffer and claims as many slots in one critical
 * section, so a sample's slot follows from its place in the order, whichever thread decodes it and
 * however long that takes. The consumer uses the slots where they lie.
 */
#pragma once

#include "data/pipeline/order.h"
#include "data/sources/source.h"

/* What the pointers refer to must outlive the queue. */
typedef struct QueuePlan {
    DataSource *const *sources;
    size_t source_count;
    size_t column_count;
    const bool *wanted; /* which columns are decoded */
    SampleOrder order;
    size_t threads;
    size_t ahead; /* how many decoded samples may wait, besides the batch in use */
} QueuePlan;

typedef struct SampleQueue SampleQueue;

/* Null on failure. */
SampleQueue *queue_start(const QueuePlan *plan, Error *error);

/* Waits for the threads. Accepts null. */
void queue_stop(SampleQueue *queue);

typedef struct QueuedBatch {
    Batch batch;         /* without its position */
    const uint32_t *ids; /* the row that each sample has in the files */
    double fraction_full;
} QueuedBatch;

/* Frees the previous batch, and waits for the next `rows` samples: no more than a batch, nor
 * than the pass has left. */
QueuedBatch queue_take(SampleQueue *queue, size_t rows);

typedef struct SampleFault {
    Error error;
    bool is_local; /* to the sample: those after it are unharmed */
} SampleFault;

/* Why a sample of the latest batch is unusable, or null. */
const SampleFault *queue_fault(const SampleQueue *queue, size_t sample);
