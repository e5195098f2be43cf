/* A line a sample. Every cell is written with a comma after it, and the last comma becomes the end
 * of the line. */
#include "base/text/float_text.h"
#include "predict/sinks/sink.h"

static void add_cell(Text *text, const char *cell)
{
    text_add_csv(text, cell);
    text_write(text, ",", 1);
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

static void add_headings(Sink *sink, const Layer *layer, const Classes *classes)
{
    MemoryPool pool = {0};
    Text *text = &sink->text;
    size_t size = shape_size(layer->shape);
    if (classes->count) {
        const char *prefix = sink->layers.count > 1 ? pool_printf(&pool, "%s_", layer->name) : "";
        add_cell(text, pool_printf(&pool, "%sclass", prefix));
        add_cell(text, pool_printf(&pool, "%sclass_name", prefix));
        for (size_t i = 0; i < classes->count; i++)
            add_cell(text, pool_printf(&pool, "%sp_%s", prefix, classes->names[i]));
    } else {
        for (size_t i = 0; i < size; i++)
            add_cell(text, size == 1 ? layer->name : pool_printf(&pool, "%s_%zu", layer->name, i));
    }
    pool_free(&pool);
}

static void add_values(Sink *sink, const Classes *classes, const float *values, size_t size)
{
    if (!classes->count) {
        add_numbers(&sink->text, values, size);
        return;
    }
    size_t likeliest = classes_decide(classes, values, sink->probabilities);
    add_numbers(&sink->text, &(float){(float)likeliest}, 1);
    add_cell(&sink->text, classes->names[likeliest]);
    add_numbers(&sink->text, sink->probabilities, classes->count);
}

static bool put(Sink *sink, const SinkChunk *chunk, Error *error)
{
    if (chunk->first == 0) {
        if (chunk->files)
            add_cell(&sink->text, "file");
        for (size_t i = 0; i < sink->layers.count; i++)
            add_headings(sink, sink->layers.items[i], &sink->classes[i]);
        end_line(&sink->text);
    }
    for (size_t row = 0; row < chunk->rows; row++) {
        if (chunk->files)
            add_cell(&sink->text, chunk->files[row]);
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
