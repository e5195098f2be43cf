#include "runtime/row_encoder.h"

#include "base/text/name_table.h"
#include "base/text/unicode.h"
#include "features/columns.h"
#include "features/units.h"
#include "formats/text/encoding.h"

enum {
    MAX_QUOTED = 80, /* bytes of a cell or a name in a message */
    MAX_SAMPLE_CELLS = 1 << 24,
    /* Enough to copy a short cell, and to normalize its Unicode in code points of 4 bytes. */
    SCRATCH_BYTES = 16 * ROW_ENCODER_SHORT_CELL,
};

typedef struct InputEncoder {
    const Port *port;
    const PortDecoding *entry;
    FeatureReader reader;     /* its decimal mark also serves an input without features */
    const char *const *names; /* of its columns: one for each feature, or else for each number */
    size_t *columns;          /* where those are among the RowEncoder's */
    size_t count;
} InputEncoder;

static bool name_by_position(MemoryPool *pool, InputEncoder *input, Error *error)
{
    const PortDecoding *entry = input->entry;
    size_t width =
        entry->traits.width ? entry->traits.width : COLUMNS_MAX; /* older records lack it */
    ColumnList chosen;
    if (!columns_choose(pool, &entry->options.columns, NULL, width, &chosen, error))
        return false;
    const char **names = pool_alloc(pool, chosen.count, sizeof *names);
    for (size_t i = 0; i < chosen.count; i++)
        names[i] = pool_printf(pool, "%zu", chosen.indices[i]);
    input->names = names;
    input->count = chosen.count;
    return true;
}

static bool name_columns(MemoryPool *pool, InputEncoder *input, Error *error)
{
    const PortDecoding *entry = input->entry;
    bool is_table = entry && text_equal(entry->format, FORMAT_CSV) && !entry->traits.images;
    if (is_table && columns_are_positions(&entry->options.columns))
        return name_by_position(pool, input, error);
    if (is_table) {
        input->names = entry->options.columns.items;
        input->count = entry->options.columns.count;
    } else if (entry && entry->features && !entry->options.window.length) { /* texts in files */
        input->names = entry->options.features.keys;
        input->count = entry->options.features.count;
    } else {
        return fail(error, STATUS_USAGE, "input '%s' was not trained on the cells of a table",
                    input->port->name);
    }
    return true;
}

/* What is checked here is all that encoding relies on. */
static bool check_fit(const InputEncoder *input, Error *error)
{
    const SourceSpec *options = &input->entry->options;
    const FeatureSet *features = input->entry->features;
    const WindowSpec *window = &options->window;
    const char *name = input->port->name;
    if (options->transpose && (window->length || input->port->shape.rank < 2))
        return fail(error, STATUS_USAGE, "input '%s' was transposed in a way that cells cannot be",
                    name);
    bool has_window = window->length > 0 && window->sampling_rate > 0 && window->offset >= 0;
    bool has_features = features && features->count == input->count && !options->transpose;
    size_t width = features ? features->width : input->count;
    if ((window->length && !has_window) || (options->features.count && !has_features) ||
        size_mul(width, window_steps(window)) != shape_size(input->port->shape))
        return fail(error, STATUS_DATA,
                    "the columns that are recorded for input '%s' do not fit it", name);
    return true;
}

/* As the spec had it; empty if it does not say. */
static const char *training_path(const Network *network, const Port *port)
{
    const Tree *source = tree_get(network_spec_sources(network->written), port->name);
    const Tree *path = tree_get(source, "path");
    return path && path->kind == TREE_SCALAR ? path->text : "";
}

static bool tables_share_a_name(const Network *network, const RowEncoder *encoder)
{
    MemoryPool pool = {0};
    NameTable first_readers = {0};
    bool is_shared = false;
    for (size_t i = 0; i < network->model.input_count; i++) {
        const InputEncoder *input = &encoder->inputs[i];
        const char *path = training_path(network, input->port);
        for (size_t c = 0; c < input->count; c++) {
            size_t first = name_table_add(&pool, &first_readers, input->names[c], i);
            is_shared |= !text_equal(path, training_path(network, encoder->inputs[first].port));
        }
    }
    pool_free(&pool);
    return is_shared;
}

