/* A spec with its model built: what every command starts from. */
#pragma once

#include "model/program.h"
#include "train/observe/collection.h"
#include "train/spec.h"

/* Zero is a closed one. Programs point into it, so it must not move. */
typedef struct Network {
    MemoryPool pool;
    Spec spec;
    Engine engine;
    Model model;
    Objective objective;
    Collection *collections;
    size_t collection_count;
    json_t *decoding;            /* see DataRequest */
    DatasetCache *dataset_cache; /* the same; borrowed */
} Network;

/* Given network->spec, read into network->pool: starts the engine, builds the model and checks all
 * that needs no data. The weights get no memory yet. See engine_start for the two counts. */
bool network_build(Network *network, long threads, size_t shards, Error *error);

void network_close(Network *network);

/* For the model's inputs, and its targets too if `labelled`. */
DataRequest network_data_request(const Network *network, bool labelled, Notices *notices);

/* program_new, in the network's pool. */
Program *network_program(Network *network, ProgramRequest request, Error *error);

/* A pass, in the data's order, over this rank's share of each batch. */
Pass network_pass(const Network *network, size_t batch_size);

/* The most that one rank gets of so many samples. */
size_t network_share(const Network *network, size_t samples);

/* How many samples to run at a time outside training: a multiple of the spec's batch size that
 * keeps the threads busy, but no more than `samples`. */
size_t network_chunk(const Network *network, size_t samples);
