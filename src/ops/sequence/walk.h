/* The order in which a recurrent op takes the steps of some samples.
 *
 * Masked steps are left out, so a sample's n'th turn is its n'th step that counts. Samples are
 * sorted into lanes, longest first, so that those which take a turn are always the first lanes and
 * their states are one matrix. Turns are handed out a chunk at a time. Whatever does not depend on
 * the state is computed for a whole chunk at once, while it is in cache.
 */
#pragma once

#include "graph/task.h"

enum { WALK_LANES = 48, CHUNK_ROWS = 192 };

/* One sample's part in one turn. */
typedef struct Visit {
    size_t sample; /* among the task's */
    size_t step;   /* of the input */
    /* Counted in the order of reading: the step's place, and that of the next step that counts. */
    size_t place, next;
} Visit;

typedef struct Chunk {
    Visit visits[CHUNK_ROWS]; /* turn after turn, and lane after lane */
    size_t rows;
    Span turns[CHUNK_ROWS]; /* of those visits */
    size_t turn_count;
} Chunk;

typedef struct Lane {
    size_t sample, turns;
    size_t place; /* its next visit is the first from here on, or when rewinding the last before */
} Lane;

typedef struct Walk {
    /* Given. */
    Matrix mask; /* a row for each of the task's samples; all steps count if it has no data */
    size_t steps;
    bool backwards; /* the last step is read first */
    bool rewinds;   /* the turns come last first, as gradients need them */

    Lane lanes[WALK_LANES];
    size_t lane_count, turns_taken;
} Walk;

/* Starts again, on from 1 to WALK_LANES of the task's samples. */
void walk_start(Walk *walk, Span samples);

/* Returns false if no turn is left. */
bool walk_next(Walk *walk, Chunk *chunk);
