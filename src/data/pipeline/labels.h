/* What is known of the classes of a store's rows, for splitting them and for warnings. */
#pragma once

#include "data/sources/feed.h"

/* Of the first target that has classes. */
typedef struct LabelStats {
    const PortFeed *feed; /* null if there is none */
    size_t class_count;
    size_t *sizes; /* of each class */
    size_t runs;   /* of equal neighbours */
    uint32_t latest;
    uint32_t *of_row; /* null unless it was asked for */
} LabelStats;

/* Keeps the class of each of `rows_kept` rows, which may be none. The feeds must outlive it. */
LabelStats labels_begin(MemoryPool *pool, const PortFeed *feeds, size_t feed_count,
                        size_t rows_kept);

/* Takes the samples of labels->feed, in the order of their rows. */
void labels_add(LabelStats *labels, size_t row, const void *sample);

/* Whether each class is one run of the `rows`, or classes change far more rarely than by chance, as
 * they do in shards that are each sorted. */
bool labels_are_sorted(const LabelStats *labels, size_t rows);
