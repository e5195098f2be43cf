#include "formats/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <libdeflate.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/os/inputs.h"
#include "base/os/interrupt.h"
#include "base/os/machine.h"
#include "base/os/pipe.h"
#include "base/text/text.h"
#include "formats/magic.h"
#include "formats/text/encoding.h"

enum {
    BUFFER_SIZE = 64 << 10,
    DIRECT_READ_SIZE = 256 << 10, /* small enough to be checksummed while it is in the cache */
    MAX_CHARACTER = 4,            /* bytes, in UTF-8 and in UTF-16 */
    SIGNAL_MILLISECONDS = 250,    /* between looks for a signal that another thread has caught */
    MAX_GZIP_LAYERS = 4,
    MAX_DEFLATE_RATIO = 1032,
    GZIP_WINDOW = 16 + MAX_WBITS, /* zlib's way to ask for a gzip wrapper */
    ZLIB_WINDOW = MAX_WBITS,      /* for its own */
    BARE_WINDOW = -MAX_WBITS,     /* and for none */
    GZIP_SIZE_BYTES = 4,          /* a gzip file ends with the low 32 bits of its content's size */
};

/* Writes some more of the content to `out`, and sets *got, which was 0. None means the end. */
typedef bool StreamProducer(Stream *stream, void *out, size_t room, size_t *got, Error *error);

/* A stream is a stack of layers: a file or a member at the bottom, and converters above it. */
struct Stream {
    const char *path;
    StreamProducer *produce;
    Stream *inner;

    int descriptor; /* a file */
    size_t offset, file_size;
    StreamIdler *idle; /* if it is read live */
    void *idle_context;
    ArchiveReader *member; /* or a member */
    z_stream inflater;     /* or deflated data */
    bool is_gzip, is_zlib, finished;
    iconv_t converter; /* or UTF-16 */

    bool has_crc; /* it is the top layer of a member */
    uint32_t crc, expected_crc;

    char *buffer; /* the bytes from `start` to `filled` are not yet consumed */
    size_t capacity, start, filled;
};

static bool damaged(const Stream *stream, const char *how, Error *error)
{
    const char *wrapper = stream->is_zlib ? "zlib" : "zip";
    return fail(error, STATUS_DATA, "%s: the %s data is %s; download or write the file again",
                stream->path, stream->is_gzip ? "gzip" : wrapper, how);
}

static bool produce_from_file(Stream *stream, void *out, size_t room, size_t *got, Error *error)
{
    ssize_t size;
    do
        size = pread(stream->descriptor, out, size_min(room, stream->file_size - stream->offset),
                     (off_t)stream->offset);
    while (size < 0 && errno == EINTR);
    if (size < 0)
        return fail(error, STATUS_DATA, "%s: cannot read: %s", stream->path, strerror(errno));
    *got = (size_t)size;
    stream->offset += *got;
    return true;
}

static bool is_ready(const Stream *stream, int milliseconds)
{
    return poll(&(struct pollfd){.fd = stream->descriptor, .events = POLLIN}, 1, milliseconds) > 0;
}

static bool produce_live(Stream *stream, void *out, size_t room, size_t *got, Error *error)
{
    if (stream->finished) /* a terminal would go on after its end */
        return true;
    if (!is_ready(stream, 0)) {
        if (!stream->idle(stream->idle_context, error))
            return false;
        while (!is_ready(stream, SIGNAL_MILLISECONDS))
            if (interrupt_pending())
                return fail(error, interrupt_pending(), "interrupted");
    }
    ssize_t size = file_get_some(stream->descriptor, out, room);
    if (size < 0)
        return fail(error, STATUS_DATA, "%s: cannot read: %s", stream->path, strerror(errno));
    *got = (size_t)size;
    stream->finished = !size;
    return true;
}

static bool produce_from_member(Stream *stream, void *out, size_t room, size_t *got, Error *error)
{
    return archive_read(stream->member, out, room, got, error);
}

