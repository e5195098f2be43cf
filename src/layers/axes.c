#include "layers/axes.h"

bool layer_find_axis(const Layer *layer, long axis, size_t *index, Error *error)
{
    Shape shape = layer->inputs[0]->shape;
    long rank = (long)shape.rank;
    if (axis == 0 || axis > rank || axis < -rank)
        return fail_layer(error, layer, "axis",
                          "a sample of shape %s has no axis %ld; count from 1 (0 is the batch), or "
                          "back from -1",
                          format_shape(shape).text, axis);
    *index = (size_t)(axis > 0 ? axis - 1 : axis + rank);
    return true;
}

Shape shape_tail(Shape shape, size_t count)
{
    Shape tail = {.rank = count};
    memcpy(tail.dims, shape.dims + shape.rank - count, count * sizeof *tail.dims);
    return tail;
}

bool layer_last_axes(const Layer *layer, List axes, Shape *extents, Error *error)
{
    Shape shape = layer->inputs[0]->shape;
    bool seen[MAX_RANK] = {0};
    *extents = shape_tail(shape, size_min(axes.count, shape.rank));
    size_t first = shape.rank - extents->rank;
    for (size_t i = 0; i < axes.count; i++) {
        size_t index;
        if (!layer_find_axis(layer, LIST_AT(axes, long, i), &index, error))
            return false;
        if (seen[index] || index < first)
            return fail_layer(error, layer, "axis",
                              "the axes must be the last ones, each once, such as -1 or [-2, -1]");
        seen[index] = true;
    }
    return true;
}

bool layer_reads_images(const Layer *layer, Error *error)
{
    Shape shape = layer->inputs[0]->shape;
    if (shape.rank == 3)
        return true;
    layer_error(error, layer, NULL, "%s takes [height, width, channels], but '%s' is %s",
                layer_type_name(layer), layer->inputs[0]->name, format_shape(shape).text);
    if (shape.rank == 2)
        error_append(error, "; for one channel, make that [%zu, %zu, 1]", shape.dims[0],
                     shape.dims[1]);
    else
        error_append(error, "; put a Reshape before it");
    return false;
}
