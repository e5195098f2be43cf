/* Which files a path means, and what they hold. */
#include "data/source.h"

#include <ctype.h>
#include <glob.h>
#include <strings.h>

enum { HEAD_SIZE = 512 };

/* In the order in which they are tried: the vaguest last. */
static const Format *const formats[] = {
    &idx_format,
};

/* Files that often stand where data should be. */
static const struct {
    const char *start, *explanation;
} impostors[] = {
    {"<!doctype html", "an HTML page, probably a server's error message; download the data again"},
    {"<html", "an HTML page, probably a server's error message; download the data again"},
    {"<head", "an HTML page, probably a server's error message; download the data again"},
    {"<!--", "an HTML page, probably a server's error message; download the data again"},
    {"<?xml", "an XML page, probably a server's error message; download the data again"},
    {"version https://git-lfs", "a Git LFS pointer, not the data itself; run git lfs pull"},
    {"\xfd"
     "7zXZ",
     "compressed with xz; unpack it, or use gzip"},
    {"BZh9", "compressed with bzip2; unpack it, or use gzip"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip"},
    {"\x89HDF", "an HDF5 file; save its arrays with numpy.savez"},
    {"PAR1", "a Parquet file; save it as CSV"},
    {"\xd0\xcf\x11\xe0", "an Excel workbook; save it as CSV"},
    {"GIF8", "a GIF image; convert it to PNG or JPEG"},
};

static bool refuse_impostor(const char *path, Bytes head, Error *error)
{
    const char *text = head.data, *end = text + head.size;
    if (!head.size)
        return fail(error, STATUS_DATA, "%s is empty; download or write it again", path);
    text += bytes_start_with(head, "\xef\xbb\xbf") ? 3 : 0;
    while (text < end && isspace((unsigned char)*text))
        text++;
    for (size_t i = 0; i < COUNT_OF(impostors); i++) {
        size_t length = strlen(impostors[i].start);
        if ((size_t)(end - text) >= length && strncasecmp(text, impostors[i].start, length) == 0)
            return fail(error, STATUS_DATA, "%s is %s", path, impostors[i].explanation);
    }
    return true;
}

static bool choose_format(Source *source, Bytes head, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i]->recognise(head)) {
            source->format = formats[i];
            return true;
        }
    }
    error_set(error, STATUS_DATA, "%s is in no format that cnet reads (", source->files[0]);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        error_append(error, "%s%s", formats[i]->name, i + 1 < COUNT_OF(formats) ? ", " : ")");
    return false;
}

static bool find_files(Source *source, Error *error)
{
    const char *path = source->path;
    if (path_exists(path) || !strpbrk(path_name(path), "*?[")) {
        source->path = source_locate(source->pool, path, source->notices, error);
        POOL_PUSH(source->pool, source->files, source->file_count, source->path);
        return source->path;
    }
    /* The folder is taken literally if it exists, whatever characters its name has. */
    const char *folder = path_folder(source->pool, path);
    size_t literal = path_is_folder(folder) ? (size_t)(path_name(path) - path) : 0;
    Text pattern = {0};
    for (size_t i = 0; path[i]; i++)
        text_printf(&pattern, "%s%c", i < literal && strchr("*?[\\", path[i]) ? "\\" : "", path[i]);
    glob_t matches = {0};
    if (glob(text_get(&pattern), 0, NULL, &matches) == 0)
        for (size_t i = 0; i < matches.gl_pathc; i++)
            POOL_PUSH(source->pool, source->files, source->file_count,
                      pool_text(source->pool, matches.gl_pathv[i]));
    globfree(&matches);
    text_free(&pattern);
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
