#include "train/setup/estimate.h"

#include "train/callbacks/callback_list.h"
#include "train/observe/classify.h"
#include "train/observe/image_summaries.h"
#include "train/observe/probe.h"
#include "train/optimizers/optimizer.h"
#include "train/ranks.h"
#include "train/save/run_summary.h"

/* In a file, weights have no padding. */
static size_t stored_bytes(const Model *model, bool only_trained)
{
    size_t floats = 0;
    for (size_t i = 0; i < model->weight_count; i++)
        if (!only_trained || weight_is_trained(model->weights[i]))
            floats = size_add(floats, shape_size(model->weights[i]->shape));
    return size_mul(floats, sizeof(float));
}

/* Of last.safetensors: see runtime/checkpoint.h. */
static size_t last_checkpoint_bytes(const Trainer *trainer)
{
    const Model *model = &trainer->network.model;
    size_t copies = callbacks_take_snapshots(trainer->callbacks) ? 2 : 1;
    size_t slots = (size_t)__builtin_popcount(optimizer_slots(&trainer->spec.optimizer));
    return size_add(size_mul(copies, stored_bytes(model, false)),
                    size_mul(slots, stored_bytes(model, true)));
}

bool estimate_model(Trainer *trainer, Error *error)
{
    const Model *model = &trainer->network.model;
    MemoryBudget *budget = &trainer->network.budget;
    size_t weights = model_bytes(model, 0);
    size_t with_slots = model_bytes(model, optimizer_slots(&trainer->spec.optimizer));
    budget_add(budget, MEMORY_WEIGHTS, weights);
    budget_add(budget, MEMORY_OPTIMIZER, with_slots - weights);
    if (callbacks_take_snapshots(trainer->callbacks))
        budget_add(budget, MEMORY_BEST_WEIGHTS, weights);
    budget_add(budget, MEMORY_CHECKPOINTS, last_checkpoint_bytes(trainer));
    if (!run_writer_shares_buffer(model))
        budget_add(budget, MEMORY_CHECKPOINTS, stored_bytes(model, false));
    return budget_check(budget, error);
}

static bool logs_classes(const Trainer *trainer)
{
    for (size_t i = 0; i < trainer->collections.count; i++)
        if (trainer->collections.items[i].selection.topics & TOPICS_OF_CLASSES)
            return true;
    return false;
}

/* The final report assesses samples in the memory that the last checkpoint has given back. */
static size_t log_bytes(const Trainer *trainer, size_t batch_size, size_t samples)
{
    size_t classifying = assess_bytes(&trainer->network, samples, REPORT_LIMITS);
    if (!logs_classes(trainer))
        classifying = size_sub(classifying, last_checkpoint_bytes(trainer));
    return size_add(size_max(classifying, image_summaries_bytes(&trainer->network)),
                    probe_scratch_bytes(&trainer->network, trainer->collections, batch_size));
}

size_t estimate_still_to_come(const void *context, size_t samples)
{
    const Trainer *trainer = context;
    const Network *network = &trainer->network;
    size_t batch_size = size_min((size_t)trainer->spec.fit.batch_size, samples);
    ProgramRequest training = trainer_request(trainer, batch_size);
    size_t bytes = network_program_bytes(network, training);
    bytes = size_add(bytes, probe_program_bytes(network, trainer->collections, training));
    if (data_has(&trainer->spec.data, SPLIT_VALIDATION))
        bytes = size_add(bytes, evaluation_bytes(network, samples));
    return size_add(bytes, log_bytes(trainer, training.batch_size, samples));
}

bool estimate_passes(Trainer *trainer, Error *error)
{
    Network *network = &trainer->network;
    MemoryBudget *budget = &network->budget;
    const Cluster *cluster = &network->engine.cluster;
    const Dataset *classified = trainer->validation ? trainer->validation : trainer->train;
    budget_add(budget, MEMORY_LOGS,
               log_bytes(trainer, trainer->request.batch_size, dataset_count(classified)));

    /* The report draws its samples at random if there are many. */
    bool draws = assess_outputs(network) && dataset_count(classified) > REPORT_SAMPLES;
    DataPass pass = ranks_pass(cluster, trainer_batch_size(trainer));
    pass.shuffle = trainer->spec.fit.shuffle || (draws && !trainer->validation);
    dataset_budget_pass(trainer->train, pass, budget);
    if (trainer->validation) {
        size_t rows = network_chunk(network, dataset_count(trainer->validation));
        pass = (DataPass){.batch_size = rows, .shuffle = draws};
        dataset_budget_pass(trainer->validation, pass, budget);
    }
    return budget_check(budget, error);
}
