#include "model/sharing.h"

#include "base/hash.h"
#include "layers/core/shared.h"
#include "layers/registry.h"

bool sharing_link(const Model *model, Layer *layer, Error *error)
{
    if (layer->type != &layer_shared)
        return true;
    const SharedOptions *options = layer->spec.options;
    Place place = tree_place(layer->spec.written, "layer");
    Layer *named = model_find(model, options->layer, place, error);
    if (!named)
        return false;
    if (!named->type || named->index >= layer->index)
        return fail_layer(error, layer, "layer", "'%s' is no earlier layer, so it cannot be shared",
                          named->name);
    if (!layer->trainable)
        return fail_layer(error, layer, "trainable",
                          "its weights are those of '%s'; freeze that instead", named->name);
    layer->original = named->original ? named->original : named;
    layer->type = named->type;
    layer->trainable = named->trainable;
    return true;
}

/* Layers with one seed draw the same numbers, but the calls of one layer must not. */
static const Tree *with_own_seeds(MemoryPool *pool, const Tree *options, const char *name)
{
    const Tree *changed = options;
    for (size_t i = 0; options->kind == TREE_MAP && i < options->count; i++) {
        const TreeEntry *entry = &options->entries[i];
        const Tree *value = with_own_seeds(pool, entry->value, name);
        if (text_equal(entry->key, "seed") && value->kind == TREE_SCALAR) {
            uint32_t seed = (uint32_t)hash_text(name, hash_text(value->text, 0)) >> 1;
            value = tree_scalar(pool, short_printf("%u", seed).text, value->place);
        }
        if (value != entry->value)
            changed = tree_with(pool, changed, entry->key, value);
    }
    return changed;
}

static bool take_options(Layer *layer, Error *error)
{
    static const Field field = {.name = "layer", .kind = FIELD_COMPONENT, .family = &layer_family};
    const Tree *options = with_own_seeds(layer->pool, layer->original->spec.resolved, layer->name);
    Component own;
    if (!field_read(layer->pool, &field, options, &own, error))
        return false;
    layer->spec.type = own.type;
    layer->spec.options = own.options;
    layer->spec.resolved = own.resolved;
    return true;
}

static bool check_weights(const Layer *layer, Error *error)
{
    const Layer *original = layer->original;
    bool fits = layer->weight_count == original->weight_count;
    for (size_t i = 0; fits && i < layer->weight_count; i++)
        fits = shape_equal(layer->weights[i]->shape, original->weights[i]->shape);
    if (fits)
        return true;
    const Layer *own = layer->inputs[0], *first = original->inputs[0];
    for (size_t i = 1; i < size_min(layer->input_count, original->input_count); i++) {
        if (shape_equal(own->shape, first->shape)) {
            own = layer->inputs[i];
            first = original->inputs[i];
        }
    }
    return fail_layer(error, layer, "from",
                      "the weights of '%s' were made for %s, and do not fit '%s', which is %s",
                      original->name, format_shape(first->shape).text, own->name,
                      format_shape(own->shape).text);
}

bool sharing_build(Layer *layer, Error *error)
{
    if (!take_options(layer, error))
        return false;
    /* A layer may look at its weights as it builds, and those must be the ones that it added. */
    Layer *original = layer->original;
    layer->original = NULL;
    bool ok = !layer->type->build || layer->type->build(layer, error);
    layer->original = original;
    if (!ok || !check_weights(layer, error))
        return false;
    if (layer->moved_targets.count)
        return fail_layer(error, layer, "layer",
                          "'%s' moves targets, and each call would move them again; give this "
                          "input a layer of its own",
                          original->name);
    layer->weights = NULL;
    layer->weight_count = 0;
    layer->adapts = false;
    return true;
}

/* The model's input that this is, or is made from without weights; otherwise null. */
static const Layer *input_behind(const Layer *layer)
{
    while (layer->input_count == 1 && !layer_owner(layer)->weight_count)
        layer = layer->inputs[0];
    return layer->type ? NULL : layer;
}

static void make_twins(const Model *model, Port *ports, size_t a, size_t b)
{
    size_t set = ports[a].twin_set ? ports[a].twin_set : a + 1, former = ports[b].twin_set;
    for (size_t i = 0; i < model->input_count; i++)
        if (i == a || i == b || (former && ports[i].twin_set == former))
            ports[i].twin_set = set;
}

void sharing_mark_twins(const Model *model, Port *ports)
{
    for (size_t i = model->input_count; i < model->layer_count; i++) {
        const Layer *layer = model->layers[i], *original = layer->original;
        if (!original || !original->weight_count)
            continue;
        for (size_t j = 0; j < size_min(layer->input_count, original->input_count); j++) {
            const Layer *first = input_behind(original->inputs[j]);
            const Layer *own = input_behind(layer->inputs[j]);
            if (first && own && first != own)
                make_twins(model, ports, first->index, own->index);
        }
    }
}
