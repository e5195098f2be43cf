#include "ops/conv/winograd_tiles.h"

#include "ops/conv/blanks.h"

static size_t taps_in_phase(WindowAxis axis)
{
    return divide_up(axis.size, axis.stride);
}

static bool has_taps(WindowAxis axis)
{
    return taps_in_phase(axis) > 1 && taps_in_phase(axis) < WINOGRAD_POINTS;
}

bool tiling_fits(ConvShape shape)
{
    if (shape.dilation[0] != 1 || shape.dilation[1] != 1 || !has_taps(shape.across))
        return false;
    return has_taps(shape.down) || (shape.down.size == 1 && shape.down.stride == 1);
}

/* Going back, the places begin with the first that holds a pixel of the image. */
static TileAxis cut_axis(WindowAxis axis, bool backward, PhasedAxis *in, PhasedAxis *out)
{
    size_t taps = taps_in_phase(axis), window = taps == 1 ? 1 : WINOGRAD_POINTS;
    size_t step = window + 1 - taps;
    PhasedAxis image = {.pixels = axis.in, .phases = axis.stride, .before = axis.before};
    PhasedAxis grid = {.pixels = axis.out, .phases = 1};
    if (backward) {
        grid.before = taps - 1 - axis.before / axis.stride;
        image.before %= axis.stride;
    }
    *in = backward ? grid : image;
    *out = backward ? image : grid;
    size_t places = divide_up(out->before + out->pixels, out->phases);
    return (TileAxis){
        .taps = taps, .step = step, .window = window, .tiles = divide_up(places, step)};
}

static size_t phased_depth(const TiledSide *side)
{
    return side->down.phases * side->across.phases * side->depth;
}

Tiling tiling_of(ConvShape shape, bool backward)
{
    Tiling tiling = {.shape = shape,
                     .backward = backward,
                     .in = {.depth = backward ? shape.filters : shape.channels},
                     .out = {.depth = backward ? shape.channels : shape.filters}};
    tiling.down = cut_axis(shape.down, backward, &tiling.in.down, &tiling.out.down);
    tiling.across = cut_axis(shape.across, backward, &tiling.in.across, &tiling.out.across);
    tiling.channels = phased_depth(&tiling.in);
    tiling.filters = phased_depth(&tiling.out);
    tiling.points = tiling.down.window * tiling.across.window;
    tiling.tiles = tiling.down.tiles * tiling.across.tiles;
    return tiling;
}

const Tiling *tiling_new(Graph *graph, Tiling tiling, size_t most_tiles)
{
    size_t widest = size_max(tiling.channels, tiling.filters);
    tiling.zeros = pool_alloc(graph->pool, widest, sizeof *tiling.zeros);
    tiling.most_tiles = size_min(most_tiles, size_mul(tiling.tiles, graph->batch_size));
    return pool_copy(graph->pool, &tiling, sizeof tiling);
}

/* An odd number of cache lines, so that a tile's points fall in different sets of the cache. */
static size_t point_stride(size_t tiles, size_t stride)
{
    return (tiles * stride / PANEL | 1) * PANEL;
}

size_t tile_points_size(const Tiling *tiling, size_t channels)
{
    return tiling->points * point_stride(tiling->most_tiles, round_up(channels, PANEL));
}

TilePoints tile_points_at(const Tiling *tiling, float *data, Span tiles, Span channels)
{
    size_t stride = round_up(channels.count, PANEL);
    return (TilePoints){.data = data,
                        .tiles = tiles,
                        .channels = channels,
                        .stride = stride,
                        .point_stride = point_stride(tiling->most_tiles, stride)};
}

TilePoints tile_points_ahead_of(const Tiling *tiling, TilePoints y, Span channels)
{
    TilePoints x = tile_points_at(tiling, y.data + y.point_stride, y.tiles, channels);
    x.data += (tiling->points - 1) * size_sub(y.point_stride, x.point_stride);
    return x;
}

