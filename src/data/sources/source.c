/* Which files a path means, and what they hold. */
#include "data/sources/source.h"

#include <fnmatch.h>

enum { HEAD_SIZE = 512 };

/* In the order in which they are tried: the vaguest last. */
static const Format *const formats[] = {
    &tfrecord_format, &npy_format, &npz_format, &folder_format, &idx_format, &csv_format,
};

static bool refuse_impostor(const char *path, Bytes head, Error *error)
{
    const char *impostor = head.size ? bytes_impostor(head) : "empty; download or write it again";
    return !impostor || fail(error, STATUS_DATA, "%s is %s", path, impostor);
}

static bool choose_format(Source *source, Bytes head, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i]->recognise(head)) {
            source->format = formats[i];
            return source->file_count == 1 || formats[i]->has_shards ||
                   fail(error, STATUS_DATA, "%s matches %zu files, but %s data must be in one",
                        source->path, source->file_count, formats[i]->name);
        }
    }
    error_set(error, STATUS_DATA, "%s is in no format that cnet reads (", source->files[0]);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        error_append(error, "%s%s", formats[i]->name, i + 1 < COUNT_OF(formats) ? ", " : ")");
    return false;
}

typedef struct Matches {
    const char **paths;
    size_t count;
} Matches;

/* As glob does, which in glibc frees twice if an allocation fails. A folder is taken literally if
 * it exists, whatever characters its name has, and passed over if it cannot be listed. */
static Matches match(MemoryPool *pool, const char *pattern)
{
    const char *parent = path_folder(pool, pattern);
    bool literal = path_is_folder(parent) || text_equal(parent, pattern);
    Matches folders = literal ? (Matches){&parent, 1} : match(pool, parent), found = {0};
    for (size_t f = 0; f < folders.count; f++) {
        char **names;
        size_t count;
        Error error;
        if (!folder_list(pool, folders.paths[f], STATUS_DATA, &names, &count, &error) &&
            error.status == STATUS_RESOURCE)
            memory_exhausted();
        for (size_t i = 0; i < count; i++)
            if (fnmatch(path_name(pattern), names[i], FNM_PERIOD) == 0)
                POOL_PUSH(pool, found.paths, found.count,
                          path_join(pool, folders.paths[f], names[i]));
    }
    return found;
}

static bool find_files(Source *source, Error *error)
{
    const char *path = source->path;
    if (path_exists(path) || !strpbrk(path_name(path), "*?[")) {
        source->path = source_locate(source->pool, path, source->notices, error);
        POOL_PUSH(source->pool, source->files, source->file_count, source->path);
        return source->path;
    }
    Matches found = match(source->pool, path);
    source->files = found.paths;
    source->file_count = found.count;
    return source->file_count || fail(error, STATUS_DATA, "%s matches no file", path);
}

bool source_identify(Source *source, Error *error)
{
    if (!find_files(source, error))
        return false;
    if (path_is_folder(source->files[0]))
        return choose_format(source, (Bytes){"", 0}, error);
    Stream *stream = NULL;
    Bytes head = {"", 0};
    size_t file = 0;
    bool ok = true;
    for (; ok && !head.size && file < source->file_count; file++) { /* a shard may be empty */
        stream_close(stream);
        stream = stream_open(source->files[file], NULL, error);
        ok = stream && stream_peek(stream, HEAD_SIZE, &head, error);
    }
    head.size = size_min(head.size, HEAD_SIZE);
    ok = ok && refuse_impostor(source->files[file - 1], head, error) &&
         choose_format(source, head, error);
    stream_close(stream);
    return ok;
}

bool source_next(const Source *source, Cursor *cursor, RawRecord *record, Error *error)
{
    *record = (RawRecord){.bytes = {"", 0}, .row = cursor->row};
    if (!source->format->next(source, cursor, record, error))
        return false;
    cursor->row += !cursor->ended;
    return true;
}

void source_blame(const Source *source, const RawRecord *record, Error *error)
{
    if (source->format->blame)
        source->format->blame(source, record, error);
    else
        error_prepend(error, "%s: row %zu (index %zu): ", source->path, record->row + 1,
                      record->row);
}
