#include "model/targets.h"

bool target_moves_with(const Layer *layer, const Layer *output)
{
    for (size_t i = 0; i < layer->moved_targets.count; i++)
        if (text_equal(LIST_AT(layer->moved_targets, char *, i), output->name))
            return true;
    return false;
}

static bool resizes(const Layer *layer)
{
    return !shape_equal(layer->shape, layer->inputs[0]->shape);
}

/* A target's shape before the layer moves it. */
static Shape before_move(const Layer *layer, Shape after)
{
    return resizes(layer) ? shape_with_last(layer->inputs[0]->shape, shape_last(after)) : after;
}

Shape target_source_shape(const Model *model, const Layer *output)
{
    Shape shape = output->shape;
    for (size_t i = model->layer_count; i-- > 0;)
        if (target_moves_with(model->layers[i], output))
            shape = before_move(model->layers[i], shape);
    return shape;
}

Value *emit_target_moves(Graph *graph, const Model *model, const Layer *output, Value *target,
                         bool labels)
{
    const Layer *current = graph->layer;
    for (size_t i = 0; i < model->layer_count; i++) {
        graph->layer = model->layers[i];
        if (target_moves_with(graph->layer, output))
            target = graph->layer->type->move_target(graph, graph->layer, target, labels);
    }
    graph->layer = current;
    return target;
}

/* A crop counts pixels. The other moves are the same at any scale. */
static bool check_fit(const Layer *layer, const Layer *output, Shape target, Error *error)
{
    const size_t *image = layer->shape.dims;
    if (target.rank == 3 && target.dims[0] * image[1] == target.dims[1] * image[0] &&
        (!resizes(layer) || target.dims[0] == image[0]))
        return true;
    return fail_layer(
        error, layer, "targets",
        "the target of '%s' is %s, so it cannot move with images of %s; it must be an "
        "image of the same %s",
        output->name, format_shape(target).text, format_shape(layer->shape).text,
        resizes(layer) ? "height and width" : "proportions");
}

/* Walks back from the output. `feeds` is zeroed, with room for each layer. */
static bool check_output(const Model *model, const Layer *output, bool *feeds, Error *error)
{
    Shape target = output->shape;
    feeds[output->index] = true;
    for (size_t i = model->layer_count; i-- > 0;) {
        const Layer *layer = model->layers[i];
        for (size_t j = 0; j < layer->input_count; j++)
            feeds[layer->inputs[j]->index] |= feeds[i];
        if (!target_moves_with(layer, output))
            continue;
        if (!feeds[i])
            return fail_layer(error, layer, "targets",
                              "output '%s' does not depend on it; take that out of 'targets', or "
                              "correct a 'from'",
                              output->name);
        if (!check_fit(layer, output, target, error))
            return false;
        target = before_move(layer, target);
    }
    return true;
}

bool targets_check(const Model *model, Error *error)
{
    for (size_t i = 0; i < model->layer_count; i++) {
        const List *names = &model->layers[i]->moved_targets;
        for (size_t j = 0; j < names->count; j++) {
            const char *name = LIST_AT(*names, char *, j);
            if (!model_check_output(model, name, "targets", names->places[j], error))
                return false;
        }
    }
    for (size_t i = 0; i < model->output_count; i++) {
        MemoryPool pool = {0};
        bool *feeds = pool_alloc(&pool, model->layer_count, sizeof *feeds);
        bool ok = check_output(model, model->outputs[i], feeds, error);
        pool_free(&pool);
        if (!ok)
            return false;
    }
    return true;
}
