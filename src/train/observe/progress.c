#include "train/observe/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/os/machine.h"

enum { BAR_WIDTH = 20, DEFAULT_COLUMNS = 80 };

#define REDRAW_SECONDS 0.1

#define ANSI_CYAN "\033[36m"
#define ANSI_RESET "\033[0m"
#define ANSI_CLEAR_TO_END "\033[K"

Progress progress_start(size_t epochs, size_t samples, bool quiet)
{
    const char *term = getenv("TERM"), *no_color = getenv("NO_COLOR");
    bool terminal = !quiet && isatty(STDERR_FILENO) && !(term && text_equal(term, "dumb"));
    if (terminal)
        setvbuf(stderr, NULL, _IOLBF, BUFSIZ); /* see draw */
    return (Progress){.silent = quiet,
                      .terminal = terminal,
                      .color = terminal && !(no_color && *no_color),
                      .epochs = epochs,
                      .samples = samples,
                      .started = clock_seconds()};
}

static void add_epoch(Text *line, const Progress *progress, size_t number)
{
    ShortText total = short_printf("%zu", progress->epochs);
    text_printf(line, "epoch %*zu/%s", (int)strlen(total.text), number, total.text);
}

static void add_value(Text *line, const char *name, double value)
{
    bool plain = value == 0 || (fabs(value) >= 1e-3 && fabs(value) < 1e5);
    text_printf(line, plain ? "  %s %.4f" : "  %s %.3e", name, value);
}

static int terminal_width(void)
{
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
        return DEFAULT_COLUMNS;
    return size.ws_col;
}

static void draw(const Progress *progress, const TrainState *state, double rate)
{
    double left = (double)(progress->epochs - state->epoch) * progress->samples - state->position;
    Text line = {0};
    add_epoch(&line, progress, state->epoch + 1);
    text_add(&line, " [");
    for (size_t i = 0; i < BAR_WIDTH; i++)
        text_add(&line, i < state->position * BAR_WIDTH / progress->samples ? "=" : " ");
    text_printf(&line, "] %s samples/s, %s left", format_count((size_t)rate).text,
                format_duration(left / rate).text);
    /* Only whole results, and never the last column, after which a terminal would wrap. */
    size_t room = (size_t)terminal_width() - 1, shown = size_min(line.length, room);
    for (size_t i = 0; i < objective_results(state->tally.objective); i++) {
        add_value(&line, objective_result_name(state->tally.objective, i),
                  tally_result(&state->tally, i));
        if (line.length <= room)
            shown = line.length;
    }
    fprintf(stderr, "\r%s%.*s%s" ANSI_CLEAR_TO_END, progress->color ? ANSI_CYAN : "", (int)shown,
            line.bytes, progress->color ? ANSI_RESET : "");
    fflush(stderr);
    /* This waits in the buffer, and so wipes the bar just before whatever anyone prints next. */
    fputs("\r" ANSI_CLEAR_TO_END, stderr);
    text_free(&line);
}

void progress_step(Progress *progress, const TrainState *state, size_t rows)
{
    if (!progress->terminal)
        return;
    double now = clock_seconds();
    progress->seen += rows;
    if (now - progress->drawn < REDRAW_SECONDS)
        return;
    draw(progress, state, (double)progress->seen / (now - progress->started));
    progress->drawn = now;
}

void progress_clear(Progress *progress)
{
    if (progress->terminal)
        fflush(stderr);
}

void progress_epoch(Progress *progress, const History *history)
{
    if (progress->silent)
        return;
    size_t last = history->epochs - 1;
    Text line = {0};
    add_epoch(&line, progress, history->epochs);
    for (size_t i = 0; i < history->count; i++)
        if (history_is_score(history->series[i].name))
            add_value(&line, history->series[i].name, history->series[i].values[last]);
    fprintf(stderr, "%s  lr %.3g  %s\n", text_get(&line), history_find(history, "lr")[last],
            format_duration(history_find(history, "seconds")[last]).text);
    text_free(&line);
}
