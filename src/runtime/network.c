#include "runtime/network.h"

enum {
    CHUNK_ROWS_A_SHARD = 256,
    CHUNK_MAX_FLOATS = 1 << 20, /* of the inputs and targets */
};

static bool start(Network *network, long threads, size_t shards, Error *error)
{
    if (!engine_start(&network->engine, threads, shards, error))
        return false;
    if (!network->budget.workers)
        network->budget = budget_open(cluster_memory_limits(&network->engine.cluster), 1,
                                      network->engine.threads);
    return true;
}

static bool build(Network *network, NetworkSpec spec, Error *error)
{
    MemoryPool *pool = &network->pool;
    network->spec = spec;
    network->decoding = decoding_new(pool);
    bool packed = network->engine.kernels->packs;
    if (!model_build(pool, &network->spec.model, packed, &network->model, error))
        return false;
    return objective_build(pool, &network->spec.objective, &network->model, &network->objective,
                           error);
}

bool network_build(Network *network, NetworkSpec spec, long threads, size_t shards, Error *error)
{
    return start(network, threads, shards, error) && build(network, spec, error);
}

bool network_load(Network *network, const Checkpoint *checkpoint, long threads, Error *error)
{
    return start(network, threads, 0, error) && network_restore(network, checkpoint, error);
}

bool network_restore(Network *network, const Checkpoint *checkpoint, Error *error)
{
    const Tree *tree = checkpoint_network_tree(checkpoint, &network->pool, error);
    if (!tree)
        return false;
    network->written = tree;
    NetworkSpec spec;
    if (!network_spec_read(&network->pool, tree, &spec, error)) {
        error->status = STATUS_DATA; /* the fault is the file's, not the user's */
        return false;
    }
    if (!spec.name)
        spec.name = network_default_name(&network->pool, checkpoint->path);
    if (!build(network, spec, error))
        return false;
    budget_add(&network->budget, MEMORY_WEIGHTS, model_bytes(&network->model, 0));
    if (!budget_check(&network->budget, error))
        return false;
    if (!model_allocate(&network->pool, &network->model, 0, error))
        return false;
    if (!checkpoint_load_weights(checkpoint, &network->model, false, NULL, error))
        return false;
    if (!checkpoint_load_decoding(checkpoint, network->decoding, error))
        return false;
    return network_apply_decoding(network, checkpoint->path, error);
}

bool network_apply_decoding(Network *network, const char *origin, Error *error)
{
    const Model *model = &network->model;
    for (size_t i = 0; i < model->input_count; i++) {
        const PortDecoding *entry = decoding_find(network->decoding, &network->objective.ports[i]);
        model->layers[i]->is_sparse = entry && entry->features && entry->features->has_bag;
    }
    for (size_t i = 0; i < model->output_count; i++) {
        Layer *output = model->outputs[i];
        const PortDecoding *entry =
            decoding_find(network->decoding, &network->objective.ports[model->input_count + i]);
        if (!entry || !entry->options.standardize)
            continue;
        if (entry->standardization.units != shape_last(output->shape))
            return fail(error, STATUS_DATA,
                        "%s: is damaged: it lacks a mean and a deviation for each unit of '%s'",
                        origin, output->name);
        output->standardization =
            pool_copy(&network->pool, &entry->standardization, sizeof entry->standardization);
    }
    return true;
}

void network_close(Network *network)
{
    engine_stop(&network->engine);
    pool_free(&network->pool);
    *network = (Network){0};
}

size_t network_program_bytes(const Network *network, ProgramRequest request)
{
    MemoryPool pool = {0};
    const Program *program =
        program_compile(&pool, &network->model, &network->objective, &network->engine, request);
    size_t bytes = plan_bytes(program->plan);
    pool_free(&pool);
    return bytes;
}

Program *network_program(Network *network, ProgramRequest request, Error *error)
{
    Program *program = program_compile(&network->pool, &network->model, &network->objective,
                                       &network->engine, request);
    budget_add(&network->budget, MEMORY_WORKING, plan_bytes(program->plan));
    if (!budget_check(&network->budget, error))
        return NULL;
    return plan_allocate(program->plan, error) ? program : NULL;
}

size_t network_chunk_limit(const Network *network)
{
    size_t sample_floats = 1;
    for (size_t i = 0; i < network->objective.port_count; i++)
        sample_floats += shape_size(network->objective.ports[i].shape);
    return CHUNK_MAX_FLOATS / sample_floats;
}

size_t network_chunk(const Network *network, size_t samples)
{
    size_t rows =
        size_min(CHUNK_ROWS_A_SHARD * network->engine.shards, network_chunk_limit(network));
    size_t batch_size = (size_t)network->spec.batch_size;
    size_t batches = size_max(rows / batch_size, 1);
    return size_max(size_min(batches * batch_size, samples), 1);
}
