/* Summaries that are tensors, in the form that each of TensorBoard's plugins reads. */
#include "base/text/unicode.h"
#include "formats/events/histogram.h"
#include "formats/events/record.h"

static ProtobufCBinaryData binary(Bytes bytes)
{
    return (ProtobufCBinaryData){.len = bytes.size, .data = (uint8_t *)bytes.data};
}

static Bytes bytes_of(const char *text)
{
    return (Bytes){text, strlen(text)};
}

void events_add_tensor(Events *events, const char *tag, int64_t step, TensorSummary summary)
{
    MemoryPool pool = {0};
    Board__Tensor tensor = BOARD__TENSOR__INIT;
    tensor.type = summary.type;
    tensor.shape = events_shape(&pool, summary.dims, summary.rank);
    tensor.has_content = summary.numbers.size > 0;
    tensor.content = binary(summary.numbers);
    for (size_t i = 0; i < summary.string_count; i++)
        POOL_PUSH(&pool, tensor.strings, tensor.n_strings, binary(summary.strings[i]));

    Board__Plugin plugin = BOARD__PLUGIN__INIT;
    plugin.name = pool_text(&pool, summary.plugin);
    plugin.content.len =
        summary.settings ? protobuf_c_message_get_packed_size(summary.settings) : 0;
    plugin.content.data = pool_alloc(&pool, plugin.content.len, 1);
    if (summary.settings)
        protobuf_c_message_pack(summary.settings, plugin.content.data);

    Board__Metadata metadata = BOARD__METADATA__INIT;
    Board__Value value = BOARD__VALUE__INIT;
    metadata.plugin = &plugin;
    value.metadata = &metadata;
    value.tensor = &tensor;
    events_add_value(events, tag, step, &value);
    pool_free(&pool);
}

void events_histogram(Events *events, const char *tag, int64_t step, const float *values,
                      size_t count)
{
    Histogram histogram = histogram_of(values, count);
    enum { LOW, HIGH, COUNT, COLUMNS };
    double rows[HISTOGRAM_BUCKETS][COLUMNS];
    double width = (histogram.max - histogram.min) / HISTOGRAM_BUCKETS;
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
        rows[i][LOW] = histogram.min + width * i;
        rows[i][HIGH] = i + 1 < HISTOGRAM_BUCKETS ? histogram.min + width * (i + 1) : histogram.max;
        rows[i][COUNT] = histogram.counts[i];
    }
    events_add_tensor(events, tag, step,
                      (TensorSummary){.plugin = "histograms",
                                      .type = BOARD__TENSOR__TYPE__DOUBLE,
                                      .dims = {HISTOGRAM_BUCKETS, COLUMNS},
                                      .rank = 2,
                                      .numbers = {rows, sizeof rows}});
}

void events_png(Events *events, const char *tag, int64_t step, size_t width, size_t height,
                Bytes png)
{
    ShortText across = short_printf("%zu", width), down = short_printf("%zu", height);
    Bytes strings[] = {bytes_of(across.text), bytes_of(down.text), png};
    events_add_tensor(events, tag, step,
                      (TensorSummary){.plugin = "images",
                                      .type = BOARD__TENSOR__TYPE__STRING,
                                      .dims = {COUNT_OF(strings)},
                                      .rank = 1,
                                      .strings = strings,
                                      .string_count = COUNT_OF(strings)});
}

/* Indented, not fenced: a fence can be closed from inside. Markdown ends a line at CR too. */
void events_code(Events *events, const char *tag, int64_t step, const char *text)
{
    MemoryPool pool = {0};
    Text markdown = {0};
    for (const char *line = unicode_make_valid(&pool, text); *line;) {
        size_t length = strcspn(line, "\r\n");
        text_printf(&markdown, "    %.*s\n", (int)length, line);
        line += length;
        if (*line == '\r')
            line++;
        if (*line == '\n')
            line++;
    }
    Bytes string = bytes_of(text_finish(&markdown, &pool));
    events_add_tensor(events, tag, step,
                      (TensorSummary){.plugin = "text",
                                      .type = BOARD__TENSOR__TYPE__STRING,
                                      .strings = &string,
                                      .string_count = 1});
    pool_free(&pool);
}
