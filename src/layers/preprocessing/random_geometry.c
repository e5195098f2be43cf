/* Layers that flip, shift, turn, zoom or crop each training image at random. Each only chooses an
 * AffineMap, as a function of the image's size, so the same draws can move a target of another
 * size. */
#include "layers/axes.h"
#include "layers/onnx.h"
#include "layers/options.h"

typedef enum FlipMode { FLIP_BOTH, FLIP_HORIZONTAL, FLIP_VERTICAL } FlipMode;

/* Shared by all five; what a layer does not read stays zero. */
typedef struct GeometryOptions {
    ChooseAffineMap *choose; /* set by the record's check */
    FillMode fill_mode;
    Interpolation interpolation;
    double fill_value;
    long seed;
    FlipMode mode;
    List factor, height_factor, width_factor; /* of double: f for [-f, f], or [low, high] */
    long height, width;
    List targets;
} GeometryOptions;

static const char *const fill_names[] = {[FILL_REFLECT] = "reflect",
                                         [FILL_CONSTANT] = "constant",
                                         [FILL_WRAP] = "wrap",
                                         [FILL_NEAREST] = "nearest",
                                         NULL};

#define COMMON_FIELDS                                                                   \
    SEED_FIELD(GeometryOptions),                                                        \
    {                                                                                   \
        FIELD(GeometryOptions, targets, LIST),                                          \
            .fallback = "null", .item = &(const Field){.kind = FIELD_TEXT},             \
            .help = "the outputs whose targets are images that must move with this one" \
    }

#define SAMPLING_FIELDS                                                                       \
    {FIELD(GeometryOptions, fill_mode, CHOICE), .fallback = "reflect", .choices = fill_names, \
     .help = "what lies beyond the edges"},                                                   \
        {FIELD(GeometryOptions, interpolation, CHOICE), .fallback = "bilinear",               \
         .choices = interpolation_names, .help = "how to read between pixels"},               \
    {                                                                                         \
        FIELD(GeometryOptions, fill_value, NUMBER),                                           \
            .fallback = "0", .help = "for fill_mode: constant; targets are filled with 0"     \
    }

static const Field fraction = {.kind = FIELD_NUMBER, .range = BETWEEN(-1, 1)};

static double low_end(List factor)
{
    return factor.count == 1 ? -LIST_AT(factor, double, 0) : LIST_AT(factor, double, 0);
}

static double high_end(List factor)
{
    return LIST_AT(factor, double, factor.count - 1);
}

static double draw(Random *random, List factor)
{
    return random_between(random, low_end(factor), high_end(factor));
}

static bool check_factor(const Tree *written, const char *key, List factor, Error *error)
{
    if (factor.count >= 1 && factor.count <= 2 && low_end(factor) <= high_end(factor))
        return true;
    return fail_at(error, tree_place(written, key),
                   "%s is a number f of at least 0, meaning [-f, f], or a pair [low, high]", key);
}

/* Applies a matrix, in (row, column) order, about the centre. */
static AffineMap about_centre(Shape image, double yy, double yx, double xy, double xx)
{
    double y = (double)(image.dims[0] - 1) / 2, x = (double)(image.dims[1] - 1) / 2;
    AffineMap map = affine_map_identity(image);
    map.y = (AffineCoordinate){
        .per_row = (float)yy, .per_column = (float)yx, .offset = (float)(y - yy * y - yx * x)};
    map.x = (AffineCoordinate){
        .per_row = (float)xy, .per_column = (float)xx, .offset = (float)(x - xy * y - xx * x)};
    return map;
}

static AffineMap flip(const void *given, Random *random, Shape from, Shape to)
{
    (void)to;
    FlipMode mode = ((const GeometryOptions *)given)->mode;
    bool across = random_below(random, 2), down = random_below(random, 2);
    across &= mode != FLIP_VERTICAL;
    down &= mode != FLIP_HORIZONTAL;
    return about_centre(from, down ? -1 : 1, 0, 0, across ? -1 : 1);
}

static AffineMap translate(const void *given, Random *random, Shape from, Shape to)
{
    (void)to;
    const GeometryOptions *options = given;
    AffineMap map = affine_map_identity(from);
    map.y.offset = (float)(-draw(random, options->height_factor) * (double)from.dims[0]);
    map.x.offset = (float)(-draw(random, options->width_factor) * (double)from.dims[1]);
    return map;
}

