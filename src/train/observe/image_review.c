#include "train/observe/image_review.h"

#include "report/pictures/gallery.h"

/* Which images a strip shows, and where its inputs are in a batch. */
typedef struct StripLayout {
    Shape images[STRIP_MAX_TILES];
    size_t columns[STRIP_MAX_TILES];
    size_t count;
} StripLayout;

struct ImageReview {
    MemoryPool *pool;
    ImageForm form;
    StripLayout layout;
    float *images[STRIP_MAX_TILES]; /* of the latest sample, whole */
    PixelTally tally;
    Strips *first, *worst;
};

/* A flat input is shown only if it has the output's pixels, so that a code is not taken for one. */
static Shape input_image(const Network *network, size_t input, Shape output)
{
    const Port *port = &network->objective.ports[input];
    const PortDecoding *entry = decoding_find(network->decoding, port);
    if (port->kind != PORT_VALUES || (entry && entry->options.features.count))
        return (Shape){0};
    size_t size = shape_size(port->shape), pixels = output.dims[0] * output.dims[1];
    if (port->shape.rank == 1)
        return size % pixels ? (Shape){0} : shape_with_last(output, size / pixels);
    if (port->shape.rank == 2 && (size == pixels || (entry && entry->traits.images)))
        return SHAPE(port->shape.dims[0], port->shape.dims[1], 1);
    Shape shown = gallery_shown_shape(port->shape);
    return shown.rank == 3 ? shown : (Shape){0};
}

static StripLayout lay_out(const Network *network, Shape image)
{
    StripLayout layout = {
        .images = {[TILE_TARGET] = image, [TILE_PREDICTION] = image},
        .count = TILE_INPUTS,
    };
    for (size_t i = 0; i < network->model.input_count && layout.count < STRIP_MAX_TILES; i++) {
        layout.images[layout.count] = input_image(network, i, image);
        layout.columns[layout.count] = i;
        layout.count += layout.images[layout.count].rank != 0;
    }
    return layout;
}

static void begin_strips(const ImageReview *review, Strips *strips)
{
    bool has_classes = review->form.kind == PIXEL_CLASSES;
    *strips = (Strips){
        .tile_count = review->layout.count,
        .has_classes = has_classes,
        .has_probabilities = review->form.kind == PIXEL_PROBABILITIES,
        .error_name = has_classes ? "error_rate" : "rmse",
    };
    for (size_t i = 0; i < strips->tile_count; i++)
        strips->shapes[i] = strip_tile_shape(review->layout.images[i]);
}

ImageReview *image_review_new(MemoryPool *pool, const OutputReader *reader, Strips *first,
                              Strips *worst)
{
    ImageForm form = output_image_form(reader->network, reader->output);
    if (!image_form_applies(&form))
        return NULL;
    ImageReview *review = POOL_NEW(pool, ImageReview);
    *review = (ImageReview){
        .pool = pool,
        .form = form,
        .layout = lay_out(reader->network, form.shape),
        .tally = pixel_tally_new(pool, form.classes, form.kind == PIXEL_PROBABILITIES),
        .first = first,
        .worst = worst,
    };
    for (size_t i = 0; i < review->layout.count; i++)
        review->images[i] = pool_alloc(pool, shape_size(review->layout.images[i]), sizeof(float));
    begin_strips(review, first);
    if (worst)
        begin_strips(review, worst);
    return review;
}

static void read_target(const ImageForm *form, const float *target, float *pixels)
{
    if (form->target->kind == PORT_ONE_HOT)
        image_form_read(form, target, pixels);
    else
        memcpy(pixels, target, shape_size(form->shape) * sizeof *pixels);
}

static void to_file_units(float *values, size_t count, Units units)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)((values[i] - units.offset) / units.scale);
}

