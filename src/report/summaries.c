#include "report/summaries.h"

#include "base/machine.h"
#include "base/unicode.h"
#include "formats/events/histogram.h"
#include "formats/events/record.h"
#include "runs/settings.h"
#include "spec/field.h"

/* A tensor for one of TensorBoard's plugins. */
typedef struct Summary {
    const char *plugin;
    const ProtobufCMessage *settings; /* the plugin's own; may be null */
    Board__Tensor__Type type;
    int64_t dims[2];
    size_t rank;
    Bytes numbers;
    const Bytes *strings;
    size_t string_count;
} Summary;

static ProtobufCBinaryData binary(Bytes bytes)
{
    return (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
}

static Bytes bytes_of(const char *text)
{
    return (Bytes){text, strlen(text)};
}

static void add_summary(Events *events, const char *tag, int64_t step, Summary summary)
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
    double rows[HISTOGRAM_BUCKETS][3], width = (histogram.max - histogram.min) / HISTOGRAM_BUCKETS;
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
        rows[i][0] = histogram.min + width * i;
        rows[i][1] = i + 1 < HISTOGRAM_BUCKETS ? histogram.min + width * (i + 1) : histogram.max;
        rows[i][2] = histogram.counts[i];
    }
    add_summary(events, tag, step,
                (Summary){.plugin = "histograms",
                          .type = BOARD__TENSOR__TYPE__DOUBLE,
                          .dims = {HISTOGRAM_BUCKETS, 3},
                          .rank = 2,
                          .numbers = {rows, sizeof rows}});
}

void events_picture(Events *events, const char *tag, int64_t step, Picture picture)
{
    if (!picture.width)
        return;
    MemoryPool pool = {0};
    Bytes strings[] = {bytes_of(pool_printf(&pool, "%zu", picture.width)),
                       bytes_of(pool_printf(&pool, "%zu", picture.height)),
                       picture_encode(&pool, picture)};
    add_summary(events, tag, step,
                (Summary){.plugin = "images",
                          .type = BOARD__TENSOR__TYPE__STRING,
                          .dims = {COUNT_OF(strings)},
                          .rank = 1,
                          .strings = strings,
                          .string_count = COUNT_OF(strings)});
    pool_free(&pool);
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
        line += *line == '\r';
        line += *line == '\n';
    }
    Bytes string = bytes_of(text_finish(&markdown, &pool));
    add_summary(events, tag, step,
                (Summary){.plugin = "text",
                          .type = BOARD__TENSOR__TYPE__STRING,
                          .strings = &string,
                          .string_count = 1});
    pool_free(&pool);
}

static void add_pr_curve(Events *events, const char *tag, int64_t step, const ScoreCounts *counts)
{
    enum { TRUE_YES, FALSE_YES, TRUE_NO, FALSE_NO, PRECISION, RECALL, ROWS };
    size_t positives = 0, negatives = 0;
    for (size_t i = 0; i < SCORE_BUCKETS; i++) {
        positives += counts->positives[i];
        negatives += counts->negatives[i];
    }
    float rows[ROWS][SCORE_BUCKETS];
    size_t hits = positives, alarms = negatives; /* among the scores in bucket i or above */
    for (size_t i = 0; i < SCORE_BUCKETS; i++) {
        rows[TRUE_YES][i] = hits;
        rows[FALSE_YES][i] = alarms;
        rows[TRUE_NO][i] = negatives - alarms;
        rows[FALSE_NO][i] = positives - hits;
        rows[PRECISION][i] = (double)hits / size_max(hits + alarms, 1);
        rows[RECALL][i] = (double)hits / size_max(positives, 1);
        hits -= counts->positives[i];
        alarms -= counts->negatives[i];
    }
    Board__CurveContent settings = BOARD__CURVE_CONTENT__INIT;
    settings.thresholds = SCORE_BUCKETS;
    add_summary(events, tag, step,
                (Summary){.plugin = "pr_curves",
                          .settings = &settings.base,
                          .type = BOARD__TENSOR__TYPE__FLOAT,
                          .dims = {ROWS, SCORE_BUCKETS},
                          .rank = 2,
                          .numbers = {rows, sizeof rows}});
}

void events_pr_curves(Events *events, const char *prefix, int64_t step,
                      const Classification *classification)
{
    MemoryPool pool = {0};
    add_pr_curve(events, prefix, step, &classification->pooled);
    for (size_t i = 0; classification->curves && i < classification->classes; i++)
        add_pr_curve(events, pool_printf(&pool, "%s/%s", prefix, classification->names[i]), step,
                     &classification->curves[i]);
    pool_free(&pool);
}

static void add_session(Events *events, const char *tag, const Board__SessionContent *content)
{
    add_summary(events, tag, 0,
                (Summary){.plugin = "hparams",
                          .settings = &content->base,
                          .type = BOARD__TENSOR__TYPE__FLOAT,
                          .rank = 1});
}

static Board__SettingValue *setting_value(MemoryPool *pool, const Setting *setting)
{
    Board__SettingValue *value = MESSAGE_NEW(pool, Board__SettingValue, BOARD__SETTING_VALUE__INIT);
    bool is_bare = setting->value->kind == TREE_SCALAR && !setting->value->is_text;
    value->flag = text_equal(setting->text, "true");
    if (is_bare && (value->flag || text_equal(setting->text, "false")))
        value->has_flag = true;
    else if (is_bare && number_parse(setting->text, &value->number) && isfinite(value->number))
        value->has_number = true;
    else
        value->text = unicode_make_valid(pool, setting->text);
    return value;
}

void events_session_start(Events *events, const Tree *spec)
{
    MemoryPool pool = {0};
    Board__SessionStart start = BOARD__SESSION_START__INIT;
    start.seconds = clock_wall();
    Settings settings = settings_flatten(&pool, spec);
    for (const Setting *item = settings.items; item < settings.items + settings.count; item++) {
        bool unset = item->value->kind != TREE_SCALAR && !item->value->count;
        if (unset || text_starts_with(item->path, "logs.") ||
            text_starts_with(item->path, "sweep."))
            continue;
        Board__Setting *setting = MESSAGE_NEW(&pool, Board__Setting, BOARD__SETTING__INIT);
        setting->key = unicode_make_valid(&pool, item->path);
        setting->value = setting_value(&pool, item);
        POOL_PUSH(&pool, start.settings, start.n_settings, setting);
    }
    Board__SessionContent content = BOARD__SESSION_CONTENT__INIT;
    content.start = &start;
    add_session(events, "_hparams_/session_start_info", &content);
    pool_free(&pool);
}

void events_session_end(Events *events, bool succeeded)
{
    Board__SessionEnd end = BOARD__SESSION_END__INIT;
    end.status =
        succeeded ? BOARD__SESSION_END__STATUS__SUCCESS : BOARD__SESSION_END__STATUS__FAILURE;
    end.seconds = clock_wall();
    Board__SessionContent content = BOARD__SESSION_CONTENT__INIT;
    content.end = &end;
    add_session(events, "_hparams_/session_end_info", &content);
}