static void join_columns(MemoryPool *pool, const Network *network, RowEncoder *encoder)
{
    size_t input_count = network->model.input_count;
    bool qualifies = input_count > 1 && tables_share_a_name(network, encoder);
    MemoryPool scratch = {0};
    NameTable known = {0};
    for (InputEncoder *input = encoder->inputs; input < encoder->inputs + input_count; input++) {
        input->columns = pool_alloc(pool, input->count, sizeof *input->columns);
        for (size_t c = 0; c < input->count; c++) {
            const char *name = input->names[c];
            if (qualifies)
                name = pool_printf(pool, "%s.%s", input->port->name, name);
            input->columns[c] = name_table_add(&scratch, &known, name, encoder->column_count);
            if (input->columns[c] == encoder->column_count)
                POOL_PUSH(pool, encoder->columns, encoder->column_count, name);
        }
    }
    pool_free(&scratch);
}

const RowEncoder *row_encoder_new(MemoryPool *pool, const Network *network, Error *error)
{
    RowEncoder *encoder = POOL_NEW(pool, RowEncoder);
    encoder->inputs = pool_alloc(pool, network->model.input_count, sizeof *encoder->inputs);
    encoder->has_names = encoder->is_one_text = true;
    for (size_t i = 0; i < network->model.input_count; i++) {
        InputEncoder *input = &encoder->inputs[i];
        input->port = &network->objective.ports[i];
        input->entry = decoding_find(network->decoding, input->port);
        if (!name_columns(pool, input, error) || !check_fit(input, error))
            return NULL;
        const SourceSpec *options = &input->entry->options;
        input->reader = feature_reader(options, input->entry->traits.grouped);
        encoder->rows = size_max(encoder->rows, window_last_row(&options->window) + 1);
        encoder->has_names &= !columns_are_positions(&options->columns);
        encoder->is_one_text &= features_are_one_text(&options->features);
    }
    join_columns(pool, network, encoder);
    size_t cells = size_mul(encoder->rows, encoder->column_count);
    encoder->is_one_text &= cells == 1;
    if (cells <= MAX_SAMPLE_CELLS)
        return encoder;
    error_set(error, STATUS_USAGE, "a sample spans %s cells, which is too many to be given at once",
              format_count(cells).text);
    return NULL;
}

const size_t *row_encoder_columns_of(const RowEncoder *encoder, size_t input)
{
    return encoder->inputs[input].columns;
}

bool row_encoder_find(const RowEncoder *encoder, const char *const *names, size_t count,
                      size_t *positions, Error *error)
{
    return columns_find(encoder->columns, encoder->column_count, names, count, positions, error);
}

/* An input of one index may have been given names, which training numbered as it does classes. */
static bool read_name(const InputEncoder *input, Label label, MemoryPool *scratch, float *out,
                      Error *error)
{
    const ClassSet *classes = &input->entry->classes;
    size_t index = class_set_find(classes, scratch, class_set_respell(classes, scratch, label));
    *out = (float)index;
    return index != NAME_ABSENT || fail(error, STATUS_DATA, "is no name that training saw");
}

static bool read_plain(const InputEncoder *input, Bytes cell, DecimalMark decimal,
                       MemoryPool *scratch, float *out, Error *error)
{
    CellNumber number = cell_parse_number(cell, decimal);
    if (input->entry->classes.count) {
        Label label = {.text = encoding_to_utf8(scratch, cell), .number = number.value};
        return read_name(input, label, scratch, out, error);
    }
    *out = (float)number.value;
    if (isfinite(*out))
        return true;
    if (number.spelling == SPELLS_NUMBER)
        return fail(error, STATUS_DATA, "is too large for float32");
    if (number.spelling == SPELLS_AMBIGUOUS && decimal.is_doubtful)
        return fail(error, STATUS_DATA, CELL_AMBIGUITY "; " CELL_SET_DECIMAL);
    if (number.spelling == SPELLS_AMBIGUOUS)
        return fail(error, STATUS_DATA,
                    CELL_AMBIGUITY "; write it as training's numbers were, with '%c' and no "
                                   "separator",
                    decimal.symbol);
    if (cell_is_missing(cell))
        return fail(error, STATUS_DATA,
                    "is a missing value, and the model has no place for one; fill it in");
    return fail(error, STATUS_DATA, "is not a finite number");
}