static void read_input(const ImageReview *review, const Network *network, size_t tile,
                       PassedSample sample)
{
    size_t column = review->layout.columns[tile], size = shape_size(review->layout.images[tile]);
    for (size_t i = 0; i < size; i++)
        review->images[tile][i] = batch_element(sample.batch, column, sample.index, i);
    to_file_units(review->images[tile], size,
                  units_of_port(network->decoding, &network->objective.ports[column]));
}

/* Puts the latest sample at `rank`, in the memory of the strip that drops out if one does. */
static void insert(const ImageReview *review, const Network *network, Strips *strips, size_t rank,
                   PassedSample sample, double error)
{
    if (rank == STRIPS_MAX)
        return;
    strips->count = size_min(strips->count + 1, STRIPS_MAX);
    Strip strip = strips->items[strips->count - 1];
    memmove(&strips->items[rank + 1], &strips->items[rank],
            (strips->count - 1 - rank) * sizeof strip);
    strip.sample = sample.id;
    strip.error = error;
    for (size_t i = 0; i < strips->tile_count; i++) {
        if (!strip.tiles[i])
            strip.tiles[i] = pool_alloc(review->pool, shape_size(strips->shapes[i]), sizeof(float));
        if (i >= TILE_INPUTS)
            read_input(review, network, i, sample);
        strip_tile_fill(strip.tiles[i], review->layout.images[i], review->images[i]);
    }
    strips->items[rank] = strip;
}

void image_review_add(void *context, const OutputReader *reader, PassedSample sample)
{
    ImageReview *review = context;
    float *actual = review->images[TILE_TARGET], *predicted = review->images[TILE_PREDICTION];
    size_t size = shape_size(review->form.shape);
    read_target(&review->form, value_sample(reader->program->targets[reader->output], sample.index),
                actual);
    image_form_read(&review->form, value_sample(reader->program->fetched[0], sample.index),
                    predicted);
    if (review->form.kind == PIXEL_VALUES) {
        to_file_units(actual, size, reader->units);
        to_file_units(predicted, size, reader->units);
    }
    double error = pixel_tally_add(&review->tally, actual, predicted, size);
    insert(review, reader->network, review->first, review->first->count, sample, error);
    Strips *worst = review->worst;
    if (!worst)
        return;
    size_t rank = worst->count;
    while (rank && error > worst->items[rank - 1].error)
        rank--;
    insert(review, reader->network, worst, rank, sample, error);
}

const PixelTally *image_review_tally(const ImageReview *review)
{
    return &review->tally;
}

static void name_strips(MemoryPool *pool, Strips *strips, const Dataset *data)
{
    uint32_t ids[STRIPS_MAX] = {0};
    for (size_t i = 0; i < strips->count; i++)
        ids[i] = (uint32_t)strips->items[i].sample;
    const char **files = dataset_sample_files(pool, data, ids, strips->count);
    for (size_t i = 0; i < strips->count; i++) {
        strips->items[i].sample = dataset_source_row(data, ids[i]);
        strips->items[i].file = files ? files[i] : NULL;
    }
}

void image_review_name(ImageReview *review, const Dataset *data)
{
    name_strips(review->pool, review->first, data);
    if (review->worst)
        name_strips(review->pool, review->worst, data);
}

size_t image_review_bytes(const Network *network, size_t output)
{
    /* A tile is drawn on a page, which is then encoded. */
    enum { DRAWN_BYTES = 2 * STRIPS_MAX * STRIP_MAX_SIDE * STRIP_MAX_SIDE * (int)sizeof(Color) };
    ImageForm form = output_image_form(network, output);
    if (!image_form_applies(&form))
        return 0;
    StripLayout layout = lay_out(network, form.shape);
    size_t bytes = 0;
    for (size_t i = 0; i < layout.count; i++) {
        size_t kept = shape_size(strip_tile_shape(layout.images[i])) * 2 * STRIPS_MAX;
        size_t floats = size_add(shape_size(layout.images[i]), kept);
        bytes = size_add(bytes, size_add(size_mul(floats, sizeof(float)), DRAWN_BYTES));
    }
    return bytes;
}