/* Several gzip members in a row are one file, as `cat` and bgzip make them. */
static bool finish_inflating(Stream *stream, Error *error)
{
    Bytes ahead;
    if (!stream_peek(stream->inner, strlen(MAGIC_GZIP), &ahead, error))
        return false;
    stream->finished = !stream->is_gzip || !bytes_start_with(ahead, MAGIC_GZIP);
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
        if (result == Z_STREAM_END && !finish_inflating(stream, error))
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
    if (left && !*got)
        return fail(error, STATUS_DATA, "%s is not valid UTF-16; save it as UTF-8", stream->path);
    return true;
}

/* The layer's producer, and the checksum of what it yields. */
static bool produce(Stream *stream, void *out, size_t room, size_t *got, Error *error)
{
    if (!stream->produce(stream, out, room, got, error))
        return false;
    if (!stream->has_crc)
        return true;
    stream->crc = libdeflate_crc32(stream->crc, out, *got);
    if (!*got && stream->crc != stream->expected_crc)
        return damaged(stream, "corrupt: its checksum is wrong", error);
    return true;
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
    while (stream->filled - stream->start < wanted) {
        if (stream->capacity - stream->filled < MAX_CHARACTER)
            make_room(stream);
        size_t got = 0;
        if (!produce(stream, stream->buffer + stream->filled, stream->capacity - stream->filled,
                     &got, error))
            return false;
        if (!got)
            break;
        stream->filled += got;
    }
    *ahead = (Bytes){stream->buffer + stream->start, stream->filled - stream->start};
    return true;
}

static bool is_live(const Stream *stream)
{
    return stream->inner ? is_live(stream->inner) : stream->produce == produce_live;
}

bool stream_peek_head(Stream *stream, size_t wanted, Bytes *head, Error *error)
{
    if (!is_live(stream))
        return stream_peek(stream, wanted, head, error);
    for (size_t known = 0;; known = head->size) {
        if (!stream_peek(stream, known + 1, head, error))
            return false;
        if (head->size == known || head->size >= wanted || bytes_contain(*head, '\n'))
            return true;
    }
}

void stream_consume(Stream *stream, size_t size)
{
    stream->start += size;
}

/* Drops up to `limit` bytes, and counts them. */
static bool discard(Stream *stream, size_t limit, size_t *count, Error *error)
{
    for (*count = 0; *count < limit;) {
        Bytes ahead;
        if (!stream_peek(stream, 1, &ahead, error))
            return false;
        size_t piece = size_min(ahead.size, limit - *count);
        if (!piece)
            break;
        stream_consume(stream, piece);
        *count += piece;
    }
    return true;
}

bool stream_skip(Stream *stream, size_t size, Error *error)
{
    size_t count;
    return discard(stream, size, &count, error);
}

static Stream *new_layer(const char *path, StreamProducer *producer)
{
    Stream *stream = memory_new(1, sizeof *stream);
    *stream =
        (Stream){.path = path, .produce = producer, .descriptor = -1, .capacity = BUFFER_SIZE};
    stream->buffer = memory_resize(NULL, stream->capacity, 1);
    return stream;
}

static Stream *add_inflater(Stream *inner, int window)
{
    Stream *stream = new_layer(inner->path, produce_inflated);
    stream->inner = inner;
    stream->is_gzip = window == GZIP_WINDOW;
    stream->is_zlib = window == ZLIB_WINDOW;
    if (inflateInit2(&stream->inflater, window) != Z_OK)
        memory_exhausted();
    return stream;
}

static Stream *open_file(const char *path, Error *error)
{
    const char *file = pipe_as_file(path, error);
    if (!file)
        return NULL;
    Stream *stream = new_layer(path, produce_from_file);
    struct stat info;
    inputs_add(path);
    stream->descriptor = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (stream->descriptor < 0 || fstat(stream->descriptor, &info) != 0) {
        error_set(error, STATUS_DATA, "%s: cannot read: %s", path, strerror(errno));
    } else if (!S_ISREG(info.st_mode)) {
        error_set(error, STATUS_DATA, "%s is not a regular file or a pipe; save the data to one",
                  path);
    } else {
        stream->file_size = (size_t)info.st_size;
        return stream;
    }
    stream_close(stream);
    return NULL;
}

