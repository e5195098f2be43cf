#include "train/setup/class_weights.h"

#include <stdlib.h>

#include "base/text/hint.h"
#include "train/setup/masked_targets.h"

static const Field weights_field = {
    .name = "class_weight",
    .kind = FIELD_MAP,
    .item = &(const Field){.kind = FIELD_NUMBER, .range = AT_LEAST(0)},
};

static bool is_balanced(const Tree *option)
{
    return option->kind == TREE_SCALAR && text_equal(option->text, "balanced");
}

static bool is_absent(const Tree *option)
{
    return !option || (option->kind == TREE_MAP && !option->count);
}

static const Port *target_of(const Network *network)
{
    return &network->objective.ports[network->model.input_count];
}

static size_t count_classes(const Port *target)
{
    return size_max(target->classes, 2);
}

bool class_weights_check(const Tree *option, Network *network, Error *error)
{
    if (is_absent(option))
        return true;
    bool has_several = network->model.output_count > 1;
    if (has_several || target_of(network)->kind == PORT_VALUES)
        return fail_at(error, option->place,
                       "class_weight needs a model with one output and a cross-entropy loss; "
                       "remove it%s",
                       has_several ? ", or use loss_weights" : "");
    if (option->kind == TREE_MAP)
        return field_read(&network->pool, &weights_field, option, &(List){0}, error) != NULL;
    if (is_balanced(option))
        return true;
    return fail_at(error, option->place,
                   "class_weight must be balanced, or a map from classes to weights, such as "
                   "{ham: 1, spam: 20}");
}

typedef struct ClassCensus {
    const Port *target;
    size_t *sizes; /* of each class */
} ClassCensus;

/* Each row counts for the class by which the loss will weigh it. */
static void count_sample(void *context, const float *values, size_t count)
{
    const ClassCensus *census = context;
    const Port *target = census->target;
    ScoreRow row = {.width = target->classes,
                    .target_width = target->kind == PORT_INDICES ? 1 : target->classes};
    for (size_t start = 0; start < count; start += row.target_width) {
        row.target = values + start;
        census->sizes[row_weighed_class(&row)]++;
    }
}

/* As scikit-learn does: the classes that occur weigh the same in all, and a row 1 on average. */
static bool balance(const Network *network, Dataset *train, float *weights, Error *error)
{
    size_t classes = count_classes(target_of(network));
    ClassCensus census = {.target = target_of(network),
                          .sizes = memory_new(classes, sizeof(size_t))};
    const Model *model = &network->model;
    bool ok = model->outputs[0]->masked
                  ? visit_masked_targets(network, train, 0, count_sample, &census, error)
                  : dataset_visit_target(train, model->input_count, count_sample, &census, error);
    double rows = 0, present = 0;
    for (size_t i = 0; i < classes; i++) {
        rows += (double)census.sizes[i];
        present += census.sizes[i] > 0;
    }
    for (size_t i = 0; i < classes; i++)
        if (census.sizes[i])
            weights[i] = (float)(rows / (present * (double)census.sizes[i]));
    free(census.sizes);
    return ok;
}

/* NAME_ABSENT unless `key` is the number of one of so many classes. */
static size_t class_of_number(const char *key, size_t classes)
{
    size_t number = strtoul(key, NULL, 10);
    bool is_number = number < classes && text_equal(short_printf("%zu", number).text, key);
    return is_number ? number : NAME_ABSENT;
}

/* The keys are all names or all numbers. Where `classes` has made numbers names, they are names. */
static bool keys_are_names(const List *given, const ClassSet *names, size_t classes)
{
    for (size_t i = 0; names->by_value && i < names->count; i++)
        if (!isnan(label_of_name(names->names[i]).number))
            return true;
    for (size_t i = 0; names->count && i < given->count; i++)
        if (class_of_number(given->keys[i], classes) == NAME_ABSENT)
            return true;
    return false;
}

static bool no_such_class(const List *given, size_t index, const ClassSet *names, size_t classes,
                          Error *error)
{
    error_set_at(error, given->places[index], "class_weight: there is no class '%s'",
                 given->keys[index]);
    if (!names->count) {
        error_append(error, "; use the numbers from 0 to %zu", classes - 1);
        return false;
    }
    Hint hint = {.given = given->keys[index]};
    for (size_t i = 0; i < names->count; i++)
        hint_offer(&hint, names->names[i]);
    hint_explain(&hint, error);
    return false;
}

static bool weigh_listed(const Tree *option, Network *network, float *weights, Error *error)
{
    MemoryPool *pool = &network->pool;
    List given = {0};
    if (!field_read(pool, &weights_field, option, &given, error))
        return false;
    const PortDecoding *entry = decoding_find(network->decoding, target_of(network));
    ClassSet names = entry ? entry->classes : (ClassSet){0};
    size_t classes = count_classes(target_of(network));
    bool by_name = keys_are_names(&given, &names, classes);
    for (size_t i = 0; i < given.count; i++) {
        size_t class = class_of_number(given.keys[i], classes);
        if (by_name) {
            Label label = class_set_respell(&names, pool, label_of_name(given.keys[i]));
            class = class_set_find(&names, pool, label);
        }
        if (class >= classes)
            return no_such_class(&given, i, &names, classes, error);
        weights[class] = (float)LIST_AT(given, double, i);
    }
    return true;
}

/* A class that is not listed, or does not occur, weighs 1. */
bool class_weights_apply(const Tree *option, Network *network, Dataset *train, Error *error)
{
    if (is_absent(option))
        return true;
    size_t classes = count_classes(target_of(network));
    float *weights =
        pool_alloc_large(&network->pool, classes * sizeof *weights, "class_weight", error);
    if (!weights)
        return false;
    for (size_t i = 0; i < classes; i++)
        weights[i] = 1;
    network->objective.class_weights = weights;
    if (is_balanced(option))
        return balance(network, train, weights, error);
    return weigh_listed(option, network, weights, error);
}
