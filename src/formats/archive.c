#include "formats/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <zip.h>

#include "base/os/pipe.h"
#include "formats/gzip_source.h"
#include "formats/magic.h"

struct ArchiveReader {
    const char *path;
    zip_t *zip;
    size_t index;
    zip_file_t *file;
    bool is_stored, has_begun;
};

bool archive_recognise(Bytes head)
{
    /* The header of the first member, or the end of an archive that has none. */
    return bytes_start_with(head, "PK\3\4") || bytes_start_with(head, "PK\5\6");
}

static bool cannot_read(const char *path, int number, Error *error)
{
    return fail(error, STATUS_DATA, "%s: cannot read: %s", path, strerror(number));
}

/* libzip reports some failed allocations as damage to the archive, so errno is asked too. It must
 * have been cleared before the call that failed. */
static bool explain(const char *path, const zip_error_t *cause, Error *error)
{
    int code = zip_error_code_zip(cause);
    if (code == ZIP_ER_MEMORY || errno == ENOMEM)
        memory_exhausted();
    if (code == ZIP_ER_NOENT)
        return cannot_read(path, ENOENT, error);
    if (code == ZIP_ER_OPEN || code == ZIP_ER_READ)
        return cannot_read(path, zip_error_code_system(cause), error);
    return fail(error, STATUS_DATA,
                "%s: the zip archive is truncated or corrupt; download or write it again", path);
}

/* If the file cannot be read, libzip will say why. */
static bool is_gzipped(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    char head[MAGIC_HEAD_SIZE];
    ssize_t size = file_get(descriptor, head, sizeof head);
    close(descriptor);
    return size > 0 && magic_is_gzip((Bytes){head, (size_t)size});
}

/* Sets *size, unless that is null, to the bytes of the archive. Null on failure. */
static zip_t *open_zip(const char *path, size_t *size, Error *error)
{
    const char *file = pipe_as_file(path, error);
    if (!file)
        return NULL;
    bool has_gzip = is_gzipped(file);
    zip_error_t cause;
    zip_error_init(&cause);
    errno = 0;
    zip_source_t *source =
        has_gzip ? gzip_source_create(file, &cause) : zip_source_file_create(file, 0, -1, &cause);
    zip_t *zip = source ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
    if (!zip) {
        explain(path, &cause, error);
        zip_source_free(source);
    }
    zip_error_fini(&cause);
    zip_stat_t info;
    if (zip && size)
        *size = zip_source_stat(source, &info) == 0 ? info.size : 0;
    return zip;
}

static ArchiveMethod method_of(const zip_stat_t *entry)
{
    switch (entry->comp_method) {
    case ZIP_CM_STORE:
        return ARCHIVE_STORED;
    case ZIP_CM_DEFLATE:
        return ARCHIVE_DEFLATED;
    default:
        return ARCHIVE_OTHER;
    }
}

static bool list_members(MemoryPool *pool, const char *path, zip_t *zip, size_t size,
                         Archive *archive, Error *error)
{
    archive->count = (size_t)zip_get_num_entries(zip, 0);
    archive->members = pool_alloc(pool, archive->count, sizeof *archive->members);
    for (size_t i = 0; i < archive->count; i++) {
        zip_stat_t entry;
        errno = 0;
        if (zip_stat_index(zip, i, ZIP_FL_ENC_RAW, &entry) != 0)
            return explain(path, zip_get_error(zip), error);
        archive->members[i] = (ArchiveMember){
            .name = pool_text(pool, entry.name),
            .index = i,
            .size = entry.size,
            .packed_size = size_min(entry.comp_size, size),
            .crc = entry.crc,
            .method = method_of(&entry),
            .is_encrypted = entry.encryption_method != ZIP_EM_NONE,
        };
    }
    return true;
}

bool archive_list(MemoryPool *pool, const char *path, Archive *archive, Error *error)
{
    size_t size;
    zip_t *zip = open_zip(path, &size, error);
    if (!zip)
        return false;
    bool ok = list_members(pool, path, zip, size, archive, error);
    zip_discard(zip);
    return ok;
}

static bool open_member(ArchiveReader *reader, Error *error)
{
    errno = 0;
    reader->file = zip_fopen_index(reader->zip, reader->index, ZIP_FL_COMPRESSED);
    if (!reader->file)
        return explain(reader->path, zip_get_error(reader->zip), error);
    return true;
}

ArchiveReader *archive_open(const char *path, const ArchiveMember *member, Error *error)
{
    if (member->is_encrypted || member->method == ARCHIVE_OTHER) {
        error_set(error, STATUS_DATA, "%s: %s is %s; write it with numpy.savez_compressed", path,
                  member->name,
                  member->is_encrypted ? "encrypted" : "compressed, but not with deflate");
        return NULL;
    }
    zip_t *zip = open_zip(path, NULL, error);
    if (!zip)
        return NULL;
    ArchiveReader *reader = memory_new(1, sizeof *reader);
    *reader = (ArchiveReader){.path = path,
                              .zip = zip,
                              .index = member->index,
                              .is_stored = member->method == ARCHIVE_STORED};
    if (open_member(reader, error))
        return reader;
    archive_close(reader);
    return NULL;
}

/* libzip checksums a stored member even if it is asked for the packed bytes, which makes streaming
 * one over half as slow again. It does not if reading begins after the member's start, so the
 * first read is followed by a new handle and a seek. */
static bool reopen_at(ArchiveReader *reader, zip_int64_t offset, Error *error)
{
    zip_fclose(reader->file);
    if (!open_member(reader, error))
        return false;
    if (zip_fseek(reader->file, offset, SEEK_SET) != 0)
        return explain(reader->path, zip_file_get_error(reader->file), error);
    return true;
}

bool archive_read(ArchiveReader *reader, void *out, size_t room, size_t *got, Error *error)
{
    errno = 0;
    zip_int64_t size = zip_fread(reader->file, out, room);
    if (size < 0)
        return explain(reader->path, zip_file_get_error(reader->file), error);
    *got = (size_t)size;
    if (reader->is_stored && !reader->has_begun) {
        reader->has_begun = true;
        return reopen_at(reader, size, error);
    }
    return true;
}

void archive_close(ArchiveReader *reader)
{
    if (!reader)
        return;
    if (reader->file)
        zip_fclose(reader->file);
    zip_discard(reader->zip);
    free(reader);
}
