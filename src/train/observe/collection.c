#include "train/observe/collection.h"

#include <fnmatch.h>

#include "base/hint.h"
#include "report/pictures/gallery.h"
#include "train/callbacks/tensorboard.h"
#include "train/observe/classify.h"
#include "train/optimizers/optimizer.h"

static bool has_weights(const Layer *layer)
{
    return layer->weight_count;
}

static bool is_trained(const Layer *layer)
{
    for (size_t i = 0; i < layer->weight_count; i++)
        if (weight_is_trained(layer->weights[i]))
            return true;
    return false;
}

static bool has_kernel(const Layer *layer)
{
    for (size_t i = 0; i < layer->weight_count; i++)
        if (layer->weights[i]->shape.rank == 2 || layer->weights[i]->shape.rank == 4)
            return true;
    return false;
}

static bool is_computed(const Layer *layer)
{
    return layer->type && layer->used;
}

static bool ends_in_relu(const Layer *layer)
{
    if (!is_computed(layer))
        return false;
    const Tree *activation = tree_get(layer->spec.resolved, "activation");
    return text_equal(layer_type_name(layer), "ReLU") ||
           (activation && activation->kind == TREE_SCALAR && text_equal(activation->text, "relu"));
}

static bool is_image(const Layer *layer)
{
    return !layer->type && gallery_image_shape(layer->shape).rank;
}

static const struct {
    const char *name;
    bool (*applies)(const Layer *layer); /* null unless it is about single layers */
    const char *needs;
} topics[] = {
    [TOPIC_LEARNING_RATE] = {.name = "learning_rate"},
    [TOPIC_GRADIENT_NORM] = {"gradient_norm", is_trained, "a layer that is trained"},
    [TOPIC_CLIPPED] = {.name = "clipped"},
    [TOPIC_DEAD_RELUS] = {"dead_relus", ends_in_relu, "a layer that ends in a ReLU"},
    [TOPIC_QUEUE] = {.name = "queue"},
    [TOPIC_WEIGHTS] = {"weights", has_weights, "a layer with weights"},
    [TOPIC_GRADIENTS] = {"gradients", is_trained, "a layer that is trained"},
    [TOPIC_ACTIVATIONS] = {"activations", is_computed, "a layer that an output depends on"},
    [TOPIC_INPUTS] = {.name = "inputs"},
    [TOPIC_KERNELS] = {"kernels", has_kernel, "a layer with a kernel"},
    [TOPIC_CONFUSION_MATRIX] = {.name = "confusion_matrix"},
    [TOPIC_WORST_MISTAKES] = {.name = "worst_mistakes"},
    [TOPIC_PR_CURVES] = {.name = "pr_curves"},
    [TOPIC_PROFILE] = {.name = "profile"},
};

/* Marks the layers that the patterns match, or all if there are none. */
static bool match_layers(const Model *model, const List *patterns, bool *matched, Error *error)
{
    for (size_t i = 0; i < model->layer_count; i++)
        matched[i] = !patterns->count;
    for (size_t p = 0; p < patterns->count; p++) {
        Hint hint = {.given = LIST_AT(*patterns, char *, p)};
        bool found = false;
        for (size_t i = 0; i < model->layer_count; i++) {
            const char *name = model->layers[i]->name;
            if (text_equal(hint.given, name) || fnmatch(hint.given, name, 0) == 0)
                found = matched[i] = true;
        }
        if (found)
            continue;
        for (size_t i = 0; i < model->layer_count; i++)
            hint_offer(&hint, model->layers[i]->name);
        error_set_at(error, patterns->places[p], "'%s' matches no layer", hint.given);
        hint_explain(&hint, error);
        return false;
    }
    return true;
}

/* What the spec lacks for a topic that is about the whole model; null if nothing. */
static const char *lack_of(const Network *network, const CollectionSpec *spec, Topic topic)
{
    const Clipping *clipping = optimizer_clipping(&network->spec.optimizer);
    if (topic == TOPIC_CLIPPED && isnan(clipping->clipnorm) && isnan(clipping->global_clipnorm) &&
        isnan(clipping->clipvalue))
        return "the optimizer's clipnorm, global_clipnorm or clipvalue";
    if (topic == TOPIC_PROFILE && !tensorboard_writes_graph(&network->spec))
        return "the graph, which the TensorBoard callback's write_graph leaves out";
    if (topic == TOPIC_WORST_MISTAKES && !is_image(network->model.layers[0]))
        return "an input that is an image (cnet eval --report lists the mistakes of any model)";
    if (!(1U << topic & TOPICS_OF_CLASSES))
        return NULL;
    if (!classify_outputs(network))
        return "an output that gives each sample one class";
    if (spec->in_batches && !data_has(&network->spec.data, SPLIT_VALIDATION))
        return "validation data, to be logged within an epoch";
    return NULL;
}

