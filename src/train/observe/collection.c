#include "train/observe/collection.h"

#include <fnmatch.h>

#include "base/text/hint.h"
#include "report/pictures/gallery.h"
#include "train/callbacks/tensorboard.h"
#include "train/observe/classify.h"
#include "train/optimizers/optimizer.h"

static bool has_weights(const Layer *layer)
{
    return layer->weight_count > 0;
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
        if (layer->weights[i]->shape.rank >= 2 && layer->weights[i]->shape.rank <= 4)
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

static bool can_be_drawn(const Layer *layer)
{
    return !layer->type && gallery_shown_shape(layer->shape).rank;
}

typedef struct TopicInfo {
    const char *name;
    bool (*applies)(const Layer *layer); /* null if the topic is about the whole model */
    const char *needs;                   /* what `applies` looks for, in words */
    bool ignores_layers;                 /* a collection's `layers` does not narrow it */
} TopicInfo;

static const TopicInfo topics[] = {
    [TOPIC_LEARNING_RATE] = {.name = "learning_rate"},
    [TOPIC_GRADIENT_NORM] = {.name = "gradient_norm",
                             .applies = is_trained,
                             .needs = "a layer that is trained"},
    [TOPIC_CLIPPED] = {.name = "clipped"},
    [TOPIC_DEAD_RELUS] = {.name = "dead_relus",
                          .applies = ends_in_relu,
                          .needs = "a layer that ends in a ReLU"},
    [TOPIC_QUEUE] = {.name = "queue"},
    [TOPIC_WEIGHTS] = {.name = "weights", .applies = has_weights, .needs = "a layer with weights"},
    [TOPIC_GRADIENTS] = {.name = "gradients",
                         .applies = is_trained,
                         .needs = "a layer that is trained"},
    [TOPIC_ACTIVATIONS] = {.name = "activations",
                           .applies = is_computed,
                           .needs = "a layer that an output depends on"},
    [TOPIC_INPUTS] = {.name = "inputs",
                      .applies = can_be_drawn,
                      .needs = "an input that is an image or a sequence",
                      .ignores_layers = true},
    [TOPIC_KERNELS] = {.name = "kernels", .applies = has_kernel, .needs = "a layer with a kernel"},
    [TOPIC_CONFUSION_MATRIX] = {.name = "confusion_matrix"},
    [TOPIC_WORST_MISTAKES] = {.name = "worst_mistakes"},
    [TOPIC_PR_CURVES] = {.name = "pr_curves"},
    [TOPIC_PROFILE] = {.name = "profile"},
};

/* Any name that is no topic's is taken for a result's. */
static Topic topic_named(const char *name)
{
    for (Topic topic = 0; topic < COUNT_OF(topics); topic++)
        if (text_equal(topics[topic].name, name))
            return topic;
    return TOPIC_RESULTS;
}

static bool heeds_layers(Topic topic)
{
    return topic != TOPIC_RESULTS && topics[topic].applies && !topics[topic].ignores_layers;
}

typedef struct CollectionBuilder {
    const Spec *spec;
    const Network *network;
    Collection *collection;
    bool *matched; /* by Layer.index: whether the collection's `layers` includes it */
} CollectionBuilder;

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
            if (text_equal(hint.given, name) || fnmatch(hint.given, name, 0) == 0) {
                matched[i] = true;
                found = true;
            }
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
static const char *missing_for(const CollectionBuilder *builder, Topic topic)
{
    const Spec *spec = builder->spec;
    const Clipping *clipping = optimizer_clipping(&spec->optimizer);
    if (topic == TOPIC_CLIPPED && isnan(clipping->clipnorm) && isnan(clipping->global_clipnorm) &&
        isnan(clipping->clipvalue))
        return "the optimizer's clipnorm, global_clipnorm or clipvalue";
    if (topic == TOPIC_PROFILE && !tensorboard_writes_graph(spec))
        return "the graph, which the TensorBoard callback's write_graph leaves out";
    if (topic == TOPIC_WORST_MISTAKES && !can_be_drawn(builder->network->model.layers[0]))
        return "an input that is an image or a sequence (cnet eval --report lists the mistakes of "
               "any model)";
    if (!(1U << topic & TOPICS_OF_CLASSES))
        return NULL;
    if (!classify_outputs(builder->network))
        return "an output that gives each sample one class";
    if (builder->collection->spec->in_batches && !data_has(&spec->data, SPLIT_VALIDATION))
        return "validation data, to be logged within an epoch";
    return NULL;
}

/* Selects the topic for the layers that it applies to. Returns whether there were any. */
static bool select_layers(const CollectionBuilder *builder, Topic topic)
{
    const Model *model = &builder->network->model;
    bool any = false;
    for (size_t i = 0; i < model->layer_count; i++) {
        bool included = builder->matched[i] || topics[topic].ignores_layers;
        if (included && topics[topic].applies(model->layers[i])) {
            builder->collection->selection.layers[i] |= 1U << topic;
            any = true;
        }
    }
    return any;
}

static bool select_topic(const CollectionBuilder *builder, Topic topic, Place place, Error *error)
{
    Collection *collection = builder->collection;
    collection->selection.topics |= 1U << topic;
    const char *missing = NULL;
    if (!topics[topic].applies)
        missing = missing_for(builder, topic);
    else if (!select_layers(builder, topic))
        missing = topics[topic].needs;
    if (!missing)
        return true;
    bool narrowed = heeds_layers(topic) && collection->spec->layers.count;
    return fail_at(error, place, "'%s' would log nothing: it needs %s%s", topics[topic].name,
                   missing, narrowed ? " among 'layers'" : "");
}

static bool select_result(const CollectionBuilder *builder, const char *name, Place place,
                          Error *error)
{
    const Objective *objective = &builder->network->objective;
    Collection *collection = builder->collection;
    /* Each epoch logs all results of both splits anyway. */
    bool validated = !collection->spec->in_batches && text_starts_with(name, "val_") &&
                     data_has(&builder->spec->data, SPLIT_VALIDATION);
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

static bool select_all(const CollectionBuilder *builder, Error *error)
{
    const CollectionSpec *spec = builder->collection->spec;
    if (!match_layers(&builder->network->model, &spec->layers, builder->matched, error))
        return false;
    bool uses_layers = false;
    for (size_t i = 0; i < spec->log.count; i++) {
        const char *name = LIST_AT(spec->log, char *, i);
        Place place = spec->log.places[i];
        Topic topic = topic_named(name);
        bool ok = topic == TOPIC_RESULTS ? select_result(builder, name, place, error)
                                         : select_topic(builder, topic, place, error);
        if (!ok)
            return false;
        uses_layers |= heeds_layers(topic);
    }
    if (spec->layers.count && !uses_layers)
        return fail_at(
            error, spec->layers.places[0],
            "'layers' has no effect, as nothing in 'log' is about single layers; remove it");
    return true;
}

bool collections_build(Collections *collections, const Spec *spec, Network *network, Error *error)
{
    MemoryPool *pool = &network->pool;
    size_t layer_count = network->model.layer_count;
    size_t result_count = objective_results(&network->objective);
    List specs = tensorboard_add_collections(pool, spec, &network->objective);
    collections->items = pool_alloc(pool, specs.count, sizeof(Collection));
    collections->count = specs.count;
    for (size_t i = 0; i < specs.count; i++) {
        collections->items[i] = (Collection){
            .name = specs.keys[i],
            .spec = &LIST_AT(specs, CollectionSpec, i),
            .selection.layers = pool_alloc(pool, layer_count, sizeof(Topics)),
            .selection.results = pool_alloc(pool, result_count, sizeof(bool)),
        };
        CollectionBuilder builder = {
            .spec = spec,
            .network = network,
            .collection = &collections->items[i],
            .matched = pool_alloc(pool, layer_count, sizeof(bool)),
        };
        if (!select_all(&builder, error))
            return false;
    }
    return true;
}

bool collection_is_due(const Collection *collection, size_t step)
{
    const CollectionSpec *spec = collection->spec;
    if (spec->last && (step < spec->first || step > spec->last))
        return false;
    return step % spec->period == 0;
}
