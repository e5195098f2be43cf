#include "base/text/fold.h"

#include "base/text/unicode.h"

enum { BELOW_LABEL_INDENT = 2 };

/* A command that ends a message is there to be copied, so it gets a line of its own. */
#define COMMAND_MARK ": cnet "

/* The bytes of `line` that go into `room` columns. At least one, so that folding ends. */
static size_t find_break(const char *line, size_t room)
{
    size_t fits = unicode_cut_width(line, room);
    if (!line[fits])
        return fits;
    const char *command = strstr(line, COMMAND_MARK);
    if (command && command < line + fits && unicode_width(command + strlen(": ")) <= room)
        return (size_t)(command - line) + strlen(":");
    size_t start = strspn(line, " ");
    for (size_t at = fits; at > start; at--)
        if (line[at] == ' ' && line[at - 1] != ' ')
            return at;
    for (size_t at = fits; at > start + 1; at--)
        if (line[at - 1] == '/')
            return at;
    return size_max(fits, 1);
}

void fold_line(Text *text, const char *line, size_t width, size_t indent)
{
    size_t margin = 0;
    do {
        size_t length = width ? find_break(line, width - margin) : strlen(line);
        text_printf(text, "%*s%.*s\n", (int)margin, "", (int)length, line);
        line += length;
        line += strspn(line, " ");
        margin = size_min(indent, width / 2);
    } while (*line);
}

void fold_row(Text *text, const char *line, size_t width)
{
    size_t margin = strspn(line, " ");
    const char *gap = strstr(line + margin, "  ");
    if (!gap || !width || unicode_width(line) <= width) {
        fold_line(text, line, width, margin);
        return;
    }
    MemoryPool pool = {0};
    const char *words = gap + strspn(gap, " ");
    size_t column = unicode_width(line) - unicode_width(words);
    size_t first_word = unicode_width(pool_printf(&pool, "%.*s", (int)strcspn(words, " "), words));
    if (column <= width / 2 && column + first_word <= width) {
        fold_line(text, line, width, column);
    } else {
        size_t indent = margin + BELOW_LABEL_INDENT;
        fold_line(text, pool_printf(&pool, "%.*s", (int)(gap - line), line), width, margin);
        fold_line(text, pool_printf(&pool, "%*s%s", (int)indent, "", words), width, indent);
    }
    pool_free(&pool);
}