static AffineMap rotate(const void *given, Random *random, Shape from, Shape to)
{
    (void)to;
    double angle = 2 * M_PI * draw(random, ((const GeometryOptions *)given)->factor);
    return about_centre(from, cos(angle), sin(angle), -sin(angle), cos(angle));
}

static AffineMap zoom(const void *given, Random *random, Shape from, Shape to)
{
    (void)to;
    const GeometryOptions *options = given;
    double down = 1 + draw(random, options->height_factor);
    double across = options->width_factor.count ? 1 + draw(random, options->width_factor) : down;
    return about_centre(from, down, 0, 0, across);
}

/* Keras's crop at inference: the largest centred part with the proportions of `to`, resized. */
static AffineMap fit_centre(const void *given, Random *random, Shape from, Shape to)
{
    (void)given;
    (void)random;
    Resize centre = resize_centre(from, to, INTERPOLATION_BILINEAR);
    return affine_map_resize(centre.rows, centre.columns, to);
}

static AffineMap crop(const void *given, Random *random, Shape from, Shape to)
{
    if (from.dims[0] < to.dims[0] || from.dims[1] < to.dims[1])
        return fit_centre(given, random, from, to);
    AffineMap map = affine_map_identity(to);
    map.rows.first = random_below(random, from.dims[0] - to.dims[0] + 1);
    map.columns.first = random_below(random, from.dims[1] - to.dims[1] + 1);
    return map;
}

static Warp warp_of(const Layer *layer, const char *call_name)
{
    const GeometryOptions *options = layer->spec.options;
    return (Warp){.choose = options->choose,
                  .options = options,
                  .interpolation = options->interpolation,
                  .fill_mode = options->fill_mode,
                  .fill_value = options->fill_value,
                  .rng = layer_rng(call_name, options->seed)};
}

static Value *warp_image(Graph *graph, const Layer *layer, Warp warp, Value *x)
{
    if (shape_equal(layer->shape, layer->inputs[0]->shape))
        return graph->training ? emit_warp(graph, x, warp, x->shape) : x;
    if (!graph->training)
        warp.choose = fit_centre;
    return emit_warp(graph, x, warp, shape_with_last(layer->shape, shape_last(x->shape)));
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    return warp_image(graph, layer, warp_of(layer, call->name), call->inputs[0]);
}

static Value *move_target(Graph *graph, const Layer *layer, Value *target, bool labels)
{
    Warp warp = warp_of(layer, layer->name);
    warp.fill_value = 0;
    if (labels)
        warp.interpolation = INTERPOLATION_NEAREST;
    return warp_image(graph, layer, warp, target);
}

static bool build(Layer *layer, Error *error)
{
    layer->varies = layer->affine = true;
    layer->moved_targets = ((const GeometryOptions *)layer->spec.options)->targets;
    return layer_reads_images(layer, error);
}

static const Field flip_fields[] = {
    {FIELD(GeometryOptions, mode, CHOICE), .fallback = "horizontal_and_vertical",
     .choices = (const char *const[]){"horizontal_and_vertical", "horizontal", "vertical", NULL},
     .help = "horizontal swaps left and right; each direction is drawn by itself"},
    COMMON_FIELDS,
    {0},
};

static bool check_flip(void *record, const Tree *written, Error *error)
{
    (void)written;
    (void)error;
    ((GeometryOptions *)record)->choose = flip;
    return true;
}

const LayerType layer_random_flip = {
    .component = {.name = "RandomFlip",
                  .help = "In training, mirrors half the images.",
                  .options = {.size = sizeof(GeometryOptions),
                              .fields = flip_fields,
                              .check = check_flip}},
    .prefix = "random_flip",
    .build = build,
    .lower = lower,
    .onnx = onnx_identity,
    .move_target = move_target,
};

static const Field translation_fields[] = {
    {FIELD(GeometryOptions, height_factor, LIST), .item = &fraction,
     .help = "the shift down, as a share of the height: f for [-f, f], or [low, high]"},
    {FIELD(GeometryOptions, width_factor, LIST), .item = &fraction,
     .help = "the same to the right"},
    SAMPLING_FIELDS,
    COMMON_FIELDS,
    {0},
};

