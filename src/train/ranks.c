#include "train/ranks.h"

#include <limits.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/os/interrupt.h"
#include "passes/distribute.h"

DataPass ranks_pass(const Cluster *cluster, size_t batch_size)
{
    /* The last part is never empty, and rank 0 logs pictures and activations from its own. */
    return (DataPass){
        .batch_size = batch_size,
        .part = cluster->size - 1 - cluster->rank,
        .parts = cluster->size,
    };
}

size_t ranks_share(const Cluster *cluster, size_t samples)
{
    return divide_up(samples, cluster->size);
}

static uint64_t hash_json(const json_t *json)
{
    Text text = {0};
    if (json)
        json_write(&text, json, 0);
    uint64_t hash = hash_text(text_get(&text), 0);
    text_free(&text);
    return hash;
}

/* Each machine may have its data in a place of its own, and only the leader's logs count. */
static uint64_t hash_spec(Spec spec)
{
    MemoryPool pool = {0};
    spec_record_choice(&pool, &spec, "data.dir", "");
    spec_record_choice(&pool, &spec, "logs.dir", "");
    uint64_t hash = hash_text(spec_text(&pool, &spec), 0);
    pool_free(&pool);
    return hash;
}

static uint64_t hash_state(const TrainState *state)
{
    json_t *json = state_to_json(state, NULL);
    uint64_t hash = hash_json(json);
    json_decref(json);
    return hash;
}

static uint64_t hash_recorded(const Trainer *trainer, const char *key)
{
    return hash_json(json_object_get(trainer->record, key));
}

/* Ranks that differed in one of these would drift apart, or add up sums that do not match. */
typedef struct RankTrait {
    const char *what;
    uint64_t value;
    Status status;
    const char *fix;
} RankTrait;

static bool check_alike(const Trainer *trainer, Error *error)
{
    const Engine *engine = &trainer->network.engine;
    const RankTrait traits[] = {
        {.what = "version of cnet",
         .value = hash_recorded(trainer, "version"),
         .status = STATUS_USAGE,
         .fix = "install the same on every machine"},
        {.what = "spec",
         .value = hash_spec(trainer->spec),
         .status = STATUS_USAGE,
         .fix = "give every rank the same file and options"},
        {.what = "checkpoint",
         .value = hash_state(&trainer->state),
         .status = STATUS_DATA,
         .fix = "put the run where every machine sees it"},
        {.what = "copy of the data",
         .value = hash_recorded(trainer, "data"),
         .status = STATUS_DATA,
         .fix = "give every rank the same files"},
        {.what = "set of kernels",
         .value = hash_recorded(trainer, "kernels"),
         .status = STATUS_USAGE,
         .fix = "set CNET_KERNELS to one that 'cnet --version' lists on every machine"},
        {.what = "CNET_FUSE",
         .value = engine->fuse,
         .status = STATUS_USAGE,
         .fix = "set it for all ranks or for none"},
        {.what = "number of threads",
         .value = engine->shards,
         .status = STATUS_USAGE,
         .fix = "give every rank the same --threads and CNET_ALL_THREADS"},
    };
    for (size_t i = 0; i < COUNT_OF(traits); i++) {
        size_t rank = cluster_find_different(&engine->cluster, traits[i].value);
        if (rank != 0)
            return fail(error, traits[i].status, "rank %zu has another %s than rank 0; %s", rank,
                        traits[i].what, traits[i].fix);
    }
    return true;
}

static void announce(const Trainer *trainer)
{
    const Engine *engine = &trainer->network.engine;
    Traffic traffic = graph_traffic(&trainer->program->graph);
    notice_note(trainer->notices,
                "%zu ranks of %zu thread%s share each batch, and exchange %zu sums a step, of %s "
                "bytes in all",
                engine->cluster.size, engine->threads, engine->threads == 1 ? "" : "s",
                traffic.sums, format_count(traffic.bytes).text);
}

bool ranks_join(Trainer *trainer, bool ok, Error *error)
{
    const Cluster *cluster = &trainer->network.engine.cluster;
    const Model *model = &trainer->network.model;
    if (cluster->size <= 1)
        return ok;
    if (!cluster_agree(cluster, ok, NULL, error))
        return false;
    if (!check_alike(trainer, error))
        return false;
    /* Initializers call libm, whose last bit may depend on the machine. */
    for (size_t i = 0; i < model->weight_count; i++)
        cluster_broadcast(cluster, model->weights[i]->data,
                          model->weights[i]->layout.size * sizeof(float), 0);
    if (trainer->program)
        announce(trainer);
    return true;
}

bool ranks_agree(Trainer *trainer, bool ok, Error *error)
{
    trainer->signal = interrupt_pending();
    ok = cluster_agree(&trainer->network.engine.cluster, ok, &trainer->signal, error);
    if (trainer->signal || !ok)
        interrupt_if_stuck(NULL);
    return ok;
}

/* A launcher that loses a rank sends the others SIGTERM, which finds them waiting for it. Two ranks
 * speak up, since one of them may be the one that is lost. */
void ranks_prepare_stuck_message(Trainer *trainer)
{
    const Cluster *cluster = &trainer->network.engine.cluster;
    if (cluster->size == 1)
        return;
    char run[PATH_MAX] = "";
    if (ranks_lead(trainer))
        snprintf(run, sizeof run, "%s", trainer->run_writer.run.path);
    cluster_broadcast(cluster, run, sizeof run, 0);
    if (cluster->rank < 2)
        interrupt_if_stuck(pool_printf(
            &trainer->network.pool,
            "cnet: rank %zu was told to stop, but is still in a step, and another may have died; "
            "any checkpoint is whole, so continue with: cnet train --resume %s\n",
            cluster->rank, run));
}
