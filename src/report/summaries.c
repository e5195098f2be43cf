#include "report/summaries.h"

#include "base/os/machine.h"
#include "base/text/unicode.h"
#include "formats/events/record.h"
#include "runs/settings.h"
#include "spec/field.h"

void events_picture(Events *events, const char *tag, int64_t step, Picture picture)
{
    if (!picture.width)
        return;
    MemoryPool pool = {0};
    events_png(events, tag, step, picture.width, picture.height, picture_encode(&pool, picture));
    pool_free(&pool);
}

void events_mistake_files(Events *events, const char *tag, int64_t step,
                          const Classification *classification)
{
    MemoryPool pool = {0};
    Text text = {0};
    for (size_t i = 0; i < classification->worst_count; i++) {
        const Mistake *mistake = &classification->worst[i];
        if (!mistake->file)
            continue;
        unicode_add_visible(&text, pool_printf(&pool, "%s: true %s, said %s", mistake->file,
                                               classification->names[mistake->truth],
                                               classification->names[mistake->predicted]));
        text_add(&text, "\n");
    }
    if (text.length)
        events_code(events, tag, step, text_get(&text));
    text_free(&text);
    pool_free(&pool);
}

static void add_pr_curve(Events *events, const char *tag, int64_t step, const ScoreCounts *counts)
{
    enum {
        TRUE_POSITIVES,
        FALSE_POSITIVES,
        TRUE_NEGATIVES,
        FALSE_NEGATIVES,
        PRECISION,
        RECALL,
        ROWS
    };
    size_t positives = 0, negatives = 0;
    for (size_t i = 0; i < SCORE_BUCKETS; i++) {
        positives += counts->positives[i];
        negatives += counts->negatives[i];
    }
    float rows[ROWS][SCORE_BUCKETS];
    size_t hits = positives, false_alarms = negatives; /* among the scores in bucket i or above */
    for (size_t i = 0; i < SCORE_BUCKETS; i++) {
        rows[TRUE_POSITIVES][i] = hits;
        rows[FALSE_POSITIVES][i] = false_alarms;
        rows[TRUE_NEGATIVES][i] = negatives - false_alarms;
        rows[FALSE_NEGATIVES][i] = positives - hits;
        rows[PRECISION][i] = (double)hits / size_max(hits + false_alarms, 1);
        rows[RECALL][i] = (double)hits / size_max(positives, 1);
        hits -= counts->positives[i];
        false_alarms -= counts->negatives[i];
    }
    Board__CurveContent settings = BOARD__CURVE_CONTENT__INIT;
    settings.thresholds = SCORE_BUCKETS;
    events_add_tensor(events, tag, step,
                      (TensorSummary){.plugin = "pr_curves",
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
    events_add_tensor(events, tag, 0,
                      (TensorSummary){.plugin = "hparams",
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
