/* Breaking a line so that a terminal need not. Widths are in columns, and a width of 0 is no limit.
 * Both functions add whole lines to `text`, each with its newline. */
#pragma once

#include "base/text/text.h"

/* Breaks at spaces, and indents all lines but the first. A word that is wider than a line is broken
 * too, after a slash if it has one. */
void fold_line(Text *text, const char *line, size_t width, size_t indent);

/* For a line that may be a label, two or more spaces, and words. The words stay in their column if
 * that leaves them room, and otherwise go below the label. */
void fold_row(Text *text, const char *line, size_t width);
