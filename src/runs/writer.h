/* A thread that replaces files (file_replace) in the order given, so that nobody waits for fsync.
 *
 * The first failure sticks: every later job is dropped, so that no file gets ahead of the one that
 * failed, and every later call returns it. One thread at a time may call these functions. */
#pragma once

#include "base/os/file.h"

typedef struct Writer Writer;

typedef struct WriteJob {
    const char *const *paths; /* each gets the content, in turn; copied */
    size_t path_count;
    Bytes content;                  /* borrowed until writer_reclaim or writer_wait returns */
    void (*prepare)(void *context); /* optional: finishes the content, on the writer's thread */
    void *context;
    bool appends;
} WriteJob;

Writer *writer_start(Error *error);

bool writer_submit(Writer *writer, WriteJob job, Error *error);

/* For small files: the content is copied. */
bool writer_submit_copy(Writer *writer, const char *path, Bytes content, Error *error);

/* Likewise, but the content is added to the end of the file: see file_append. */
bool writer_submit_append(Writer *writer, const char *path, Bytes content, Error *error);

/* Waits until no job needs `content`. */
bool writer_reclaim(Writer *writer, Bytes content, Error *error);

/* Waits until every job is done. */
bool writer_wait(Writer *writer, Error *error);

/* The time spent on the disk so far. */
double writer_seconds(Writer *writer);

/* Finishes the jobs and frees the writer, which may be null. To learn of a failure, wait first. */
void writer_stop(Writer *writer);
