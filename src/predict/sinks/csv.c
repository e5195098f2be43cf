/* A line of headings, and a line a sample. */
#include "base/text/float_text.h"
#include "base/text/unicode.h"
#include "formats/bytes.h"
#include "predict/sinks/columns.h"

static void add_name(Sink *sink, const char *name)
{
    MemoryPool pool = {0};
    text_add_csv(&sink->text, sink->on_terminal ? unicode_make_visible(&pool, name) : name);
    pool_free(&pool);
}

/* An id must still match the one in the input, so no apostrophe goes before a leading - or =. */
static void add_verbatim(Sink *sink, Bytes cell)
{
    MemoryPool pool = {0};
    if (sink->on_terminal) {
        const char *text = pool_printf(&pool, "%.*s", (int)cell.size, (const char *)cell.data);
        cell = bytes_of_text(unicode_make_visible(&pool, text));
    }
    bool needs_quotes = bytes_contain(cell, ',') || bytes_contain(cell, '"') ||
                        bytes_contain(cell, '\n') || bytes_contain(cell, '\r');
    const char *quote = needs_quotes ? "\"" : "";
    text_add(&sink->text, quote);
    for (const char *at = cell.data, *end = at + cell.size; at < end; at++) {
        if (*at == '"')
            text_add(&sink->text, "\"");
        text_write(&sink->text, at, 1);
    }
    text_add(&sink->text, quote);
    pool_free(&pool);
}

static void add_number(Sink *sink, float number)
{
    char cell[FLOAT_TEXT_MAX + 1];
    char *end = float_text_write(cell, number);
    text_write(&sink->text, cell, (size_t)(end - cell));
}

static void add_labels(Sink *sink, size_t layer, const float *values)
{
    const OutputMeaning *meaning = &sink->outputs[layer];
    Text labels = {0};
    for (size_t i = 0; i < shape_size(sink->layers.items[layer]->shape); i++)
        if (sink_label_is_on(sink, layer, values[i]))
            text_printf(&labels, "%s%s", labels.length ? meaning->separator : "",
                        meaning->names ? meaning->names[i] : short_printf("%zu", i).text);
    add_name(sink, text_get(&labels));
    text_free(&labels);
}

static void add_cell(Sink *sink, const SinkColumn *column, const SinkSample *sample)
{
    size_t class = sink->decided[column->layer];
    switch (column->cell) {
    case SINK_KEPT:
        if (sample->kept[column->index].data)
            add_verbatim(sink, sample->kept[column->index]);
        break;
    case SINK_ROW:
        text_printf(&sink->text, "%zu", sample->row);
        break;
    case SINK_FOLD:
        text_printf(&sink->text, "%zu", sample->fold);
        break;
    case SINK_FILE:
        add_name(sink, sample->file);
        break;
    case SINK_CLASS:
        if (class != CLASS_NONE)
            add_number(sink, (float)class);
        break;
    case SINK_CLASS_NAME:
        if (class != CLASS_NONE)
            add_name(sink, sink->outputs[column->layer].classes.names[class]);
        break;
    case SINK_PROBABILITY:
        add_number(sink, sink->probabilities[column->layer][column->index]);
        break;
    case SINK_LABELS:
        add_labels(sink, column->layer, sample->values[column->layer]);
        break;
    case SINK_VALUE:
        add_number(sink, sample->values[column->layer][column->index]);
        break;
    case SINK_LOSS:
        add_number(sink, sample->loss);
        break;
    case SINK_ERROR:
        break;
    }
}

static void end_cell(Sink *sink, size_t column)
{
    text_write(&sink->text, column + 1 < sink->column_count ? "," : "\n", 1);
}

static bool begin(Sink *sink, Error *error)
{
    if (!sink_columns_choose(sink, error))
        return false;
    for (size_t i = 0; i < sink->column_count; i++) {
        add_name(sink, sink->columns[i].heading);
        end_cell(sink, i);
    }
    return true;
}

/* The column of errors, if it was picked; or else the first of the results, so that nobody takes
 * the line for an answer. */
static size_t place_of_error(const Sink *sink)
{
    size_t place = sink->column_count - 1;
    for (size_t i = sink->column_count; i-- > 0;) {
        if (sink->columns[i].cell == SINK_ERROR)
            return i;
        if (!sink_column_is_of_input(&sink->columns[i]))
            place = i;
    }
    return place;
}

/* A message may quote a cell, whose newlines must not break the line. */
static void add_error(Sink *sink, const char *message)
{
    Text cell = {0};
    text_add(&cell, "error: ");
    unicode_add_visible(&cell, message);
    text_add_csv(&sink->text, text_get(&cell));
    text_free(&cell);
}

static bool put(Sink *sink, const SinkSample *sample, Error *error)
{
    sink_columns_decide(sink, sample);
    size_t start = sink->text.length;
    size_t error_place = sample->error ? place_of_error(sink) : SIZE_MAX;
    for (size_t i = 0; i < sink->column_count; i++) {
        if (i == error_place)
            add_error(sink, sample->error);
        else if (!sample->error || sink_column_is_of_input(&sink->columns[i]))
            add_cell(sink, &sink->columns[i], sample);
        /* Readers pass over an empty line, and the samples after it would shift. */
        if (sink->column_count == 1 && sink->text.length == start)
            text_add(&sink->text, "\"\"");
        end_cell(sink, i);
    }
    return sink_drain(sink, error);
}

const SinkFormat sink_csv = {.begin = begin, .put = put, .has_lines = true};
