/* An object on a line for each sample, whose keys are the columns that a CSV would have. */
#include "base/text/distinct.h"
#include "base/text/float_text.h"
#include "base/text/unicode.h"
#include "formats/text/encoding.h"
#include "predict/sinks/columns.h"

/* What is the same on every line, as JSON. */
typedef struct JsonWords {
    const char **keys;         /* of each column, with the colon */
    const char ***class_names; /* by layer and class */
} JsonWords;

static void add_string(Text *text, const char *words)
{
    json_t *string = json_text(words);
    Text json = {0};
    json_write(&json, string, 0);
    unicode_add_visible_json(text, text_get(&json));
    text_free(&json);
    json_decref(string);
}

static const char *quoted(MemoryPool *pool, const char *words, const char *after)
{
    Text text = {0};
    add_string(&text, words);
    text_add(&text, after);
    return text_finish(&text, pool);
}

static void add_number(Text *text, float number)
{
    char digits[FLOAT_TEXT_MAX + 1];
    if (isfinite(number))
        text_write(text, digits, (size_t)(float_text_write(digits, number) - digits));
    else
        text_add(text, "null");
}

static void add_kept(Sink *sink, Bytes cell)
{
    if (!cell.data) {
        text_add(&sink->text, "null");
        return;
    }
    MemoryPool pool = {0};
    const char *words = encoding_to_utf8(&pool, cell);
    if (sink->kept_are_json)
        unicode_add_visible_json(&sink->text, words);
    else
        add_string(&sink->text, words);
    pool_free(&pool);
}

static void add_labels(Sink *sink, size_t layer, const float *values)
{
    const char *const *names = sink->outputs[layer].names;
    const char *separator = "";
    text_add(&sink->text, "[");
    for (size_t i = 0; i < shape_size(sink->layers.items[layer]->shape); i++) {
        if (!sink_label_is_on(sink, layer, values[i]))
            continue;
        text_add(&sink->text, separator);
        add_string(&sink->text, names ? names[i] : short_printf("%zu", i).text);
        separator = ", ";
    }
    text_add(&sink->text, "]");
}

static void add_value(Sink *sink, const SinkColumn *column, const SinkSample *sample)
{
    Text *text = &sink->text;
    size_t class = sink->decided[column->layer];
    switch (column->cell) {
    case SINK_KEPT:
        add_kept(sink, sample->kept[column->index]);
        break;
    case SINK_ROW:
        text_printf(text, "%zu", sample->row);
        break;
    case SINK_FOLD:
        text_printf(text, "%zu", sample->fold);
        break;
    case SINK_FILE:
        add_string(text, sample->file);
        break;
    case SINK_CLASS:
        add_number(text, class == CLASS_NONE ? NAN : (float)class);
        break;
    case SINK_CLASS_NAME:
        text_add(text,
                 class == CLASS_NONE ? "null" : sink->words->class_names[column->layer][class]);
        break;
    case SINK_PROBABILITY:
        add_number(text, sink->probabilities[column->layer][column->index]);
        break;
    case SINK_LABELS:
        add_labels(sink, column->layer, sample->values[column->layer]);
        break;
    case SINK_VALUE:
        add_number(text, sample->values[column->layer][column->index]);
        break;
    case SINK_LOSS:
        add_number(text, sample->loss);
        break;
    case SINK_ERROR:
        break;
    }
}

static bool begin(Sink *sink, Error *error)
{
    MemoryPool *pool = sink->pool;
    if (!sink_columns_choose(sink, error))
        return false;
    const char **keys = pool_alloc(pool, sink->column_count, sizeof *keys);
    for (size_t i = 0; i < sink->column_count; i++)
        keys[i] = unicode_make_valid(pool, sink->columns[i].heading);
    distinct_names(pool, keys, sink->column_count, (const char *const[]){SINK_ERROR_HEADING, NULL});
    for (size_t i = 0; i < sink->column_count; i++)
        keys[i] = quoted(pool, keys[i], ": ");
    sink->words = POOL_NEW(pool, JsonWords);
    sink->words->keys = keys;
    sink->words->class_names = pool_alloc(pool, sink->layers.count, sizeof(char **));
    for (size_t layer = 0; layer < sink->layers.count; layer++) {
        const Classes *classes = &sink->outputs[layer].classes;
        const char **names = pool_alloc(pool, classes->count, sizeof *names);
        for (size_t i = 0; i < classes->count; i++)
            names[i] = quoted(pool, classes->names[i], "");
        sink->words->class_names[layer] = names;
    }
    return true;
}

static bool put(Sink *sink, const SinkSample *sample, Error *error)
{
    Text *text = &sink->text;
    sink_columns_decide(sink, sample);
    const char *separator = "";
    text_add(text, "{");
    for (size_t i = 0; i < sink->column_count; i++) {
        const SinkColumn *column = &sink->columns[i];
        if (column->cell == SINK_ERROR || (sample->error && !sink_column_is_of_input(column)))
            continue;
        text_add(text, separator);
        text_add(text, sink->words->keys[i]);
        add_value(sink, column, sample);
        separator = ", ";
    }
    if (sample->error) {
        text_printf(text, "%s\"" SINK_ERROR_HEADING "\": ", separator);
        add_string(text, sample->error);
    }
    text_add(text, "}\n");
    return sink_drain(sink, error);
}

const SinkFormat sink_json_lines = {.begin = begin, .put = put, .has_lines = true};
