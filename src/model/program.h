/* The compiler's driver: a model, and what is wanted of it, become a plan.
 *
 *     lower the layers -> add the scores -> differentiate -> add updates
 *         -> prune -> distribute -> fuse -> plan
 *
 * Any number of programs share one model's weights. If the engine has several ranks, those that
 * train or probe are collective, and their batch size is that of one rank's share.
 */
#pragma once

#include "exec/plan.h"
#include "model/objective.h"
#include "model/update_order.h"
#include "ops/update/update.h"

typedef enum ProgramMode {
    MODE_PREDICT, /* only the fetches, as at inference */
    MODE_SCORE,   /* also each sample's losses and metrics */
    MODE_PROBE,   /* a training step that keeps its gradients and changes nothing */
    MODE_TRAIN,
} ProgramMode;

typedef struct Layers {
    Layer *const *items;
    size_t count;
} Layers;

typedef struct ProgramRequest {
    ProgramMode mode;
    size_t batch_size;
    /* The layers whose outputs a batch's first columns hold, before its targets. They must cut off
     * all that is needed from the model's other inputs, and masks are never fed. If there are
     * none: the model's inputs. */
    Layers fed;
    Layers fetches;
    /* Fetch a standardized output as later layers read it, rather than in its targets' units. */
    bool fetches_raw;
    bool fetches_masks; /* in place of the outputs, which must all have one */
    /* Also give the targets of fetched outputs as their losses see them, after any crop. */
    bool fetches_targets;
    const Clipping *clipping;   /* for MODE_TRAIN */
    const Averaging *averaging; /* likewise; may be null */
    /* Size tiles for this machine's cache. The last bits of results may then differ from machine to
     * machine, so it is for predictions, and for nothing that a run depends on. */
    bool fit_machine;
} ProgramRequest;

/* The values listed here hold their results after plan_run, and any may be null. */
typedef struct Program {
    const Model *model;
    const Engine *engine;
    Graph graph;
    Plan *plan;
    Value **fetched; /* as in the request */
    Value **targets; /* by output: see fetches_targets */
    Value **scores;  /* as in the objective */
    /* By Weight.index. */
    Value **gradients; /* MODE_PROBE: of the losses, without the penalty; in the weight's layout */
    Value **penalty_sums;     /* see emit_penalty_sums */
    Value **clipped;          /* see emit_updates */
    bool *computes;           /* by Layer.index */
    UpdateOrder update_order; /* MODE_TRAIN */
} Program;

/* Takes no memory for values, so the weights need none yet either. `objective` may be null for
 * MODE_PREDICT without fetches_targets. */
Program *program_compile(MemoryPool *pool, const Model *model, const Objective *objective,
                         const Engine *engine, ProgramRequest request);

/* Compiles and allocates; null on failure. */
Program *program_new(MemoryPool *pool, const Model *model, const Objective *objective,
                     const Engine *engine, ProgramRequest request, Error *error);

/* The penalty on the trained weights as they were before the latest step. */
double program_penalty(const Program *program);

/* Whether the latest step clipped any gradient. */
bool program_clipped(const Program *program);

/* One sample of a value with STORAGE_BATCH, in row-major order. */
static inline const float *value_sample(const Value *value, size_t sample)
{
    return value->data + sample * value->layout.size;
}
