#include "data/sources/registry.h"

#include "data/sources/locate.h"
#include "formats/magic.h"

/* In the order in which they are tried: the vaguest last. */
/* clang-format off */
#define FORMATS(X) \
    X(tfrecord_format) \
    X(npy_format) \
    X(npz_format) \
    X(folder_format) \
    X(idx_format) \
    X(csv_format)
/* clang-format on */

#define DECLARE(format) extern const SourceFormat format;
#define ADDRESS(format) &(format),

FORMATS(DECLARE)
static const SourceFormat *const formats[] = {FORMATS(ADDRESS)};

enum { HEAD_SIZE = 512 };

static bool choose_format(DataSource *source, Bytes head, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (!formats[i]->recognise(head))
            continue;
        source->format = formats[i];
        if (source->file_count > 1 && !formats[i]->has_shards)
            return fail(error, STATUS_DATA, "%s matches %zu files, but %s data must be in one",
                        source->path, source->file_count, formats[i]->name);
        return true;
    }
    error_set(error, STATUS_DATA, "%s is in no format that cnet reads (", source->files[0]);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        error_append(error, "%s%s", formats[i]->name, i + 1 < COUNT_OF(formats) ? ", " : ")");
    return false;
}

bool source_is_binary(Bytes head)
{
    for (size_t i = 0; head.size && i < COUNT_OF(formats); i++)
        if (formats[i] != &csv_format && formats[i]->recognise(head))
            return true;
    return magic_wrong_format(head) != NULL;
}

static bool read_head(const char *path, char head[HEAD_SIZE], size_t *size, Error *error)
{
    Stream *stream = stream_open(path, NULL, error);
    if (!stream)
        return false;
    Bytes ahead;
    bool ok = stream_peek(stream, HEAD_SIZE, &ahead, error);
    if (ok) {
        *size = size_min(ahead.size, HEAD_SIZE);
        memcpy(head, ahead.data, *size);
    }
    stream_close(stream);
    return ok;
}

bool source_identify(DataSource *source, Error *error)
{
    if (!locate_files(source, error))
        return false;
    if (path_is_folder(source->files[0]))
        return choose_format(source, bytes_of_text(""), error);
    for (size_t i = 0; i < source->file_count; i++) {
        char bytes[HEAD_SIZE];
        Bytes head = {.data = bytes};
        if (!read_head(source->files[i], bytes, &head.size, error))
            return false;
        if (!head.size)
            continue; /* a shard may be empty */
        const char *wrong = magic_wrong_format(head);
        if (wrong)
            return fail(error, STATUS_DATA, "%s is %s", source->files[i], wrong);
        if (bytes_start_with(head, "{\"") || bytes_start_with(head, "[{"))
            return fail(error, STATUS_DATA,
                        "%s is JSON; save it as CSV. Only cnet predict reads JSON Lines, from a "
                        ".jsonl file or with --x -",
                        source->files[i]);
        return choose_format(source, head, error);
    }
    return fail(error, STATUS_DATA, "%s is empty; download or write it again",
                source->files[source->file_count - 1]);
}

bool source_identify_texts(DataSource *source, Error *error)
{
    source->format = &texts_format;
    return locate_files(source, error);
}

bool source_format_takes(const SourceFormat *format, const char *option)
{
    return strstr(short_printf(" %s ", format->options).text, short_printf(" %s ", option).text);
}

bool source_option_is_particular(const char *option)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (source_format_takes(formats[i], option))
            return true;
    return false;
}
