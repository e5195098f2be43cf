#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(Error *error, const char *format, va_list arguments)
{
    size_t used = strlen(error->message);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
}

void error_set(Error *error, Status status, const char *format, ...)
{
    Error fresh = {.status = status}; /* the arguments may point into `error` */
    va_list arguments;
    va_start(arguments, format);
    append(&fresh, format, arguments);
    va_end(arguments);
    *error = fresh;
}

void error_prepend(Error *error, const char *format, ...)
{
    Error longer = {.status = error->status};
    va_list arguments;
    va_start(arguments, format);
    append(&longer, format, arguments);
    va_end(arguments);
    error_append(&longer, "%s", error->message);
    *error = longer;
}

void error_append(Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
}

static void show(const char *kind, const char *format, va_list arguments)
{
    Error line = {0};
    append(&line, format, arguments);
    fprintf(stderr, "cnet: %s: %s\n", kind, line.message);
}

void notice_warn(Notices *notices, const char *format, ...)
{
    if (!notices)
        return;
    notices->warnings++;
    va_list arguments;
    va_start(arguments, format);
    show("warning", format, arguments);
    va_end(arguments);
}

void notice_note(Notices *notices, const char *format, ...)
{
    if (!notices || notices->quiet)
        return;
    va_list arguments;
    va_start(arguments, format);
    show("note", format, arguments);
    va_end(arguments);
}
