#include "train/observe/progress.h"

#include "base/os/console.h"
#include "base/os/machine.h"
#include "base/text/fit.h"
#include "base/text/unicode.h"

enum { MAX_BAR_WIDTH = 20 };

#define REDRAW_SECONDS 0.1

/* The parts of the two lines, in the order in which they are left out. */
typedef enum ProgressPart {
    PART_LEARNING_RATE,
    PART_OUTPUT_LOSS,
    PART_VALIDATION_OUTPUT_LOSS,
    PART_DURATION,
    PART_METRIC,
    PART_VALIDATION_METRIC,
    PART_LOSS,
    PART_VALIDATION_LOSS,
    PART_SPEED,
    PART_TIME_LEFT,
    PART_BAR,
    PART_EPOCH,
} ProgressPart;

typedef struct ProgressLine {
    MemoryPool pool;
    const char **texts;
    FitColumn *columns; /* one for each text */
    size_t count;
} ProgressLine;

Progress progress_start(size_t epochs, size_t samples, bool quiet)
{
    return (Progress){.silent = quiet,
                      .has_bar = !quiet && console_has_status(),
                      .epochs = epochs,
                      .samples = samples,
                      .started = clock_seconds()};
}

static void add_part(ProgressLine *line, ProgressPart part, const char *text)
{
    const char *visible = unicode_make_visible(&line->pool, text);
    line->texts = pool_grow(&line->pool, line->texts, line->count, sizeof *line->texts);
    line->texts[line->count] = visible;
    POOL_PUSH(&line->pool, line->columns, line->count,
              (FitColumn){.width = unicode_width(visible), .importance = part});
}

static void add_epoch(ProgressLine *line, const Progress *progress, size_t number)
{
    ShortText total = short_printf("%zu", progress->epochs);
    add_part(line, PART_EPOCH,
             short_printf("epoch %*zu/%s", (int)strlen(total.text), number, total.text).text);
}

static ProgressPart part_of_score(const char *name)
{
    bool validation = text_starts_with(name, "val_");
    if (text_equal(name, validation ? "val_loss" : "loss"))
        return validation ? PART_VALIDATION_LOSS : PART_LOSS;
    if (text_ends_with(name, "_loss"))
        return validation ? PART_VALIDATION_OUTPUT_LOSS : PART_OUTPUT_LOSS;
    return validation ? PART_VALIDATION_METRIC : PART_METRIC;
}

static void add_score(ProgressLine *line, const char *name, double value)
{
    bool plain = value == 0 || (fabs(value) >= 1e-3 && fabs(value) < 1e5);
    add_part(line, part_of_score(name),
             pool_printf(&line->pool, plain ? "  %s %.4f" : "  %s %.3e", name, value));
}

/* Leaves out at least `least` parts, and more until the rest fit. Returns how many. */
static size_t fit_line(ProgressLine *line, size_t width, size_t least)
{
    size_t left_out = 0;
    for (; left_out < least || fit_width(line->columns, line->count) > width; left_out++)
        fit_hide_one(line->columns, line->count);
    return left_out;
}

static const char *join_parts(ProgressLine *line)
{
    Text text = {0};
    for (size_t i = 0; i < line->count; i++)
        if (!line->columns[i].hidden)
            text_add(&text, line->texts[i]);
    return text_finish(&text, &line->pool);
}

static void draw(const Progress *progress, const TrainState *state, double rate)
{
    size_t width = console_width(stderr);
    size_t bar_width = size_min(MAX_BAR_WIDTH, width / 4);
    char filled[MAX_BAR_WIDTH + 1] = {0};
    memset(filled, '=', state->position * bar_width / progress->samples);
    double left = (double)(progress->epochs - state->epoch) * progress->samples - state->position;

    ProgressLine line = {0};
    add_epoch(&line, progress, state->epoch + 1);
    add_part(&line, PART_BAR, short_printf(" [%-*s]", (int)bar_width, filled).text);
    add_part(&line, PART_SPEED,
             short_printf(" %s samples/s,", format_count((size_t)rate).text).text);
    add_part(&line, PART_TIME_LEFT,
             short_printf(" %s left", format_duration(left / rate).text).text);
    for (size_t i = 0; i < objective_results(state->tally.objective); i++)
        add_score(&line, objective_result_name(state->tally.objective, i),
                  tally_result(&state->tally, i));
    fit_line(&line, width - 1, 0);
    console_set_status(join_parts(&line));
    pool_free(&line.pool);
}

void progress_step(Progress *progress, const TrainState *state, size_t rows)
{
    if (!progress->has_bar)
        return;
    double now = clock_seconds();
    progress->seen += rows;
    if (now - progress->drawn < REDRAW_SECONDS)
        return;
    draw(progress, state, (double)progress->seen / (now - progress->started));
    progress->drawn = now;
}

void progress_clear(const Progress *progress)
{
    if (progress->has_bar)
        console_set_status("");
}

void progress_epoch(Progress *progress, const History *history)
{
    if (progress->silent)
        return;
    size_t last = history->epochs - 1;
    ProgressLine line = {0};
    add_epoch(&line, progress, history->epochs);
    for (size_t i = 0; i < history->count; i++)
        if (history_is_score(history->series[i].name))
            add_score(&line, history->series[i].name, history->series[i].values[last]);
    add_part(&line, PART_LEARNING_RATE,
             short_printf("  lr %.3g", history_find(history, "lr")[last]).text);
    ShortText duration = format_duration(history_find(history, "seconds")[last]);
    add_part(&line, PART_DURATION, short_printf("  %s", duration.text).text);

    size_t width = console_width(stderr);
    if (width) {
        size_t left_out = fit_line(&line, width, progress->left_out);
        if (left_out && !progress->left_out)
            console_say("cnet: note: not all results fit here; the run's history.csv has the rest");
        progress->left_out = left_out;
    }
    console_say("%s", join_parts(&line));
    pool_free(&line.pool);
}
