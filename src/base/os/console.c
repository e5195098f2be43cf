#include "base/os/console.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text/fold.h"
#include "base/text/unicode.h"

enum { DEFAULT_WIDTH = 80, MESSAGE_INDENT = 2, MAX_STATUS_BYTES = 1024 };

#define NEXT_LINE "\n  "

#define ANSI_CYAN "\033[36m"
#define ANSI_RESET "\033[0m"
#define ANSI_CLEAR_TO_END "\033[K"
#define WIPE_LINE "\r" ANSI_CLEAR_TO_END

/* A process has one stderr, and so one of these. */
static struct {
    pthread_mutex_t mutex;          /* guards `drawing`, and the order of writes to stderr */
    char drawing[MAX_STATUS_BYTES]; /* the bytes that draw the line; empty if there is none */
    atomic_bool shown;
} status = {.mutex = PTHREAD_MUTEX_INITIALIZER};

size_t console_width(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : DEFAULT_WIDTH;
}

/* In one write, so that the lines of several processes do not mix. */
static void write_above_status(const char *lines)
{
    pthread_mutex_lock(&status.mutex);
    fprintf(stderr, "%s%s%s", status.shown ? WIPE_LINE : "", lines, status.drawing);
    pthread_mutex_unlock(&status.mutex);
}

void console_print(FILE *stream, const char *lines)
{
    MemoryPool pool = {0};
    Text text = {0};
    size_t width = console_width(stream);
    for (char *rest = pool_text(&pool, lines); rest && *rest;)
        fold_row(&text, unicode_make_visible(&pool, strsep(&rest, "\n")), width);
    if (stream == stderr)
        write_above_status(text_get(&text));
    else
        fputs(text_get(&text), stream); /* main checks the stream */
    text_free(&text);
    pool_free(&pool);
}

void console_say(const char *format, ...)
{
    MemoryPool pool = {0};
    Text message = {0}, text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);

    size_t width = console_width(stderr);
    for (char *line = text_finish(&message, &pool); line;) {
        char *end = strstr(line, NEXT_LINE);
        if (end)
            *end = '\0';
        fold_line(&text, unicode_make_visible(&pool, line), width, MESSAGE_INDENT);
        line = end ? end + 1 : NULL;
    }
    write_above_status(text_get(&text));
    text_free(&text);
    pool_free(&pool);
}

bool console_has_status(void)
{
    const char *term = getenv("TERM");
    return console_width(stderr) && !(term && text_equal(term, "dumb"));
}

static void add_drawing(Text *drawing, const char *line)
{
    MemoryPool pool = {0};
    const char *no_color = getenv("NO_COLOR");
    bool color = !(no_color && *no_color);
    char *visible = unicode_make_visible(&pool, line);
    /* The last column stays empty, since the cursor needs one. */
    visible[unicode_cut_width(visible, console_width(stderr) - 1)] = '\0';
    visible[unicode_cut_bytes(visible, MAX_STATUS_BYTES / 2)] = '\0';
    text_printf(drawing, "\r%s%s%s" ANSI_CLEAR_TO_END, color ? ANSI_CYAN : "", visible,
                color ? ANSI_RESET : "");
    pool_free(&pool);
}

void console_set_status(const char *line)
{
    Text drawing = {0};
    if (*line)
        add_drawing(&drawing, line);
    pthread_mutex_lock(&status.mutex);
    snprintf(status.drawing, sizeof status.drawing, "%s", text_get(&drawing));
    if (*line)
        fputs(status.drawing, stderr);
    else if (status.shown)
        fputs(WIPE_LINE, stderr);
    status.shown = *line != '\0';
    pthread_mutex_unlock(&status.mutex);
    text_free(&drawing);
}

void console_say_last(const char *line)
{
    if (status.shown)
        (void)!write(STDERR_FILENO, WIPE_LINE, strlen(WIPE_LINE));
    (void)!write(STDERR_FILENO, line, strlen(line));
}