/* A transform between one side's pixels and the points. */
typedef struct TilePass {
    const Tiling *tiling;
    const TiledSide *side;
    Matrix samples;
    float *outside; /* stands for a pixel past the edge */
    const float *bias;
    Matrix inputs; /* of the convolution, if blank outputs must be exact */
    void (*transform)(const WinogradTile *tile);
    WinogradTile tile;
    bool holds_inner; /* tile.pixels are those of the tile at the start of `samples` */
} TilePass;

/* One tile of one sample, at the pixels from (top, left). One before the edge has wrapped round,
 * and so is past the other. */
typedef struct TilePlace {
    size_t sample, top, left;
} TilePlace;

static bool lies_within(PhasedAxis axis, size_t first, size_t places)
{
    return first < axis.pixels && first + (places - 1) * axis.phases < axis.pixels;
}

/* Lists the pixels from (top, left) of one sample. */
static void list_pixels(TilePass *pass, float *sample, size_t top, size_t left)
{
    const TiledSide side = *pass->side;
    const size_t height = pass->tile.height, width = pass->tile.width;
    float *const outside = pass->outside;
    for (size_t i = 0, row = top; i < height; i++, row += side.down.phases) {
        size_t end = row < side.down.pixels ? side.across.pixels : 0;
        size_t at = (row * side.across.pixels + left) * side.depth;
        for (size_t j = 0, column = left; j < width; j++, column += side.across.phases) {
            pass->tile.pixels[i][j] = column < end ? sample + at : outside;
            at += side.across.phases * side.depth;
        }
    }
}

/* Points the tile at its pixels, from `channel` on. With few channels, listing them takes nearly as
 * long as the transform, so tiles that meet no edge shift one list. */
static void find_pixels(TilePass *pass, TilePlace place, size_t channel)
{
    const TiledSide *side = pass->side;
    WinogradTile *tile = &pass->tile;
    size_t start = place.sample * pass->samples.stride + channel;
    bool inner = lies_within(side->down, place.top, tile->height) &&
                 lies_within(side->across, place.left, tile->width);
    if (!inner)
        list_pixels(pass, pass->samples.data + start, place.top, place.left);
    else if (!pass->holds_inner)
        list_pixels(pass, pass->samples.data, 0, 0);
    pass->holds_inner = inner;
    tile->shift = inner ? start + (place.top * side->across.pixels + place.left) * side->depth : 0;
}

/* Makes each of the tile's outputs that reads only zeros exactly its bias. */
static void settle_blanks(const TilePass *pass, const float *input, size_t top, size_t left)
{
    const Tiling *tiling = pass->tiling;
    const WinogradTile *tile = &pass->tile;
    for (size_t i = 0; i < tile->height; i++) {
        for (size_t j = 0; j < tile->width; j++) {
            size_t row = top + i * tiling->out.down.phases;
            size_t column = left + j * tiling->out.across.phases;
            if (!tile->pixels[i][j] ||
                !conv_is_blank_at(&tiling->shape, tiling->backward, input, row, column))
                continue;
            float *pixel = tile->pixels[i][j] + tile->shift;
            const float *addend = tile->accumulate ? pixel + tile->addend_offset : NULL;
            for (size_t c = 0; c < tile->channels; c++)
                pixel[c] = rectify(tile->relu,
                                   (tile->bias ? tile->bias[c] : 0) + (addend ? addend[c] : 0));
        }
    }
}

/* So many floats of each pixel, from `channel` on. They may run on into the next pixels. */
static void transform_at(TilePass *pass, TilePlace place, float *points, Span channels)
{
    find_pixels(pass, place, channels.first);
    pass->tile.points = points;
    pass->tile.channels = channels.count;
    pass->transform(&pass->tile);
    if (pass->inputs.data)
        settle_blanks(pass, matrix_row(pass->inputs, place.sample), place.top, place.left);
}

/* The phases along a row are adjacent pixels, so they fill the vectors better as one run. That
 * fails only where the image's edge cuts between them. */
static bool edge_parts_phases(const TilePass *pass, size_t left)
{
    const PhasedAxis axis = pass->side->across;
    for (size_t j = 0; j < pass->tile.width; j++, left += axis.phases)
        if ((left < axis.pixels) != (left + axis.phases - 1 < axis.pixels))
            return true;
    return false;
}

/* The channels of `points` begin at `channel` of a phase. They end within it, or else are all the
 * phases of a row. */
