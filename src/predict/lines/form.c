#include "predict/lines/form.h"

#include <stdlib.h>

#include "data/sources/feed_image.h"
#include "features/columns.h"
#include "formats/text/encoding.h"

enum { MAX_QUOTED = 80 }; /* bytes of a cell in a message */

static const Port *port_of(const SampleForm *form, size_t input)
{
    return &form->network->objective.ports[input];
}

/* Null for a checkpoint that is older than such records. */
static const PortDecoding *entry_of(const SampleForm *form, size_t input)
{
    return decoding_find(form->network->decoding, port_of(form, input));
}

static void describe_dialect(SampleForm *form, const PortDecoding *entry)
{
    const SourceSpec *options = entry ? &entry->options : &(SourceSpec){0};
    form->trained_width = entry ? entry->traits.width : 0;
    form->dialect = (CsvDialect){
        .delimiter = *(options->delimiter ? options->delimiter : ","),
        .decimal = {.symbol = *(options->decimal ? options->decimal : "."),
                    .is_certain = entry && entry->traits.grouped},
    };
}

/* The encoder calls a column that had no name by its index. */
static void describe_table(MemoryPool *pool, SampleForm *form)
{
    const RowEncoder *encoder = form->encoder;
    form->cell_count = encoder->column_count;
    if (encoder->has_names) {
        form->names = encoder->columns;
        return;
    }
    size_t *positions = pool_alloc(pool, form->cell_count, sizeof *positions);
    for (size_t i = 0; i < form->cell_count; i++) {
        char *end;
        positions[i] = strtoul(encoder->columns[i], &end, 10);
        if (*end) /* the inputs came from several tables */
            return;
    }
    form->positions = positions;
}

static void describe_lone_input(MemoryPool *pool, SampleForm *form, const PortDecoding *entry)
{
    form->takes_image = entry && entry->traits.images;
    form->cell_count = form->takes_image ? 1 : shape_size(port_of(form, 0)->shape);
    if (!entry || !entry->options.columns.count)
        return;
    const List *columns = &entry->options.columns;
    ColumnList chosen;
    Error ignored; /* then only the model's order is known */
    if (entry->options.header && !columns_are_positions(columns))
        form->names = columns->count == form->cell_count ? columns->items : NULL;
    else if (columns_choose(pool, columns, NULL, form->trained_width, &chosen, &ignored))
        form->positions = chosen.count == form->cell_count ? chosen.indices : NULL;
}

SampleForm sample_form(MemoryPool *pool, const Network *network)
{
    Error ignored; /* the inputs are then tensors */
    SampleForm form = {.network = network, .encoder = row_encoder_new(pool, network, &ignored)};
    form.takes_json = form.encoder || !decoding_has_features(network->decoding);
    describe_dialect(&form, entry_of(&form, 0));
    if (form.encoder)
        describe_table(pool, &form);
    else if (form.takes_json && network->model.input_count == 1)
        describe_lone_input(pool, &form, entry_of(&form, 0));
    return form;
}

const Bytes *cells_gather(MemoryPool *pool, const Bytes *cells, const size_t *positions,
                          size_t count)
{
    Bytes *gathered = pool_alloc(pool, count, sizeof *gathered);
    for (size_t i = 0; i < count; i++)
        gathered[i] = cells[positions[i]];
    return gathered;
}

static bool positions_are_within(const SampleForm *form, size_t width)
{
    for (size_t i = 0; form->positions && i < form->cell_count; i++)
        if (form->positions[i] >= width)
            return false;
    return form->positions != NULL;
}

const size_t *form_place_cells(MemoryPool *pool, const SampleForm *form, size_t width, Error *error)
{
    bool is_like_training =
        width == form->trained_width || (width != form->cell_count && width < form->trained_width);
    if (is_like_training && positions_are_within(form, width))
        return form->positions;
    if (width == form->cell_count) {
        size_t *positions = pool_alloc(pool, width, sizeof *positions);
        for (size_t i = 0; i < width; i++)
            positions[i] = i;
        return positions;
    }
    error_set(error, STATUS_DATA, "it has %zu value%s, but the model takes %zu", width,
              width == 1 ? "" : "s", form->cell_count);
    if (form->positions && form->trained_width > form->cell_count)
        error_append(error, ", or all %zu of a training row", form->trained_width);
    return NULL;
}

Shape form_stored_shape(const SampleForm *form, size_t input)
{
    const PortDecoding *entry = entry_of(form, input);
    Shape shape = port_of(form, input)->shape;
    return entry && entry->options.transpose && shape.rank >= 2 ? shape_transposed(shape) : shape;
}

