/* The members of a zip archive, through libzip. Failures are STATUS_DATA and name the file. */
#pragma once

#include "formats/bytes.h"

typedef enum ArchiveMethod { ARCHIVE_STORED, ARCHIVE_DEFLATED, ARCHIVE_OTHER } ArchiveMethod;

/* One file within an archive, as the archive's directory declares it. */
typedef struct ArchiveMember {
    const char *name;
    size_t index;
    size_t size;
    size_t packed_size; /* no more than the whole archive has */
    uint32_t crc;       /* CRC-32 of the content */
    ArchiveMethod method;
    bool is_encrypted;
} ArchiveMember;

typedef struct Archive {
    ArchiveMember *members;
    size_t count;
} Archive;

bool archive_recognise(Bytes head);

/* The directory is in `pool`, and no file stays open. */
bool archive_list(MemoryPool *pool, const char *path, Archive *archive, Error *error);

/* The bytes of one member as they are packed. A Stream inflates them and compares the checksum, in
 * a third of the time that libzip's checksum takes. Each reader opens the archive for itself,
 * because libzip's handles cannot be shared between threads or with a forked child. */
typedef struct ArchiveReader ArchiveReader;

/* `path` must outlive the reader. Null on failure. */
ArchiveReader *archive_open(const char *path, const ArchiveMember *member, Error *error);

/* Up to `room` bytes. None means the end of the member. */
bool archive_read(ArchiveReader *reader, void *out, size_t room, size_t *got, Error *error);

/* Accepts null. */
void archive_close(ArchiveReader *reader);
