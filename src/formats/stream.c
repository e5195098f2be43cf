#include "formats/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/machine.h"
#include "base/text.h"

enum {
    BUFFER_SIZE = 64 << 10,
    MAX_CHARACTER = 4, /* bytes, in UTF-8 and in UTF-16 */
    MAX_GZIP_LAYERS = 4,
    MAX_DEFLATE_RATIO = 1032,
    GZIP_WINDOW = 16 + MAX_WBITS,
    BARE_WINDOW = -MAX_WBITS,
};

/* A stream is a stack of layers: a part of a file at the bottom, and converters above it. */
typedef bool Producer(Stream *stream, void *out, size_t room, size_t *got, Error *error);

struct Stream {
    const char *path;
    Producer *produce;
    Stream *inner;
    int descriptor;
    size_t offset, end; /* what is left of the file */
    z_stream inflater;
    iconv_t converter;
    bool is_gzip, finished;
    bool has_crc;
    uint32_t crc, expected_crc;
    char *buffer;
    size_t capacity, start, filled;
};

static bool damaged(const Stream *stream, const char *how, Error *error)
{
    return fail(error, STATUS_DATA, "%s: the %s data is %s; download or write the file again",
                stream->path, stream->is_gzip ? "gzip" : "zip", how);
}

static bool produce_from_file(Stream *stream, void *out, size_t room, size_t *got, Error *error)
{
    ssize_t size;
    do
        size = pread(stream->descriptor, out, size_min(room, stream->end - stream->offset),
                     (off_t)stream->offset);
    while (size < 0 && errno == EINTR);
    if (size < 0)
        return fail(error, STATUS_DATA, "%s: cannot read: %s", stream->path, strerror(errno));
    *got = (size_t)size;
    stream->offset += *got;
    return true;
}

/* Several gzip members in a row are one file, as `cat` and bgzip make them. */
static bool finish_member(Stream *stream, Error *error)
{
    Bytes ahead;
    if (!stream_peek(stream->inner, 2, &ahead, error))
        return false;
    stream->finished = !stream->is_gzip || !bytes_start_with(ahead, "\x1f\x8b");
    inflateReset(&stream->inflater);
    return true;
}

static bool produce_inflated(Stream *stream, void *out, size_t room, size_t *got, Error *error)
{
    z_stream *inflater = &stream->inflater;
    while (!*got && !stream->finished) {
        Bytes packed;
        if (!stream_peek(stream->inner, 1, &packed, error))
            return false;
        inflater->next_in = packed.data;
        inflater->avail_in = (uInt)packed.size;
        inflater->next_out = out;
        inflater->avail_out = (uInt)size_min(room, INT32_MAX);
        int result = inflate(inflater, Z_NO_FLUSH);
        stream_consume(stream->inner, packed.size - inflater->avail_in);
        *got = (size_t)(inflater->next_out - (Bytef *)out);
        if (result == Z_MEM_ERROR)
            memory_exhausted();
        if (result == Z_BUF_ERROR)
            return damaged(stream, "truncated: it ends early", error);
        if (result != Z_OK && result != Z_STREAM_END)
            return damaged(stream, "corrupt", error);
        if (result == Z_STREAM_END && !finish_member(stream, error))
            return false;
    }
    return true;
}

static bool produce_utf8(Stream *stream, void *out, size_t room, size_t *got, Error *error)
{
    Bytes wide;
    if (!stream_peek(stream->inner, MAX_CHARACTER, &wide, error))
        return false;
    char *from = (char *)wide.data, *to = out;
    size_t left = wide.size;
    iconv(stream->converter, &from, &left, &to, &room);
    stream_consume(stream->inner, wide.size - left);
    *got = (size_t)(to - (char *)out);
    return *got || !left ||
           fail(error, STATUS_DATA, "%s is not valid UTF-16; save it as UTF-8", stream->path);
}