/* Where the index'th number of a sample goes, once its first two axes have been swapped. */
static size_t transposed_place(Shape shape, size_t index)
{
    size_t rows = shape.dims[0], columns = shape.dims[1];
    size_t depth = shape_size(shape) / (rows * columns), pixel = index / depth;
    return (pixel % rows * columns + pixel / rows) * depth + index % depth;
}

static bool encode_plain(const InputEncoder *input, size_t index, Bytes cell, DecimalMark decimal,
                         MemoryPool *scratch, float *row, Error *error)
{
    const SourceSpec *options = &input->entry->options;
    float *out = &row[options->transpose ? transposed_place(input->port->shape, index) : index];
    if (!read_plain(input, cell, decimal, scratch, out, error)) {
        const char *text = encoding_to_utf8(scratch, cell);
        error_prepend(error, "column '%.*s': '%.*s' ", MAX_QUOTED, input->names[index],
                      (int)unicode_cut_bytes(text, MAX_QUOTED), text);
        return false;
    }
    if (!input->entry->classes.count)
        units_apply(options, out, 1);
    return true;
}

static bool encode_feature(const InputEncoder *input, size_t index, Bytes cell,
                           const FeatureReader *reader, MemoryPool *scratch, EncodedSample *row,
                           Error *error)
{
    const Feature *feature = &input->entry->features->items[index];
    if (feature->text) {
        if (!unicode_is_valid(cell.data, cell.size))
            cell = bytes_of_text(encoding_to_utf8(scratch, cell));
        vocabulary_encode(feature->text, cell, feature->first, row);
        return true;
    }
    double value;
    if (!feature_read(reader, index, cell, scratch, &value, error))
        return false;
    feature_put_value(feature, value, row);
    return true;
}

static bool encode_row(const InputEncoder *input, const Bytes *cells, const FeatureReader *reader,
                       EncodedSample *row, Error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < input->count; i++) {
        max_align_t room[SCRATCH_BYTES / sizeof(max_align_t)];
        MemoryPool scratch = pool_within(room, sizeof room);
        Bytes cell = cells[input->columns[i]];
        if (input->entry->features)
            ok = encode_feature(input, i, cell, reader, &scratch, row, error);
        else
            ok = encode_plain(input, i, cell, reader->decimal, &scratch, row->values, error);
        pool_free(&scratch);
    }
    return ok;
}

bool row_encoder_encode(const RowEncoder *encoder, size_t input, const Bytes *cells,
                        const DecimalMark *decimal, EncodedSample *sample, Error *error)
{
    const InputEncoder *own = &encoder->inputs[input];
    FeatureReader reader = own->reader;
    if (decimal)
        reader.decimal = *decimal;
    const WindowSpec *window = &own->entry->options.window;
    size_t size = shape_size(own->port->shape), steps = window_steps(window);
    memset(sample->values, 0, size * sizeof *sample->values);
    if (!window->length)
        return encode_row(own, cells, &reader, sample, error);

    for (size_t step = 0; step < steps; step++) {
        size_t row = window_row(window, step);
        EncodedSample part = {.values = sample->values + step * (size / steps)};
        if (!encode_row(own, cells + row * encoder->column_count, &reader, &part, error)) {
            error_prepend(error, "row %zu of the window (from 0): ", row);
            return false;
        }
    }
    encoded_sample_list(sample, 0, size);
    return true;
}
