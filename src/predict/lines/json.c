/* JSON Lines. For a model that was trained on a table, each value is spelled as that table would
 * have it, and so is encoded as a cell is. */
#include <stdlib.h>

#include "features/columns.h"
#include "formats/text/json_line.h"
#include "predict/lines/spellings.h"
#include "predict/lines/syntax.h"

typedef struct JsonLines {
    const Spellings *spellings; /* of each of the encoder's columns */
    size_t width;               /* of flat arrays, once one has fitted */
} JsonLines;

static bool begin(LineReader *reader, Error *error)
{
    if (!reader->form.takes_json)
        return fail(
            error, STATUS_USAGE,
            "a line of JSON cannot hold this model's inputs; give it files, as in training");
    JsonLines *state = POOL_NEW(reader->pool, JsonLines);
    reader->state = state;
    if (reader->form.encoder)
        state->spellings = spellings_of_columns(reader->pool, &reader->form);
    line_reader_keep_by_name(reader);
    return true;
}

static bool is_no_sample(const LineReader *reader, Bytes line)
{
    (void)reader;
    return !csv_trim(line).size;
}

/* The member of an object, with its key matched as a header's name is. Null on failure. */
static const json_t *find_member(MemoryPool *pool, const json_t *object, const char *name,
                                 Error *error)
{
    json_t *member = json_object_get(object, name);
    if (member)
        return member;
    const char **keys = pool_alloc(pool, json_object_size(object), sizeof *keys), *key;
    size_t count = 0, found;
    json_object_foreach ((json_t *)object, key, member)
        keys[count++] = key;
    if (columns_find(&name, 1, keys, count, &found, error))
        return json_object_get(object, keys[found]);
    return NULL;
}

static Bytes copy_string(MemoryPool *pool, const json_t *string)
{
    return bytes_of_text(pool_text(pool, json_string_value(string)));
}

static bool spell_cell(const LineReader *reader, const json_t *value, size_t column,
                       MemoryPool *pool, Bytes *cell, Error *error)
{
    const JsonLines *state = reader->state;
    const SampleForm *form = &reader->form;
    const Spellings *spellings = &state->spellings[column];
    if (json_is_null(value))
        *cell = bytes_of_text("");
    else if (json_is_boolean(value))
        *cell = bytes_of_text(spellings_truth(spellings, json_is_true(value)));
    else if (json_is_number(value))
        *cell =
            bytes_of_text(spellings_number(pool, spellings, value, form->dialect.decimal.symbol));
    else if (json_is_string(value))
        *cell = csv_trim(copy_string(pool, value));
    else
        return fail(error, STATUS_DATA,
                    "column '%s': expected a number, a text or null, not an array or an object",
                    form->encoder->columns[column]);
    return true;
}

static bool read_object(const LineReader *reader, const json_t *object, MemoryPool *pool,
                        Bytes *cells, Error *error)
{
    const RowEncoder *encoder = reader->form.encoder;
    for (size_t i = 0; i < encoder->column_count; i++) {
        const json_t *value = find_member(pool, object, encoder->columns[i], error);
        if (!value || !spell_cell(reader, value, i, pool, &cells[i], error))
            return false;
    }
    return true;
}

/* Rows have one width, so that one which has lost a value is not taken for another kind of row. */
static const size_t *place_row(const LineReader *reader, size_t width, MemoryPool *pool,
                               Error *error)
{
    JsonLines *state = reader->state;
    if (state->width && width != state->width) {
        error_set(error, STATUS_DATA, "it has %zu value%s, but earlier rows had %zu", width,
                  width == 1 ? "" : "s", state->width);
        return NULL;
    }
    const size_t *positions = form_place_cells(pool, &reader->form, width, error);
    if (positions)
        state->width = width;
    return positions;
}

static bool read_array(const LineReader *reader, const json_t *const *items, size_t width,
                       MemoryPool *pool, Bytes *cells, Error *error)
{
    const size_t *positions = place_row(reader, width, pool, error);
    if (!positions)
        return false;
    for (size_t i = 0; i < reader->form.cell_count; i++)
        if (!spell_cell(reader, items[positions[i]], i, pool, &cells[i], error))
            return false;
    return true;
}

