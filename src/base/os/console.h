/* What people read, on standard output and standard error. All of it is made visible (see
 * unicode_add_visible), and on a terminal it is folded to the width. A pipe gets each line whole.
 *
 * The last line of a terminal's stderr may be a status line. Messages from any thread appear above
 * it, so nothing else may write to stderr while there is one. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* In columns; 0 if `stream` is no terminal. */
size_t console_width(FILE *stream);

/* Prints lines of results or help. A name in them must not hold a newline: see console_say. */
void console_print(FILE *stream, const char *lines);

/* Prints a message on stderr, and a newline. Only "\n  " begins another line of it, so a newline in
 * a name cannot pass for the start of another message. */
void console_say(const char *format, ...) PRINTF_LIKE(1);

/* Whether stderr can have a status line. */
bool console_has_status(void);

/* Replaces the status line, or takes it down for "". What does not fit is cut off. */
void console_set_status(const char *line);

/* Prints a short `line` as it is, just before the process ends. It neither allocates nor waits. */
void console_say_last(const char *line);