/* Some more of the content; none only at its end. */
static bool produce(Stream *stream, void *out, size_t room, size_t *got, Error *error)
{
    *got = 0;
    if (!stream->produce(stream, out, room, got, error))
        return false;
    if (!stream->has_crc)
        return true;
    stream->crc = libdeflate_crc32(stream->crc, out, *got);
    return *got || stream->crc == stream->expected_crc ||
           damaged(stream, "corrupt: its checksum is wrong", error);
}

static void make_room(Stream *stream)
{
    stream->filled -= stream->start;
    memmove(stream->buffer, stream->buffer + stream->start, stream->filled);
    stream->start = 0;
    if (stream->filled > stream->capacity / 2) {
        stream->capacity *= 2;
        stream->buffer = memory_resize(stream->buffer, stream->capacity, 1);
    }
}

bool stream_peek(Stream *stream, size_t wanted, Bytes *ahead, Error *error)
{
    for (size_t got = 1; got && stream->filled - stream->start < wanted; stream->filled += got) {
        if (stream->capacity - stream->filled < MAX_CHARACTER)
            make_room(stream);
        if (!produce(stream, stream->buffer + stream->filled, stream->capacity - stream->filled,
                     &got, error))
            return false;
    }
    *ahead = (Bytes){stream->buffer + stream->start, stream->filled - stream->start};
    return true;
}

void stream_consume(Stream *stream, size_t size)
{
    stream->start += size;
}

bool stream_read(Stream *stream, void *out, size_t size, size_t *got, Error *error)
{
    for (*got = 0; *got < size;) {
        Bytes ahead;
        if (!stream_peek(stream, 1, &ahead, error))
            return false;
        size_t piece = size_min(ahead.size, size - *got);
        if (!piece)
            break;
        if (out)
            memcpy((char *)out + *got, ahead.data, piece);
        stream_consume(stream, piece);
        *got += piece;
    }
    return true;
}

static Stream *new_layer(const char *path, Producer *producer)
{
    Stream *stream = memory_new(1, sizeof *stream);
    *stream =
        (Stream){.path = path, .produce = producer, .descriptor = -1, .capacity = BUFFER_SIZE};
    stream->buffer = memory_resize(NULL, stream->capacity, 1);
    return stream;
}

static Stream *inflating(Stream *inner, int window)
{
    Stream *stream = new_layer(inner->path, produce_inflated);
    stream->inner = inner;
    stream->is_gzip = window == GZIP_WINDOW;
    if (inflateInit2(&stream->inflater, window) != Z_OK)
        memory_exhausted();
    return stream;
}

static Stream *open_file(const char *path, Error *error)
{
    Stream *stream = new_layer(path, produce_from_file);
    struct stat info;
    stream->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (stream->descriptor < 0 || fstat(stream->descriptor, &info) != 0) {
        error_set(error, STATUS_DATA, "%s: cannot read: %s", path, strerror(errno));
    } else if (!S_ISREG(info.st_mode)) {
        error_set(error, STATUS_DATA,
                  "%s is not a regular file; data is read more than once, so save it to one", path);
    } else {
        stream->end = (size_t)info.st_size;
        return stream;
    }
    stream_close(stream);
    return NULL;
}

static Stream *narrow_to(Stream *stream, const Member *member)
{
    stream->offset = size_min(member->offset, stream->end);
    stream->end = size_min(size_add(member->offset, member->packed_size), stream->end);
    if (member->deflated)
        stream = inflating(stream, BARE_WINDOW);
    stream->has_crc = true;
    stream->expected_crc = member->crc;
    return stream;
}

/* A TFRecord whose first record has 559,903 bytes begins like gzip. */
static bool is_gzip(Bytes head)
{
    return bytes_start_with(head, "\x1f\x8b\x08") && !bytes_start_record(head);
}

