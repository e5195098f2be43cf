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
