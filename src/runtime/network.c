#include "runtime/network.h"

#include "train/callbacks/callback.h"
#include "train/callbacks/tensorboard.h"

bool network_build(Network *network, long threads, size_t shards, Error *error)
{
    MemoryPool *pool = &network->pool;
    const Spec *spec = &network->spec;
    network->decoding = json_object();
    return engine_start(&network->engine, threads, shards, error) &&
           model_build(pool, &spec->model, network->engine.kernels->packs, &network->model,
                       error) &&
           objective_build(pool, &spec->objective, &network->model, &network->objective, error) &&
           callbacks_check(network, error) && tensorboard_settle_dir(pool, &network->spec, error) &&
           collections_build(network, error);
}

void network_close(Network *network)
{
    engine_stop(&network->engine);
    json_decref(network->decoding);
    pool_free(&network->pool);
    *network = (Network){0};
}

DataRequest network_data_request(const Network *network, bool labelled, Notices *notices)
{
    return (DataRequest){
        .ports = network->objective.ports,
        .port_count = labelled ? network->objective.port_count : network->model.input_count,
        .seed = (uint64_t)network->spec.seed,
        .threads = network->engine.threads,
        .memory = network->engine.cluster.memory,
        .decoding = network->decoding,
        .notices = notices,
        .dataset_cache = network->dataset_cache,
    };
}

Program *network_program(Network *network, ProgramRequest request, Error *error)
{
    return program_new(&network->pool, &network->model, &network->objective, &network->engine,
                       request, error);
}

Pass network_pass(const Network *network, size_t batch_size)
{
    /* The last part is never empty, and rank 0 logs pictures and activations from its own. */
    const Cluster *cluster = &network->engine.cluster;
    return (Pass){batch_size, .part = cluster->size - 1 - cluster->rank, .parts = cluster->size};
}

size_t network_share(const Network *network, size_t samples)
{
    return divide_up(samples, network->engine.cluster.size);
}

size_t network_chunk(const Network *network, size_t samples)
{
    enum { ROWS_A_SHARD = 256, FLOATS = 1 << 20 };
    size_t floats = 1, batch = (size_t)network->spec.fit.batch_size;
    for (size_t i = 0; i < network->objective.port_count; i++)
        floats += shape_size(network->objective.ports[i].shape);
    size_t rows = size_min(ROWS_A_SHARD * network->engine.shards, FLOATS / floats);
    return size_max(size_min(size_max(rows / batch, 1) * batch, samples), 1);
}
