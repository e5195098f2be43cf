/* The offsets are those of PKWARE's APPNOTE.TXT, section 4.3. */
#include "formats/zip.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

enum {
    LOCAL_SIZE = 30,
    ENTRY_SIZE = 46,
    END_SIZE = 22,
    LOCATOR_SIZE = 20,
    END64_SIZE = 56,
    MAX_COMMENT = 65535,
    MAX_DIRECTORY = 16 << 20,
    EXTRA_ZIP64 = 1,
    METHOD_DEFLATE = 8,
};

static bool damaged(const char *path, Error *error)
{
    return fail(error, STATUS_DATA,
                "%s: the zip archive is truncated or corrupt; download or write it again", path);
}

/* `size` bytes that begin with `signature`, or null. */
static const uint8_t *read_at(MemoryPool *pool, const char *path, size_t offset, size_t size,
                              const char *signature)
{
    int descriptor = size <= MAX_DIRECTORY ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return NULL;
    uint8_t *bytes = pool_alloc(pool, size, 1);
    bool ok = pread(descriptor, bytes, size, (off_t)offset) == (ssize_t)size;
    close(descriptor);
    return ok && bytes_start_with((Bytes){bytes, size}, signature) ? bytes : NULL;
}

static bool read_directory(MemoryPool *pool, const char *path, Bytes *directory)
{
    struct stat info;
    if (stat(path, &info) != 0 || info.st_size < END_SIZE)
        return false;
    size_t size = size_min((size_t)info.st_size, LOCATOR_SIZE + END_SIZE + MAX_COMMENT);
    const uint8_t *tail = read_at(pool, path, (size_t)info.st_size - size, size, "");
    if (!tail)
        return false;
    const uint8_t *end = tail + size - END_SIZE;
    for (; memcmp(end, "PK\5\6", 4) != 0; end--)
        if (end == tail)
            return false;
    size_t offset = little_endian(end + 16, 4);
    directory->size = little_endian(end + 12, 4);
    if (end - tail >= LOCATOR_SIZE && memcmp(end - LOCATOR_SIZE, "PK\6\7", 4) == 0) {
        end = read_at(pool, path, little_endian(end - LOCATOR_SIZE + 8, 8), END64_SIZE, "PK\6\6");
        if (!end)
            return false;
        directory->size = little_endian(end + 40, 8);
        offset = little_endian(end + 48, 8);
    }
    directory->data = read_at(pool, path, offset, directory->size, "");
    return directory->data;
}

/* The zip64 field has 64 bits for each number that did not fit in 32. */
static void read_extras(const uint8_t *extra, size_t size, Member *member)
{
    size_t *numbers[] = {&member->size, &member->packed_size, &member->offset};
    for (size_t at = 0; at + 4 <= size; at += 4 + little_endian(extra + at + 2, 2)) {
        if (little_endian(extra + at, 2) != EXTRA_ZIP64)
            continue;
        for (size_t i = 0, next = at + 4; i < COUNT_OF(numbers) && next + 8 <= size; i++) {
            if (*numbers[i] == UINT32_MAX) {
                *numbers[i] = little_endian(extra + next, 8);
                next += 8;
            }
        }
    }
}

bool zip_list(MemoryPool *pool, const char *path, Zip *zip, Error *error)
{
    Bytes directory;
    *zip = (Zip){0};
    if (!read_directory(pool, path, &directory))
        return damaged(path, error);
    for (size_t at = 0; at < directory.size;) {
        const uint8_t *header = (const uint8_t *)directory.data + at;
        if (directory.size - at < ENTRY_SIZE || memcmp(header, "PK\1\2", 4) != 0)
            return damaged(path, error);
        size_t name_size = little_endian(header + 28, 2),
               extra_size = little_endian(header + 30, 2);
        at += ENTRY_SIZE + name_size + extra_size + little_endian(header + 32, 2);
        if (at > directory.size)
            return damaged(path, error);
        ZipEntry entry = {
            .name = pool_printf(pool, "%.*s", (int)name_size, (const char *)header + ENTRY_SIZE),
            .method = (unsigned)little_endian(header + 10, 2),
            .encrypted = header[8] & 1,
            .member = {.offset = little_endian(header + 42, 4),
                       .packed_size = little_endian(header + 20, 4),
                       .size = little_endian(header + 24, 4),
                       .crc = (uint32_t)little_endian(header + 16, 4)},
        };
        read_extras(header + ENTRY_SIZE + name_size, extra_size, &entry.member);
        POOL_PUSH(pool, zip->entries, zip->count, entry);
    }
    return true;
}

bool zip_locate(const char *path, const ZipEntry *entry, Member *member, Error *error)
{
    if (entry->encrypted || (entry->method && entry->method != METHOD_DEFLATE))
        return fail(error, STATUS_DATA, "%s: %s is %s; write it with numpy.savez_compressed", path,
                    entry->name,
                    entry->encrypted ? "encrypted" : "compressed, but not with deflate");
    MemoryPool pool = {0};
    const uint8_t *header = read_at(&pool, path, entry->member.offset, LOCAL_SIZE, "PK\3\4");
    *member = entry->member;
    member->deflated = entry->method == METHOD_DEFLATE;
    if (header)
        member->offset +=
            LOCAL_SIZE + little_endian(header + 26, 2) + little_endian(header + 28, 2);
    bool ok = header || damaged(path, error);
    pool_free(&pool);
    return ok;
}
