#include "ops/elementwise/dropout.h"
#include "layers/onnx.h"
#include "layers/options.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/shape/broadcast.h"
#include "ops/shape/reshape.h"

typedef struct DropoutOptions {
    double rate;
    List noise_shape; /* of long */
    long seed;
} DropoutOptions;

static const Field fields[] = {
    {FIELD(DropoutOptions, rate, NUMBER), .range = FROM_UP_TO(0, 1), .help = "the share to drop"},
    {FIELD(DropoutOptions, noise_shape, LIST), .fallback = "null",
     .item = &(const Field){.kind = FIELD_INT, .fallback = "null", .range = AT_LEAST(1)},
     .help = "the mask's shape, batch first: 1 shares it along an axis, as in [null, 1, 1, null]"},
    SEED_FIELD(DropoutOptions),
    {0},
};

static Shape mask_shape(const Layer *layer)
{
    const List *noise = &((const DropoutOptions *)layer->spec.options)->noise_shape;
    Shape shape = layer->shape;
    for (size_t i = 1; i < noise->count; i++)
        if (LIST_AT(*noise, long, i) == 1)
            shape.dims[i - 1] = 1;
    return shape;
}

static bool noise_shape_fits(List noise, Shape shape)
{
    if (noise.count != 1 + shape.rank || LIST_AT(noise, long, 0) != FIELD_NO_INT)
        return false;
    for (size_t axis = 0; axis < shape.rank; axis++) {
        long extent = LIST_AT(noise, long, 1 + axis);
        if (extent != FIELD_NO_INT && extent != 1 && (size_t)extent != shape.dims[axis])
            return false;
    }
    return true;
}

static bool build(Layer *layer, Error *error)
{
    const DropoutOptions *options = layer->spec.options;
    if (options->noise_shape.count && !noise_shape_fits(options->noise_shape, layer->shape))
        return fail_layer(error, layer, "noise_shape",
                          "noise_shape must be null for the batch, then null or 1 for each "
                          "axis of %s",
                          format_shape(layer->shape).text);
    layer->affine = true;
    layer->varies = options->rate > 0;
    return true;
}

/* One draw serves along each axis that has length 1 in `draws`. */
static Value *drop(Graph *graph, const Layer *layer, const LayerCall *call, Shape draws)
{
    const DropoutOptions *options = layer->spec.options;
    if (!graph->training || !layer->varies)
        return emit_reshape(graph, call->inputs[0], layer->shape);
    Dropout dropout = {.rate = options->rate, .rng = layer_rng(call->name, options->seed)};
    if (shape_equal(draws, layer->shape))
        return emit_dropout(graph, dropout, call->inputs[0]);
    Value *mask = emit_dropout_mask(graph, dropout, draws);
    return emit_multiply(graph, call->inputs[0], emit_broadcast(graph, mask, layer->shape));
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    return drop(graph, layer, call, mask_shape(layer));
}

const LayerType layer_dropout = {
    .component = {.name = "Dropout",
                  .help =
                      "In training, zeroes a random share of the elements and scales up the rest.",
                  .options = {.size = sizeof(DropoutOptions), .fields = fields}},
    .prefix = "dropout",
    .keeps_mask = true,
    .keeps_range = true,
    .build = build,
    .lower = lower,
    .onnx = onnx_identity,
};

/* The spatial kinds draw once for each channel of a sample. */

static const Field spatial_fields[] = {
    {FIELD(DropoutOptions, rate, NUMBER), .range = FROM_UP_TO(0, 1),
     .help = "the share of the channels to drop"},
    SEED_FIELD(DropoutOptions),
    {0},
};

static bool build_spatial(Layer *layer, size_t rank, const char *axes, Error *error)
{
    if (layer->shape.rank != rank)
        return fail_layer(error, layer, NULL, "%s takes %s, but '%s' is %s; use Dropout",
                          layer_type_name(layer), axes, layer->inputs[0]->name,
                          format_shape(layer->shape).text);
    return build(layer, error);
}

static bool build_spatial1d(Layer *layer, Error *error)
{
    return build_spatial(layer, 2, "[steps, channels]", error);
}

static bool build_spatial2d(Layer *layer, Error *error)
{
    return build_spatial(layer, 3, "[height, width, channels]", error);
}

static Value *lower_spatial(Graph *graph, const Layer *layer, LayerCall *call)
{
    return drop(graph, layer, call, SHAPE(shape_last(layer->shape)));
}

const LayerType layer_spatial_dropout1d = {
    .component = {.name = "SpatialDropout1D",
                  .help = "Dropout of whole channels of a sequence.",
                  .options = {.size = sizeof(DropoutOptions), .fields = spatial_fields}},
    .prefix = "spatial_dropout1d",
    .keeps_mask = true,
    .keeps_range = true,
    .build = build_spatial1d,
    .lower = lower_spatial,
    .onnx = onnx_identity,
};

const LayerType layer_spatial_dropout2d = {
    .component = {.name = "SpatialDropout2D",
                  .help = "Dropout of whole channels of an image.",
                  .options = {.size = sizeof(DropoutOptions), .fields = spatial_fields}},
    .prefix = "spatial_dropout2d",
    .keeps_mask = true,
    .keeps_range = true,
    .build = build_spatial2d,
    .lower = lower_spatial,
    .onnx = onnx_identity,
};