/* The session changes the units and checks the values, so the feed only decodes and transposes. */
static const float *convert(MemoryPool *pool, const SampleForm *form, size_t input,
                            FeedContent content, Bytes stored, Error *error)
{
    const PortDecoding *entry = entry_of(form, input);
    const Port *port = port_of(form, input);
    PortFeed feed = {
        .port = {.name = port->name, .shape = port->shape},
        .options = entry ? entry->options : (SourceSpec){0},
        .content = content,
        .dtype = DTYPE_F32,
    };
    feed.options.scale = feed.options.offset = NAN;
    feed.options.label_offset = 0;
    /* An image is upright, however the training arrays lay. */
    feed.options.transpose &=
        port->shape.rank >= 2 && (content == CONTENT_NUMBERS || (entry && entry->traits.images));
    float *tensor = pool_alloc(pool, shape_size(port->shape), sizeof *tensor);
    RawValue value = {.bytes = stored, .element = ELEMENT_F32};
    return feed_convert(&feed, value, 0, pool, tensor, error) ? tensor : NULL;
}

const float *form_read_numbers(MemoryPool *pool, const SampleForm *form, size_t input,
                               const float *numbers, Error *error)
{
    Bytes stored = {numbers, shape_size(port_of(form, input)->shape) * sizeof *numbers};
    return convert(pool, form, input, CONTENT_NUMBERS, stored, error);
}

const float *form_read_image(MemoryPool *pool, const SampleForm *form, size_t input,
                             const char *path, Error *error)
{
    if (path_is_descriptor(path)) { /* to read it would swallow the lines to come */
        error_set(error, STATUS_DATA, "%s is not a regular file", path);
        return NULL;
    }
    Bytes stored = bytes_of_text(path_join(pool, ".", path));
    return convert(pool, form, input, CONTENT_IMAGE_PATH, stored, error);
}

static const float *parse_numbers(MemoryPool *pool, const SampleForm *form, const Bytes *cells,
                                  DecimalMark decimal, Error *error)
{
    float *numbers = pool_alloc(pool, form->cell_count, sizeof *numbers);
    for (size_t i = 0; i < form->cell_count; i++) {
        CsvCells plain = csv_cells(&(CsvDialect){.delimiter = '\n'}, cells[i]);
        if (!decimal.is_doubtful && csv_plain_cells(&plain, decimal.symbol, &numbers[i], 1) &&
            !plain.at)
            continue;
        CellNumber number = cell_parse_number(cells[i], decimal);
        numbers[i] = (float)number.value;
        if (isfinite(numbers[i]))
            continue;
        Bytes quoted = {cells[i].data, size_min(cells[i].size, MAX_QUOTED)};
        error_set(error, STATUS_DATA, "value %zu: '%s' %s", i + 1, encoding_to_utf8(pool, quoted),
                  number.spelling == SPELLS_AMBIGUOUS ? CELL_AMBIGUITY "; " CELL_SET_DECIMAL
                                                      : "is not a finite number");
        return NULL;
    }
    return form_read_numbers(pool, form, 0, numbers, error);
}

bool form_read_cells(MemoryPool *pool, const SampleForm *form, const Bytes *cells,
                     DecimalMark decimal, LineSample *sample, Error *error)
{
    if (form->encoder) {
        *sample = (LineSample){.cells = cells, .decimal = decimal};
        return true;
    }
    *sample = (LineSample){.tensors = POOL_NEW(pool, const float *)};
    if (form->takes_image) {
        const char *path = pool_printf(pool, "%.*s", (int)cells->size, (const char *)cells->data);
        sample->tensors[0] = form_read_image(pool, form, 0, path, error);
    } else {
        sample->tensors[0] = parse_numbers(pool, form, cells, decimal, error);
    }
    return sample->tensors[0] != NULL;
}

bool form_accepts(const SampleForm *form, const Bytes *cells, DecimalMark decimal)
{
    MemoryPool pool = {0};
    LineSample sample;
    Error ignored;
    bool accepts = form_read_cells(&pool, form, cells, decimal, &sample, &ignored);
    for (size_t i = 0; accepts && form->encoder && i < form->network->model.input_count; i++) {
        size_t size = shape_size(port_of(form, i)->shape);
        EncodedSample encoded = {.values = pool_alloc(&pool, size, sizeof(float))};
        accepts = row_encoder_encode(form->encoder, i, cells, &decimal, &encoded, &ignored);
    }
    pool_free(&pool);
    return accepts;
}