static bool select_topic(const Network *network, Collection *collection, Topic topic,
                         const bool *matched, Place place, Error *error)
{
    Selection *selection = &collection->selection;
    const char *lack = topics[topic].needs;
    if (topic == TOPIC_INPUTS)
        lack = "an input that is an image";
    else if (!lack)
        lack = lack_of(network, collection->spec, topic);
    for (size_t i = 0; i < network->model.layer_count; i++) {
        const Layer *layer = network->model.layers[i];
        if (topic == TOPIC_INPUTS
                ? is_image(layer)
                : topics[topic].applies && matched[i] && topics[topic].applies(layer)) {
            selection->layers[i] |= 1U << topic;
            lack = NULL;
        }
    }
    selection->topics |= 1U << topic;
    bool narrowed = topics[topic].applies && collection->spec->layers.count;
    return !lack || fail_at(error, place, "'%s' would log nothing: it needs %s%s",
                            topics[topic].name, lack, narrowed ? " among 'layers'" : "");
}

static bool select_result(const Network *network, Collection *collection, const char *name,
                          Place place, Error *error)
{
    const Objective *objective = &network->objective;
    /* Each epoch logs all results of both splits anyway. */
    bool validated = !collection->spec->in_batches && text_starts_with(name, "val_") &&
                     data_has(&network->spec.data, SPLIT_VALIDATION);
    for (size_t i = 0; i < objective_results(objective); i++) {
        const char *known = objective_result_name(objective, i);
        if (text_equal(known, name) || (validated && text_equal(known, name + strlen("val_")))) {
            collection->selection.topics |= TOPIC(RESULTS);
            collection->selection.results[i] = true;
            return true;
        }
    }
    Hint hint = {.given = name};
    for (size_t i = 0; i < objective_results(objective); i++)
        hint_offer(&hint, objective_result_name(objective, i));
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        hint_offer(&hint, topics[i].name);
    error_set_at(error, place, "there is no '%s' to log", name);
    hint_explain_fully(&hint, error);
    return false;
}

static bool build(Network *network, Collection *collection, Error *error)
{
    MemoryPool *pool = &network->pool;
    const CollectionSpec *spec = collection->spec;
    size_t layers = network->model.layer_count;
    collection->selection = (Selection){
        .layers = pool_alloc(pool, layers, sizeof(Topics)),
        .results = pool_alloc(pool, objective_results(&network->objective), sizeof(bool))};
    bool *matched = pool_alloc(pool, layers, sizeof *matched), uses_layers = false;
    if (!match_layers(&network->model, &spec->layers, matched, error))
        return false;
    for (size_t i = 0; i < spec->log.count; i++) {
        const char *name = LIST_AT(spec->log, char *, i);
        Topic topic = 0;
        while (topic < TOPIC_RESULTS && !text_equal(topics[topic].name, name))
            topic++;
        if (topic == TOPIC_RESULTS
                ? !select_result(network, collection, name, spec->log.places[i], error)
                : !select_topic(network, collection, topic, matched, spec->log.places[i], error))
            return false;
        uses_layers |= topic < TOPIC_RESULTS && topics[topic].applies;
    }
    return uses_layers || !spec->layers.count ||
           fail_at(error, spec->layers.places[0],
                   "'layers' has no effect, as nothing in 'log' is about single layers; remove it");
}

bool collections_build(Network *network, Error *error)
{
    List specs = tensorboard_add_collections(network);
    network->collections = pool_alloc(&network->pool, specs.count, sizeof(Collection));
    network->collection_count = specs.count;
    for (size_t i = 0; i < specs.count; i++) {
        network->collections[i] =
            (Collection){specs.keys[i], .spec = &LIST_AT(specs, CollectionSpec, i)};
        if (!build(network, &network->collections[i], error))
            return false;
    }
    return true;
}

bool collection_is_due(const Collection *collection, size_t step)
{
    const CollectionSpec *spec = collection->spec;
    return step % spec->period == 0 && (!spec->last || (step >= spec->first && step <= spec->last));
}