static bool check_shape(const SampleForm *form, size_t input, Shape given, Error *error)
{
    Shape wanted = form_stored_shape(form, input);
    if (shape_fits(given, wanted))
        return true;
    return fail(error, STATUS_DATA, "it has the shape %s, but input '%s' takes %s",
                format_shape(given.rank ? given : SHAPE(1)).text,
                form->network->objective.ports[input].name, format_shape(wanted).text);
}

/* Nested arrays are the rows of a window, or else have the input's shape. */
static bool check_nesting(const SampleForm *form, const JsonTensor *tensor, bool has_objects,
                          Error *error)
{
    size_t rows = form->encoder->rows;
    Shape shape = tensor->shape;
    if (rows == 1 && has_objects && tensor->count != 1)
        return fail(
            error, STATUS_DATA,
            "it is an array of %zu objects; write each on a line of its own, as jq -c '.[]' "
            "does",
            tensor->count);
    if (rows == 1)
        return shape.rank <= 1 || tensor->count == shape_last(shape) ||
               (tensor->count == form->cell_count && form->network->model.input_count > 1) ||
               check_shape(form, 0, shape, error);
    bool is_flat = !has_objects && shape.rank == 1 && tensor->count == rows * form->cell_count;
    if (is_flat || (shape.rank == (has_objects ? 1 : 2) && shape.dims[0] == rows))
        return true;
    return fail(error, STATUS_DATA, "a sample of this model is an array of %zu rows", rows);
}

/* {"input": ...} stands for its value, unless that is the name of a column. */
static const json_t *unwrapped(const SampleForm *form, const json_t *value)
{
    const char *name = form->network->objective.ports[0].name;
    const json_t *inner = json_object_get(value, name);
    if (!inner || form->network->model.input_count > 1)
        return value;
    bool is_cell = !json_is_array(inner) && !json_is_object(inner);
    bool has_columns = json_object_get(value, form->encoder->columns[0]) != NULL;
    return has_columns || (is_cell && form->cell_count > 1) ? value : inner;
}

static bool read_table(const LineReader *reader, const json_t *value, MemoryPool *pool,
                       LineSample *sample, Error *error)
{
    const SampleForm *form = &reader->form;
    JsonTensor tensor;
    if (!json_tensor_read(pool, unwrapped(form, value), &tensor, error))
        return false;
    if (!tensor.count)
        return fail(error, STATUS_DATA, "it has no values");
    bool has_objects = json_is_object(tensor.items[0]);
    if (!check_nesting(form, &tensor, has_objects, error))
        return false;
    size_t rows = form->encoder->rows, width = tensor.count / rows;
    Bytes *cells = pool_alloc(pool, rows * form->cell_count, sizeof *cells);
    for (size_t row = 0; row < rows; row++) {
        Bytes *own = cells + row * form->cell_count;
        const json_t *const *items = tensor.items + row * width;
        bool ok = has_objects ? read_object(reader, items[0], pool, own, error)
                              : read_array(reader, items, width, pool, own, error);
        if (!ok)
            return false;
    }
    return form_read_cells(pool, form, cells, form->dialect.decimal, sample, error);
}

/* Whether it is a row from which training picked some columns. */
static bool is_whole_row(const SampleForm *form, const JsonTensor *tensor)
{
    return form->positions && !form->takes_image &&
           (tensor->shape.rank == 1 || tensor->count == form->trained_width);
}

static bool pick_columns(const LineReader *reader, JsonTensor *tensor, MemoryPool *pool,
                         Error *error)
{
    const SampleForm *form = &reader->form;
    const size_t *positions = place_row(reader, tensor->count, pool, error);
    if (!positions)
        return false;
    JsonTensor picked = {.shape = SHAPE(form->cell_count)};
    for (size_t i = 0; i < form->cell_count; i++)
        POOL_PUSH(pool, picked.items, picked.count, tensor->items[positions[i]]);
    *tensor = picked;
    return true;
}

