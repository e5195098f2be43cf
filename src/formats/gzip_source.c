#include "formats/gzip_source.h"

#include <errno.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/memory.h"

typedef struct GzipSource {
    gzFile file;
    zip_uint64_t size; /* of the content */
    zip_error_t cause;
} GzipSource;

static zip_int64_t note_failure(GzipSource *source)
{
    int code;
    gzerror(source->file, &code);
    if (code == Z_MEM_ERROR)
        memory_exhausted();
    zip_error_set(&source->cause, code == Z_ERRNO ? ZIP_ER_READ : ZIP_ER_COMPRESSED_DATA, errno);
    return -1;
}

static zip_int64_t read_content(GzipSource *source, void *out, zip_uint64_t room)
{
    int got = gzread(source->file, out, (unsigned)size_min(room, INT32_MAX));
    return got < 0 ? note_failure(source) : got;
}

static zip_int64_t seek_content(GzipSource *source, zip_int64_t offset)
{
    if (offset < 0)
        return -1;
    return gzseek(source->file, offset, SEEK_SET) < 0 ? note_failure(source) : 0;
}

static void free_source(GzipSource *source)
{
    gzclose(source->file);
    zip_error_fini(&source->cause);
    free(source);
}

static zip_int64_t serve(void *state, void *data, zip_uint64_t length, zip_source_cmd_t command)
{
    GzipSource *source = state;
    zip_stat_t *info = data;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_OPEN:
        return seek_content(source, 0);
    case ZIP_SOURCE_READ:
        return read_content(source, data, length);
    case ZIP_SOURCE_TELL:
        return gztell(source->file);
    case ZIP_SOURCE_SEEK:
        return seek_content(
            source, zip_source_seek_compute_offset((zip_uint64_t)gztell(source->file), source->size,
                                                   data, length, &source->cause));
    case ZIP_SOURCE_STAT:
        info->size = source->size;
        info->valid |= ZIP_STAT_SIZE;
        return sizeof *info;
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&source->cause, data, length);
    case ZIP_SOURCE_FREE:
        free_source(source);
        return 0;
    default:
        return 0;
    }
}

/* The trailer has only the low 32 bits of the size, and only of the last gzip member. */
static bool measure(GzipSource *source)
{
    char discarded[BUFSIZ];
    for (;;) {
        zip_int64_t got = read_content(source, discarded, sizeof discarded);
        if (got <= 0)
            return got == 0;
        source->size += (zip_uint64_t)got;
    }
}

zip_source_t *gzip_source_create(const char *path, zip_error_t *cause)
{
    gzFile file = gzopen(path, "rbe");
    if (!file) {
        zip_error_set(cause, ZIP_ER_OPEN, errno);
        return NULL;
    }
    GzipSource *source = memory_new(1, sizeof *source);
    source->file = file;
    zip_error_init(&source->cause);
    zip_source_t *created = NULL;
    if (measure(source))
        created = zip_source_function_create(serve, source, cause);
    else
        zip_error_set(cause, zip_error_code_zip(&source->cause),
                      zip_error_code_system(&source->cause));
    if (!created)
        free_source(source);
    return created;
}
