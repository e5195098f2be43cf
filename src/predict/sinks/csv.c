/* A line a sample. Every cell is written with a comma after it, and the last comma becomes the end
 * of the line. */
#include "base/text/distinct.h"
#include "base/text/float_text.h"
#include "base/text/unicode.h"
#include "predict/sinks/sink.h"

static void add_cell(Sink *sink, const char *cell)
{
    MemoryPool pool = {0};
    text_add_csv(&sink->text, sink->on_terminal ? unicode_make_visible(&pool, cell) : cell);
    text_write(&sink->text, ",", 1);
    pool_free(&pool);
}

static void add_numbers(Text *text, const float *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char cell[FLOAT_TEXT_MAX + 1];
        char *end = float_text_write(cell, numbers[i]);
        *end++ = ',';
        text_write(text, cell, (size_t)(end - cell));
    }
}

static void end_line(Text *text)
{
    text->bytes[text->length - 1] = '\n';
}

typedef struct CsvHeadings {
    MemoryPool pool;
    const char **names;
    size_t count;
} CsvHeadings;

static void add_heading(CsvHeadings *headings, const char *name)
{
    POOL_PUSH(&headings->pool, headings->names, headings->count, name);
}

static void name_columns(CsvHeadings *headings, const Layer *layer, const Classes *classes,
                         bool one_of_several)
{
    MemoryPool *pool = &headings->pool;
    size_t size = shape_size(layer->shape);
    if (classes->count) {
        const char *prefix = one_of_several ? pool_printf(pool, "%s_", layer->name) : "";
        add_heading(headings, pool_printf(pool, "%sclass", prefix));
        add_heading(headings, pool_printf(pool, "%sclass_name", prefix));
        for (size_t i = 0; i < classes->count; i++)
            add_heading(headings, pool_printf(pool, "%sp_%s", prefix, classes->names[i]));
    } else {
        for (size_t i = 0; i < size; i++)
            add_heading(headings,
                        size == 1 ? layer->name : pool_printf(pool, "%s_%zu", layer->name, i));
    }
}

static void add_headings(Sink *sink, bool with_files)
{
    CsvHeadings headings = {0};
    if (with_files)
        add_heading(&headings, "file");
    for (size_t i = 0; i < sink->layers.count; i++)
        name_columns(&headings, sink->layers.items[i], &sink->classes[i], sink->layers.count > 1);
    distinct_names(&headings.pool, headings.names, headings.count, NULL);
    for (size_t i = 0; i < headings.count; i++)
        add_cell(sink, headings.names[i]);
    end_line(&sink->text);
    pool_free(&headings.pool);
}

static void add_values(Sink *sink, const Classes *classes, const float *values, size_t size)
{
    if (!classes->count) {
        add_numbers(&sink->text, values, size);
        return;
    }
    size_t likeliest = classes_decide(classes, values, sink->probabilities);
    if (likeliest == CLASS_NONE) {
        text_add(&sink->text, ",,");
    } else {
        add_numbers(&sink->text, &(float){(float)likeliest}, 1);
        add_cell(sink, classes->names[likeliest]);
    }
    add_numbers(&sink->text, sink->probabilities, classes->count);
}

static bool put(Sink *sink, const SinkChunk *chunk, Error *error)
{
    if (chunk->first == 0)
        add_headings(sink, chunk->files != NULL);
    for (size_t row = 0; row < chunk->rows; row++) {
        if (chunk->files)
            add_cell(sink, chunk->files[row]);
        for (size_t i = 0; i < sink->layers.count; i++)
            add_values(sink, &sink->classes[i], matrix_row(chunk->values[i], row),
                       chunk->values[i].columns);
        end_line(&sink->text);
        if (!sink_drain(sink, error))
            return false;
    }
    return true;
}

const SinkFormat sink_csv = {.put = put};