/* Numbers, or the path of an image. Null on failure. */
static const float *read_tensor(const LineReader *reader, size_t input, const json_t *value,
                                MemoryPool *pool, Error *error)
{
    const SampleForm *form = &reader->form;
    if (json_is_string(value) && (form->takes_image || form_stored_shape(form, input).rank >= 2))
        return form_read_image(pool, form, input, json_string_value(value), error);
    JsonTensor tensor;
    if (!json_tensor_read(pool, value, &tensor, error))
        return NULL;
    if (is_whole_row(form, &tensor) && !pick_columns(reader, &tensor, pool, error))
        return NULL;
    if (!check_shape(form, input, tensor.shape, error))
        return NULL;
    float *numbers = pool_alloc(pool, tensor.count, sizeof *numbers);
    for (size_t i = 0; i < tensor.count; i++) {
        const json_t *item = tensor.items[i];
        if (!json_is_number(item) && !json_is_boolean(item)) {
            error_set(error, STATUS_DATA, "value %zu is %s", i + 1,
                      json_is_null(item) ? "a gap, and the model has no place for one"
                                         : "not a number");
            return NULL;
        }
        numbers[i] = json_is_true(item) ? 1 : (float)json_number_value(item);
    }
    return form_read_numbers(pool, form, input, numbers, error);
}

/* An object has a member for each input, or for the column that named its images. */
static const json_t *value_of_input(const SampleForm *form, size_t input, const json_t *value,
                                    MemoryPool *pool, Error *error)
{
    const char *name = form->network->objective.ports[input].name;
    if (!json_is_object(value) && form->network->model.input_count == 1)
        return value;
    if (form->takes_image && form->names && !json_object_get(value, name))
        return find_member(pool, value, form->names[0], error);
    const json_t *member = json_object_get(value, name);
    if (!member)
        error_set(error, STATUS_DATA, "it lacks input '%s'; write {\"%s\": %s}", name, name,
                  form->takes_image ? "\"PATH\"" : "[...]");
    return member;
}

static bool read_tensors(const LineReader *reader, const json_t *value, MemoryPool *pool,
                         LineSample *sample, Error *error)
{
    const SampleForm *form = &reader->form;
    size_t count = form->network->model.input_count;
    *sample = (LineSample){.tensors = pool_alloc(pool, count, sizeof *sample->tensors)};
    for (size_t i = 0; i < count; i++) {
        const json_t *own = value_of_input(form, i, value, pool, error);
        sample->tensors[i] = own ? read_tensor(reader, i, own, pool, error) : NULL;
        if (!sample->tensors[i])
            return false;
    }
    return true;
}

static const json_t *find_kept(MemoryPool *pool, const json_t *value, const char *name,
                               Error *error)
{
    if (json_is_object(value))
        return find_member(pool, value, name, error);
    char *end;
    size_t index = strtoul(name, &end, 10);
    return end != name && !*end ? json_array_get(value, index) : NULL;
}

static bool lacks_kept(const LineReader *reader, const json_t *value, const char *name,
                       Error *error)
{
    error_set(error, STATUS_DATA, "--keep: there is no column '%s'", name);
    if (json_is_array(value))
        error_append(error, " beside the array; write {\"%s\": ..., \"%s\": [...]}", name,
                     reader->form.network->objective.ports[0].name);
    return false;
}

static bool read_kept(const LineReader *reader, const json_t *value, MemoryPool *pool, Bytes *kept,
                      Error *error)
{
    for (size_t i = 0; i < reader->kept_count; i++) {
        const json_t *member = find_kept(pool, value, reader->kept_names[i], error);
        if (!member)
            return lacks_kept(reader, value, reader->kept_names[i], error);
        Text text = {0};
        if (!reader->keeps_json && json_is_string(member))
            text_add(&text, json_string_value(member));
        else if (reader->keeps_json || !json_is_null(member))
            json_write(&text, member, 0);
        kept[i] = bytes_of_text(text_finish(&text, pool));
    }
    return true;
}

static bool read_value(LineReader *reader, Bytes line, MemoryPool *pool, LineSample *sample,
                       Bytes *kept, Error *error)
{
    json_t *value = json_line_parse(line, error);
    bool ok = value && read_kept(reader, value, pool, kept, error);
    if (ok)
        ok = reader->form.encoder ? read_table(reader, value, pool, sample, error)
                                  : read_tensors(reader, value, pool, sample, error);
    json_decref(value);
    return ok;
}

const LineSyntax json_syntax = {.begin = begin, .is_no_sample = is_no_sample, .read = read_value};