static void transform_phases(TilePass *pass, TilePoints points, size_t phase, size_t channel)
{
    const Tiling *tiling = pass->tiling;
    const PhasedAxis rows = pass->side->down, columns = pass->side->across;
    const size_t depth = pass->side->depth, count = points.channels.count;
    const size_t top = phase / columns.phases - rows.before;
    const size_t left = phase % columns.phases - columns.before;
    size_t sample = points.tiles.first / tiling->tiles, index = points.tiles.first % tiling->tiles;
    size_t down = index / tiling->across.tiles, across = index % tiling->across.tiles;
    pass->tile.point_stride = points.point_stride;
    pass->tile.bias = pass->bias ? pass->bias + channel : NULL;
    for (size_t t = 0; t < points.tiles.count; t++) {
        TilePlace place = {.sample = sample,
                           .top = top + down * tiling->down.step * rows.phases,
                           .left = left + across * tiling->across.step * columns.phases};
        size_t run = count > depth && edge_parts_phases(pass, place.left) ? depth : count;
        for (size_t c = 0; c < count; c += run, place.left++)
            transform_at(pass, place, points.data + t * points.stride + c, (Span){channel, run});

        if (++across < tiling->across.tiles)
            continue;
        across = 0;
        if (++down < tiling->down.tiles)
            continue;
        down = 0;
        sample++;
    }
}

static void transform_tiles(TilePass *pass, TilePoints points)
{
    const size_t depth = pass->side->depth, end = span_end(points.channels);
    const size_t row = pass->side->across.phases * depth;
    const bool may_join = !pass->bias && !pass->inputs.data; /* those belong to one pixel */
    for (size_t first = points.channels.first; first < end; first = span_end(points.channels)) {
        bool joins = may_join && first % row == 0 && end - first >= row;
        points.channels = (Span){first, joins ? row : size_min(end - first, depth - first % depth)};
        transform_phases(pass, points, first / depth, first % depth);
        points.data += points.channels.count;
    }
}

void tiles_from_inputs(const Task *task, const Tiling *tiling, TilePoints to, Matrix inputs)
{
    TilePass pass = {.tiling = tiling,
                     .side = &tiling->in,
                     .samples = inputs,
                     .outside = tiling->zeros,
                     .transform = task->kernels->winograd_window,
                     .tile = {.height = tiling->down.window, .width = tiling->across.window}};
    transform_tiles(&pass, to);
}

static TilePass output_pass(const Tiling *tiling, Matrix outputs)
{
    return (TilePass){.tiling = tiling,
                      .side = &tiling->out,
                      .samples = outputs,
                      .tile = {.height = tiling->down.step, .width = tiling->across.step}};
}

void tiles_from_outputs(const Task *task, const Tiling *tiling, TilePoints to, Matrix outputs)
{
    TilePass pass = output_pass(tiling, outputs);
    pass.outside = tiling->zeros;
    pass.transform = task->kernels->winograd_evaluate;
    transform_tiles(&pass, to);
}

/* How far one of the epilogue's inputs is from the result; 0 if there is none. */
static ptrdiff_t offset_from_result(const Task *task, size_t input)
{
    const float *data = task_in(task, input).data;
    return data ? data - task_out(task, OP_OUTPUT).data : 0;
}

void tiles_to_outputs(const Task *task, const Tiling *tiling, TilePoints from)
{
    TilePass pass = output_pass(tiling, task_flat_out(task, OP_OUTPUT));
    pass.bias = task_in(task, PRODUCT_BIAS).data;
    pass.tile.relu = task->node->relu;
    pass.tile.addend_offset = offset_from_result(task, PRODUCT_ADDEND);
    pass.tile.accumulate = pass.tile.addend_offset != 0;
    pass.tile.gate_offset = offset_from_result(task, PRODUCT_GATE);
    if (tiling->exact_blanks &&
        conv_blanks_meet_kink(pass.bias, tiling->out.depth, task->node->relu))
        pass.inputs = task_flat_in(task, OP_INPUT);
    pass.transform = task->kernels->winograd_combine;
    transform_tiles(&pass, from);
}
