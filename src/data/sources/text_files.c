#include "data/sources/text_files.h"

#include <strings.h>

#include "data/sources/locate.h"
#include "formats/text/encoding.h"

#define SUFFIX ".txt"

enum { MAX_TEXT_BYTES = 1 << 28, FIRST_LINE_BYTES = 1 << 16 };

bool text_file_has_suffix(Bytes path)
{
    size_t length = strlen(SUFFIX);
    return path.size > length &&
           strncasecmp(bytes_after(path, path.size - length).data, SUFFIX, length) == 0;
}

/* Copies the start of a file: `wanted` bytes or a little more, unless it ends first. */
static bool read_start(MemoryPool *pool, const char *path, size_t wanted, Bytes *text, Error *error)
{
    if (path_exists(path) && !path_is_regular(path)) /* opening a pipe would wait for ever */
        return fail(error, STATUS_DATA, "%s is not a regular file", path);
    Stream *stream = stream_open_text(path, error);
    if (!stream)
        return false;
    bool ok = stream_peek(stream, wanted, text, error);
    if (ok)
        text->data = text->size ? pool_copy(pool, text->data, text->size) : "";
    stream_close(stream);
    return ok;
}

bool text_file_read(MemoryPool *pool, const char *path, Bytes *text, Error *error)
{
    if (!read_start(pool, path, MAX_TEXT_BYTES, text, error))
        return false;
    if (text->size >= MAX_TEXT_BYTES)
        return fail(error, STATUS_DATA, "%s is too long for one sample; keep it below %s", path,
                    format_bytes(MAX_TEXT_BYTES).text);
    if (bytes_contain(*text, '\0'))
        return fail(error, STATUS_DATA, "%s has a zero byte, so it is not text; save it as UTF-8",
                    path);
    return true;
}

/* Whether the first line has the column that training read, or failing a header its delimiter. */
static bool begins_as_table(MemoryPool *pool, const char *path, const PortDecoding *trained)
{
    const SourceSpec *table = &trained->options;
    Bytes start;
    Error ignored; /* it is reported when the file is read */
    if (!table->delimiter || !read_start(pool, path, FIRST_LINE_BYTES, &start, &ignored))
        return false;
    char *line = encoding_to_utf8(pool, start);
    line[strcspn(line, "\r\n")] = '\0';
    if (!table->header)
        return trained->traits.width == 1 || strchr(line, *table->delimiter);
    while (line && table->columns.count)
        if (text_equal(strsep(&line, "\",;|\t"), LIST_AT(table->columns, char *, 0)))
            return true;
    return false;
}

/* Tables are called .txt too, so one such file is a text only if nothing speaks for a table. */
static bool is_one_text(const DataSource *source, const SourceSpec *options,
                        const PortDecoding *trained, bool needs_targets)
{
    static const char *const for_tables[] = {"columns", "delimiter", "header"};
    for (size_t i = 0; i < COUNT_OF(for_tables); i++)
        if (source_spec_has(options, for_tables[i]))
            return false;
    if (!trained || needs_targets)
        return false;
    return !begins_as_table(source->pool, source->files[0], trained);
}

bool text_files_are_meant(const DataSource *source, const SourceSpec *options,
                          const PortDecoding *trained, bool needs_targets)
{
    const SourceSpec *deciding = options->features.count || !trained ? options : &trained->options;
    if (!features_are_one_text(&deciding->features))
        return false;
    DataSource found = {.path = source->path, .pool = source->pool};
    Error ignored; /* the source's own search reports it */
    if (!locate_files(&found, &ignored))
        return false;
    if (path_is_folder(found.files[0]))
        return true;
    for (size_t i = 0; i < found.file_count; i++)
        if (!text_file_has_suffix(bytes_of_text(found.files[i])))
            return false;
    bool is_pattern = !text_equal(found.path, found.files[0]);
    return is_pattern || is_one_text(&found, options, trained, needs_targets);
}
