#include "formats/array/idx.h"

#include "formats/stream.h"

enum { TYPE_AT = 2, RANK_AT = 3, MAGIC_SIZE = 4, AXIS_SIZE = 4 };
enum { MAX_HEADER = MAGIC_SIZE + AXIS_SIZE * ARRAY_MAX_RANK };

/* Of size 0 if the code means nothing. */
static Element element_of(uint8_t code)
{
    switch (code) {
    case 0x08:
        return element_big_endian(ELEMENT_UNSIGNED, 1);
    case 0x09:
        return element_big_endian(ELEMENT_SIGNED, 1);
    case 0x0B:
        return element_big_endian(ELEMENT_SIGNED, 2);
    case 0x0C:
        return element_big_endian(ELEMENT_SIGNED, 4);
    case 0x0D:
        return element_big_endian(ELEMENT_FLOAT, 4);
    case 0x0E:
        return element_big_endian(ELEMENT_FLOAT, 8);
    default:
        return (Element){0};
    }
}

/* A rank, a type and two zeros. */
static bool has_reversed_magic(Bytes head)
{
    if (head.size < MAGIC_SIZE)
        return false;
    const uint8_t *magic = head.data;
    bool has_rank = magic[0] >= 1 && magic[0] <= ARRAY_MAX_RANK;
    return has_rank && element_of(magic[1]).size && !magic[2] && !magic[3];
}

bool idx_recognise(Bytes head)
{
    const uint8_t *magic = head.data;
    return (head.size >= 2 && !magic[0] && !magic[1]) || has_reversed_magic(head);
}

static bool refuse_little_endian(const char *path, Error *error)
{
    return fail(error, STATUS_DATA,
                "%s: the header is little-endian, but IDX is big-endian; write it with "
                "struct.pack('>I', ...)",
                path);
}

static bool refuse_truncated(const char *path, Error *error)
{
    return fail(error, STATUS_DATA, "%s is truncated: it ends within its IDX header", path);
}

static bool parse_header(const char *path, Bytes head, ArrayHeader *header, Error *error)
{
    const uint8_t *bytes = head.data;
    if (head.size < MAGIC_SIZE)
        return refuse_truncated(path, error);
    if (has_reversed_magic(head))
        return refuse_little_endian(path, error);
    *header = (ArrayHeader){.element = element_of(bytes[TYPE_AT]), .rank = bytes[RANK_AT]};
    if (!header->element.size)
        return fail(error, STATUS_DATA,
                    "%s: the IDX header has type 0x%02X; the types are 0x08, 0x09 and 0x0B to 0x0E",
                    path, bytes[TYPE_AT]);
    if (header->rank < 1 || header->rank > ARRAY_MAX_RANK)
        return fail(error, STATUS_DATA, "%s: the IDX header has %zu axes; cnet reads 1 to %d", path,
                    header->rank, ARRAY_MAX_RANK);
    header->size = MAGIC_SIZE + AXIS_SIZE * header->rank;
    if (head.size < header->size)
        return refuse_truncated(path, error);
    for (size_t i = 0; i < header->rank; i++)
        header->dims[i] = bytes_big_endian(bytes + MAGIC_SIZE + AXIS_SIZE * i, AXIS_SIZE);
    return true;
}

bool idx_read_header(const char *path, ArrayHeader *header, Error *error)
{
    Stream *stream = stream_open(path, NULL, error);
    if (!stream)
        return false;
    Bytes head;
    bool ok = stream_peek(stream, MAX_HEADER, &head, error);
    if (ok)
        ok = parse_header(path, head, header, error);
    stream_close(stream);
    return ok;
}

void idx_explain_mismatch(const char *path, const ArrayHeader *header, Error *error)
{
    ArrayHeader reversed = *header;
    for (size_t i = 0; i < header->rank; i++)
        reversed.dims[i] = __builtin_bswap32((uint32_t)header->dims[i]);
    size_t expected = array_file_size(&reversed), size;
    if (expected == array_file_size(header))
        return;
    Error ignored;
    if (stream_measure(path, NULL, expected, &size, &ignored) && size == expected)
        refuse_little_endian(path, error);
}