Stream *stream_open(const char *path, const Member *member, Error *error)
{
    Stream *stream = open_file(path, error);
    if (!stream || member)
        return stream ? narrow_to(stream, member) : NULL;
    Bytes head;
    for (int layers = 0; stream_peek(stream, 12, &head, error); layers++) {
        if (!is_gzip(head))
            return stream;
        if (layers == MAX_GZIP_LAYERS) {
            error_set(error, STATUS_DATA, "%s is gzipped more than %d times; unpack it", path,
                      MAX_GZIP_LAYERS);
            break;
        }
        stream = inflating(stream, GZIP_WINDOW);
    }
    stream_close(stream);
    return NULL;
}

bool stream_expect_text(Stream **stream, Error *error)
{
    Bytes head;
    if (!stream_peek(*stream, 4, &head, error))
        return false;
    const char *encoding = bytes_utf16(head);
    bool has_mark = bytes_start_with(head, "\xff\xfe") || bytes_start_with(head, "\xfe\xff");
    stream_consume(*stream, has_mark ? 2 : bytes_start_with(head, "\xef\xbb\xbf") ? 3 : 0);
    if (!encoding)
        return true;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return fail(error, STATUS_DATA, "%s is UTF-16; save it as UTF-8", (*stream)->path);
    Stream *text = new_layer((*stream)->path, produce_utf8);
    text->converter = converter;
    text->inner = *stream;
    *stream = text;
    return true;
}

void stream_close(Stream *stream)
{
    if (!stream)
        return;
    if (stream->produce == produce_inflated)
        inflateEnd(&stream->inflater);
    if (stream->produce == produce_utf8)
        iconv_close(stream->converter);
    if (stream->descriptor >= 0)
        close(stream->descriptor);
    stream_close(stream->inner);
    free(stream->buffer);
    free(stream);
}

static bool is_gzipped_once(const Stream *stream)
{
    return stream->is_gzip && !stream->inner->inner;
}

static bool declares(const Stream *stream, const Member *member, size_t size)
{
    const Stream *file = stream->inner ? stream->inner : stream;
    if (size / MAX_DEFLATE_RATIO > file->end)
        return false;
    if (member)
        return size == member->size && (member->deflated || size == file->end - file->offset);
    if (!stream->inner)
        return size == file->end;
    uint8_t trailer[4];
    return is_gzipped_once(stream) &&
           pread(file->descriptor, trailer, 4, (off_t)file->end - 4) == 4 &&
           little_endian(trailer, 4) == (uint32_t)size;
}

bool stream_measure(const char *path, const Member *member, size_t expected, size_t *size,
                    Error *error)
{
    Stream *stream = stream_open(path, member, error);
    if (!stream)
        return false;
    bool ok = true;
    if (declares(stream, member, expected))
        *size = expected;
    else if (!stream->inner && !member)
        *size = stream->end;
    else
        ok = stream_read(stream, NULL, SIZE_MAX, size, error);
    stream_close(stream);
    return ok;
}

/* Over twice as fast as zlib, but it needs the packed file in memory and explains no failure. */
static bool inflate_at_once(const char *path, void *out, size_t size)
{
    MemoryPool pool = {0};
    Error ignored;
    Bytes packed;
    size_t used = 0, available = machine_memory();
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool ok = inflater && available > size &&
              file_read(&pool, path, (available - size) / 2, STATUS_DATA, &packed, &ignored) &&
              libdeflate_gzip_decompress_ex(inflater, packed.data, packed.size, out, size, &used,
                                            NULL) == LIBDEFLATE_SUCCESS &&
              used == packed.size;
    libdeflate_free_decompressor(inflater);
    pool_free(&pool);
    return ok;
}

bool stream_load(const char *path, const Member *member, void *out, size_t size, Error *error)
{
    Stream *stream = stream_open(path, member, error);
    if (!stream)
        return false;
    bool ok = is_gzipped_once(stream) && inflate_at_once(path, out, size);
    size_t got, more;
    if (!ok && stream_read(stream, out, size, &got, error) &&
        stream_read(stream, NULL, 1, &more, error))
        ok = (got == size && !more) ||
             fail(error, STATUS_DATA, "%s does not hold the %s bytes that it declares", path,
                  format_count(size).text);
    stream_close(stream);
    return ok;
}
