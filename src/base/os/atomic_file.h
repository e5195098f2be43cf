/* Replacing a file so that, whatever happens, its name holds the old content or the new, whole.
 *
 * The content goes to NAME.PID.partial, which is synced and renamed; then the folder is synced.
 * Any number of processes may replace one name at once. The new file has the mode that the umask
 * gives. A file that the command reads (inputs.h) is refused with STATUS_USAGE; other failures are
 * STATUS_RESOURCE. */
#pragma once

#include "base/os/file.h"

#define ATOMIC_FILE_SUFFIX ".partial"

typedef enum AtomicFlags {
    /* For a name that cnet chose. A link that has the name is replaced, never followed. */
    ATOMIC_DEFAULT = 0,
    /* For a path that the user gave. A link is followed; a device or a pipe is written in place. */
    ATOMIC_USER_PATH = 1 << 0,
    /* The descriptor can read too, and stays open from the commit to atomic_file_close. */
    ATOMIC_READ_BACK = 1 << 1,
    /* Saves one wait for the disk: a power cut may bring back the old file, but tears neither. */
    ATOMIC_NO_FOLDER_SYNC = 1 << 2,
    /* Saves both waits, for a cache whose checksums reveal what a power cut has torn. */
    ATOMIC_NO_SYNC = 1 << 3,
} AtomicFlags;

/* Opens, writes, commits and closes. */
bool file_replace(const char *path, Bytes content, AtomicFlags flags, Error *error);

/* Adds to a file that this process has put in place, and syncs it. A failure takes back what was
 * added. */
bool file_append(const char *path, Bytes content, Error *error);

/* Removes a file or a link, if there is one. */
bool file_remove(const char *path, Error *error);

/* A file that is written in pieces. Zero is a closed one. */
typedef struct AtomicFile {
    bool open;
    int descriptor; /* while it is open, for the caller to seek, truncate or write through */
    AtomicFlags flags;
    MemoryPool pool;
    const char *path;      /* as it was given, for messages */
    const char *target;    /* the name to replace */
    const char *temporary; /* null after the commit, and for what is written in place */
} AtomicFile;

/* A null path is standard output. After a failure, `file` is closed. */
bool atomic_file_open(AtomicFile *file, const char *path, AtomicFlags flags, Error *error);

bool atomic_file_write(AtomicFile *file, Bytes content, Error *error);

/* Gives the file its name. Whether or not that works, atomic_file_close must follow. */
bool atomic_file_commit(AtomicFile *file, Error *error);

/* Removes what was not committed. */
void atomic_file_close(AtomicFile *file);

/* Removes the temporary files that dead writers of `path` have left. */
void atomic_file_remove_leftovers(const char *path);

/* Whether `name` is that of a temporary file whose writer has died. This process must not be
 * writing in that folder, since a dead one may have had the same process ID. */
bool atomic_file_is_abandoned(const char *name);