static Stream *open_member(const char *path, const ArchiveMember *member, Error *error)
{
    ArchiveReader *reader = archive_open(path, member, error);
    if (!reader)
        return NULL;
    Stream *stream = new_layer(path, produce_from_member);
    stream->member = reader;
    if (member->method == ARCHIVE_DEFLATED)
        stream = add_inflater(stream, BARE_WINDOW);
    stream->has_crc = true;
    stream->expected_crc = member->crc;
    return stream;
}

/* Takes off any gzip or zlib. It closes `stream` on failure. */
static Stream *unwrap(Stream *stream, Error *error)
{
    for (int layers = 0;; layers++) {
        Bytes head;
        if (!stream_peek_head(stream, MAGIC_ZLIB_HEAD_SIZE, &head, error))
            break;
        if (magic_is_zlib_tfrecord(head))
            return add_inflater(stream, ZLIB_WINDOW);
        if (!magic_is_gzip(head))
            return stream;
        if (layers == MAX_GZIP_LAYERS) {
            error_set(error, STATUS_DATA, "%s is gzipped more than %d times; unpack it",
                      stream->path, MAX_GZIP_LAYERS);
            break;
        }
        stream = add_inflater(stream, GZIP_WINDOW);
    }
    stream_close(stream);
    return NULL;
}

Stream *stream_open(const char *path, const ArchiveMember *member, Error *error)
{
    if (member)
        return open_member(path, member, error);
    Stream *stream = open_file(path, error);
    return stream ? unwrap(stream, error) : NULL;
}

Stream *stream_open_live(const char *path, StreamIdler *idle, void *context, Error *error)
{
    inputs_add(path);
    int descriptor = file_open_to_read(path, 0);
    if (descriptor < 0) {
        error_set(error, STATUS_DATA, "%s: cannot read: %s", path, strerror(errno));
        return NULL;
    }
    Stream *stream = new_layer(path, produce_live);
    stream->descriptor = descriptor;
    stream->idle = idle;
    stream->idle_context = context;
    return unwrap(stream, error);
}

bool stream_give_back(Stream *stream, Error *error)
{
    while (path_is_pipe(stream->path)) {
        Bytes ahead;
        if (!stream_peek(stream, 1, &ahead, error))
            return false;
        if (!ahead.size)
            break;
        if (!pipe_give_back(stream->path, ahead, error))
            return false;
        stream_consume(stream, ahead.size);
    }
    return true;
}

/* Returns `stream` or a layer over it; null on failure. */
static Stream *decode_text(Stream *stream, Error *error)
{
    Bytes head;
    if (!stream_peek_head(stream, MAX_CHARACTER, &head, error))
        return NULL;
    const char *utf16 = encoding_find_utf16(head);
    stream_consume(stream, encoding_bom_size(head));
    if (!utf16)
        return stream;
    iconv_t converter = iconv_open("UTF-8", utf16);
    if ((intptr_t)converter == -1) {
        error_set(error, STATUS_DATA, "%s is UTF-16; save it as UTF-8", stream->path);
        return NULL;
    }
    Stream *text = new_layer(stream->path, produce_utf8);
    text->converter = converter;
    text->inner = stream;
    return text;
}

Stream *stream_as_text(Stream *stream, Error *error)
{
    Stream *text = decode_text(stream, error);
    if (!text)
        stream_close(stream);
    return text;
}

Stream *stream_open_text(const char *path, Error *error)
{
    Stream *stream = stream_open(path, NULL, error);
    return stream ? stream_as_text(stream, error) : NULL;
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
    archive_close(stream->member);
    stream_close(stream->inner);
    free(stream->buffer);
    free(stream);
}