static bool check_translation(void *record, const Tree *written, Error *error)
{
    GeometryOptions *options = record;
    options->choose = translate;
    if (!check_factor(written, "height_factor", options->height_factor, error))
        return false;
    return check_factor(written, "width_factor", options->width_factor, error);
}

const LayerType layer_random_translation = {
    .component = {.name = "RandomTranslation",
                  .help = "In training, shifts each image at random.",
                  .options = {.size = sizeof(GeometryOptions),
                              .fields = translation_fields,
                              .check = check_translation}},
    .prefix = "random_translation",
    .build = build,
    .lower = lower,
    .onnx = onnx_identity,
    .move_target = move_target,
};

static const Field rotation_fields[] = {
    {FIELD(GeometryOptions, factor, LIST),
     .item = &(const Field){.kind = FIELD_NUMBER, .range = BETWEEN(-1e6, 1e6)},
     .help = "the angle anticlockwise, in whole turns: f for [-f, f], or [low, high]"},
    SAMPLING_FIELDS,
    COMMON_FIELDS,
    {0},
};

static bool check_rotation(void *record, const Tree *written, Error *error)
{
    GeometryOptions *options = record;
    options->choose = rotate;
    return check_factor(written, "factor", options->factor, error);
}

const LayerType layer_random_rotation = {
    .component = {.name = "RandomRotation",
                  .help = "In training, turns each image at random.",
                  .options = {.size = sizeof(GeometryOptions),
                              .fields = rotation_fields,
                              .check = check_rotation}},
    .prefix = "random_rotation",
    .build = build,
    .lower = lower,
    .onnx = onnx_identity,
    .move_target = move_target,
};

static const Field zoom_fields[] = {
    {FIELD(GeometryOptions, height_factor, LIST), .item = &fraction,
     .help = "how much more of the height to show, as a share: f for [-f, f], or [low, high]"},
    {FIELD(GeometryOptions, width_factor, LIST), .fallback = "null", .item = &fraction,
     .help = "the same for the width; by default, proportions are kept"},
    SAMPLING_FIELDS,
    COMMON_FIELDS,
    {0},
};

static bool check_zoom(void *record, const Tree *written, Error *error)
{
    GeometryOptions *options = record;
    options->choose = zoom;
    if (!check_factor(written, "height_factor", options->height_factor, error))
        return false;
    if (!options->width_factor.count)
        return true;
    return check_factor(written, "width_factor", options->width_factor, error);
}

const LayerType layer_random_zoom = {
    .component = {.name = "RandomZoom",
                  .help = "In training, zooms each image in or out at random.",
                  .options = {.size = sizeof(GeometryOptions),
                              .fields = zoom_fields,
                              .check = check_zoom}},
    .prefix = "random_zoom",
    .build = build,
    .lower = lower,
    .onnx = onnx_identity,
    .move_target = move_target,
};

static const Field crop_fields[] = {
    {FIELD(GeometryOptions, height, INT), .range = BETWEEN(1, INT32_MAX),
     .help = "of the part, in pixels"},
    {FIELD(GeometryOptions, width, INT), .range = BETWEEN(1, INT32_MAX),
     .help = "of the part, in pixels"},
    COMMON_FIELDS,
    {0},
};

static bool check_crop(void *record, const Tree *written, Error *error)
{
    (void)written;
    (void)error;
    GeometryOptions *options = record;
    options->choose = crop;
    options->interpolation = INTERPOLATION_BILINEAR;
    options->fill_mode = FILL_NEAREST;
    return true;
}

static bool build_crop(Layer *layer, Error *error)
{
    const GeometryOptions *options = layer->spec.options;
    layer->shape = SHAPE((size_t)options->height, (size_t)options->width, shape_last(layer->shape));
    return build(layer, error);
}

static OnnxValue *crop_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    Resize centre = resize_centre(layer->inputs[0]->shape, layer->shape, INTERPOLATION_BILINEAR);
    return onnx_resize_part(onnx, inputs[0], centre, layer->shape);
}

const LayerType layer_random_crop = {
    .component =
        {.name = "RandomCrop",
         .help = "In training, cuts a random part out of each image; otherwise resizes its centre "
                 "to that size.",
         .options = {.size = sizeof(GeometryOptions), .fields = crop_fields, .check = check_crop}},
    .prefix = "random_crop",
    .build = build_crop,
    .lower = lower,
    .onnx = crop_to_onnx,
    .move_target = move_target,
};
