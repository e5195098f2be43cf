/* Failures travel back to main as a status and a message; advice goes to stderr at once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* The values are the process's exit statuses. */
typedef enum Status {
    STATUS_OK = 0,
    STATUS_GATE = 1,     /* --min, --max or --strict */
    STATUS_USAGE = 2,    /* the command line or the spec */
    STATUS_DATA = 3,     /* data or a checkpoint is unreadable or unfit */
    STATUS_DIVERGED = 4, /* the loss or a weight is no longer finite */
    STATUS_RESOURCE = 5, /* cannot write, or out of memory */
    STATUS_SIGHUP = 129,
    STATUS_SIGINT = 130,
    STATUS_SIGTERM = 143,
} Status;

static inline bool status_is_signal(Status status)
{
    return status == STATUS_SIGHUP || status == STATUS_SIGINT || status == STATUS_SIGTERM;
}

typedef struct Error {
    Status status;
    char message[2048]; /* "where: what is wrong; the fix", without a final newline */
} Error;

void error_set(Error *error, Status status, const char *format, ...) PRINTF_LIKE(3);

/* Put text before or after the message that `error` already has. */
void error_prepend(Error *error, const char *format, ...) PRINTF_LIKE(2);
void error_append(Error *error, const char *format, ...) PRINTF_LIKE(2);

/* For `return fail(...)` in a function that returns whether it worked. */
#define fail(error, status, ...) (error_set(error, status, __VA_ARGS__), false)

enum { NOTICES_REMEMBERED = 1024 };

/* Where advice goes. A null pointer drops it. */
typedef struct Notices {
    bool quiet;                        /* drop notes; warnings are always shown */
    int warnings;                      /* how many were given */
    uint64_t said[NOTICES_REMEMBERED]; /* the hashes of the latest ones */
} Notices;

/* Something that is probably a mistake, with its fix. The same words are said only once. */
void notice_warn(Notices *notices, const char *format, ...) PRINTF_LIKE(2);

/* Something worth knowing that needs no action. */
void notice_note(Notices *notices, const char *format, ...) PRINTF_LIKE(2);
