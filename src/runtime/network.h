/* A model with its losses and metrics, and the engine that runs it. To use a trained one:
 *
 *     checkpoint_open, network_load, checkpoint_close
 *     network_program          compiles for a batch size and the layers that are wanted
 *     plan_run                 on each batch; the program's values then hold the results
 *     network_close
 */
#pragma once

#include "base/budget.h"
#include "model/program.h"
#include "runtime/checkpoint.h"
#include "runtime/network_spec.h"

/* Zero is a closed one. Programs point into it, so it must not move. */
typedef struct Network {
    MemoryPool pool;     /* owns the model, its weights and its programs */
    MemoryBudget budget; /* of those and of whatever works with them; may be opened beforehand */
    NetworkSpec spec;
    const Tree *written; /* see checkpoint_network_tree; null if it came from a spec */
    Engine engine;
    Model model;
    Objective objective;
    Decoding *decoding; /* how the training data was read: columns, class names and so on */
} Network;

/* Starts the engine, and builds the model and its objective. The weights get no memory yet. What
 * `spec` points to must outlive the network. See engine_start for the two counts. */
bool network_build(Network *network, NetworkSpec spec, long threads, size_t shards, Error *error);

/* Builds the network that a checkpoint holds, with its weights and its decoding. The checkpoint may
 * be closed afterwards. */
bool network_load(Network *network, const Checkpoint *checkpoint, long threads, Error *error);

/* The same, for a network that has been given its engine and its budget. */
bool network_restore(Network *network, const Checkpoint *checkpoint, Error *error);

/* Tells each input whether it is sparse, and each output how its targets were standardized.
 * Programs that are compiled afterwards follow that. `origin` is the file to blame for a record
 * that does not fit. */
bool network_apply_decoding(Network *network, const char *origin, Error *error);

/* Also after a failure to build or load. */
void network_close(Network *network);

/* What network_program would take. */
size_t network_program_bytes(const Network *network, ProgramRequest request);

/* program_new, in the network's pool and within its budget. */
Program *network_program(Network *network, ProgramRequest request, Error *error);

/* How many samples make a few megabytes of inputs and targets; it may be 0. */
size_t network_chunk_limit(const Network *network);

/* How many samples to run at a time outside training: a multiple of the spec's batch size that
 * keeps the threads busy, but no more than `samples`. */
size_t network_chunk(const Network *network, size_t samples);