static bool is_gzipped_once(const Stream *stream)
{
    return stream->is_gzip && !stream->inner->inner;
}

static bool member_declares(const ArchiveMember *member, size_t size)
{
    if (size != member->size)
        return false;
    if (member->method == ARCHIVE_STORED)
        return size == member->packed_size;
    return size / MAX_DEFLATE_RATIO <= member->packed_size;
}

static bool gzip_declares(const Stream *stream, size_t size)
{
    const Stream *file = stream->inner;
    if (!is_gzipped_once(stream) || size / MAX_DEFLATE_RATIO > file->file_size)
        return false;
    uint8_t trailer[GZIP_SIZE_BYTES];
    off_t offset = (off_t)file->file_size - GZIP_SIZE_BYTES;
    if (pread(file->descriptor, trailer, GZIP_SIZE_BYTES, offset) != GZIP_SIZE_BYTES)
        return false;
    return bytes_little_endian(trailer, GZIP_SIZE_BYTES) == (uint32_t)size;
}

bool stream_measure(const char *path, const ArchiveMember *member, size_t expected, size_t *size,
                    Error *error)
{
    *size = expected;
    if (member && member_declares(member, expected))
        return true;
    Stream *stream = stream_open(path, member, error);
    if (!stream)
        return false;
    bool ok = true;
    if (stream->produce == produce_from_file)
        *size = stream->file_size;
    else if (!gzip_declares(stream, expected))
        ok = discard(stream, SIZE_MAX, size, error);
    stream_close(stream);
    return ok;
}

/* Over twice as fast as zlib, but it needs the packed file in memory and explains no failure. */
static bool inflate_at_once(const char *path, void *out, size_t size)
{
    size_t available = machine_memory();
    if (available <= size)
        return false;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return false;
    MemoryPool pool = {0};
    Error ignored;
    Bytes packed;
    /* No budget has an entry for it, so it must be small beside the data. */
    enum { ALWAYS_SMALL = 16 << 20, SMALL_SHARE = 8 };
    size_t limit = size_min((available - size) / 2, size_max(ALWAYS_SMALL, size / SMALL_SHARE));
    const char *file = pipe_as_file(path, &ignored);
    bool ok = file && file_read(&pool, file, limit, STATUS_DATA, &packed, &ignored);
    if (ok) {
        size_t used = 0;
        enum libdeflate_result result = libdeflate_gzip_decompress_ex(
            inflater, packed.data, packed.size, out, size, &used, NULL);
        ok = result == LIBDEFLATE_SUCCESS && used == packed.size;
    }
    libdeflate_free_decompressor(inflater);
    pool_free(&pool);
    return ok;
}

/* What is not in the buffer already goes straight to `out`, which spares a copy. */
static bool read_all(Stream *stream, char *out, size_t size, Error *error)
{
    size_t done = size_min(stream->filled - stream->start, size);
    memcpy(out, stream->buffer + stream->start, done);
    stream_consume(stream, done);
    while (done < size) {
        size_t got = 0, room = size_min(size - done, DIRECT_READ_SIZE);
        if (!produce(stream, out + done, room, &got, error))
            return false;
        if (!got)
            break;
        done += got;
    }
    /* Looking past the end also makes the wrapper compare its checksum. */
    Bytes rest;
    if (!stream_peek(stream, 1, &rest, error))
        return false;
    if (done != size || rest.size)
        return fail(error, STATUS_DATA, "%s does not hold the %s bytes that it declares",
                    stream->path, format_count(size).text);
    return true;
}

bool stream_load(const char *path, const ArchiveMember *member, void *out, size_t size,
                 Error *error)
{
    Stream *stream = stream_open(path, member, error);
    if (!stream)
        return false;
    bool ok = is_gzipped_once(stream) && inflate_at_once(path, out, size);
    if (!ok)
        ok = read_all(stream, out, size, error);
    stream_close(stream);
    return ok;
}
