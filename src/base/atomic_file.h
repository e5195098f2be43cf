/* A file that is written a piece at a time, and appears under its name only when it is whole. Any
 * number of processes may draft the same name. A device or a pipe is written directly. */
#pragma once

#include "base/file.h"

#define DRAFT_SUFFIX ".partial"

/* Zero is a closed one. */
typedef struct Draft {
    const char *path; /* as it was given */
    const char *target, *partial;
    int descriptor;
    bool open;
} Draft;

/* A null path is standard output. */
bool draft_open(Draft *draft, MemoryPool *pool, const char *path, Error *error);

bool draft_write(Draft *draft, Bytes content, Error *error);

/* Gives the file its name. */
bool draft_commit(Draft *draft, Error *error);

/* Removes what was not committed. */
void draft_close(Draft *draft);
