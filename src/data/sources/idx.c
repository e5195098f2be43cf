/* IDX, the format of MNIST: two zeros, a type, a rank, and a 32-bit size an axis, then the
 * elements. Everything is big-endian. */
#include "data/sources/array.h"

enum { MAGIC_SIZE = 4, AXIS_SIZE = 4 };

/* Of size 0 if the code means nothing. */
static Element element_of(uint8_t code)
{
    static const Element elements[] = {
        [0x08] = {ELEMENT_UNSIGNED, 1, false},
        [0x09] = {ELEMENT_SIGNED, 1, false},
        [0x0B] = {ELEMENT_SIGNED, 2, !MACHINE_IS_BIG_ENDIAN},
        [0x0C] = {ELEMENT_SIGNED, 4, !MACHINE_IS_BIG_ENDIAN},
        [0x0D] = {ELEMENT_FLOAT, 4, !MACHINE_IS_BIG_ENDIAN},
        [0x0E] = {ELEMENT_FLOAT, 8, !MACHINE_IS_BIG_ENDIAN},
    };
    return elements[code < COUNT_OF(elements) ? code : 0];
}

static bool has_reversed_magic(Bytes head)
{
    const uint8_t *magic = head.data;
    return head.size >= MAGIC_SIZE && magic[0] && magic[0] <= MAX_RANK + 1 &&
           element_of(magic[1]).size && !magic[2] && !magic[3];
}

static bool idx_recognise(Bytes head)
{
    return (head.size >= 2 && big_endian(head.data, 2) == 0) || has_reversed_magic(head);
}

static bool refuse_little_endian(const char *path, Error *error)
{
    return fail(error, STATUS_DATA,
                "%s: the header is little-endian, but IDX is big-endian; write it with "
                "struct.pack('>I', ...)",
                path);
}

static bool parse_header(Bytes head, Array *array, Array *reversed, Error *error)
{
    const uint8_t *bytes = head.data;
    if (has_reversed_magic(head))
        return refuse_little_endian(array->path, error);
    if (head.size >= MAGIC_SIZE) {
        array->element = element_of(bytes[2]);
        array->rank = bytes[3];
        if (!array->element.size)
            return fail(error, STATUS_DATA,
                        "%s: the IDX header has type 0x%02X; the types are 0x08, 0x09 and 0x0B to "
                        "0x0E",
                        array->path, bytes[2]);
        if (array->rank < 1 || array->rank > MAX_RANK + 1)
            return fail(error, STATUS_DATA, "%s: the IDX header has %zu axes; cnet reads 1 to %d",
                        array->path, array->rank, MAX_RANK + 1);
    }
    array->header_size = MAGIC_SIZE + AXIS_SIZE * array->rank;
    if (head.size < array->header_size)
        return fail(error, STATUS_DATA, "%s is truncated: it ends within its IDX header",
                    array->path);
    *reversed = *array;
    for (size_t i = 0; i < array->rank; i++) {
        array->dims[i] = big_endian(bytes + MAGIC_SIZE + AXIS_SIZE * i, AXIS_SIZE);
        reversed->dims[i] = little_endian(bytes + MAGIC_SIZE + AXIS_SIZE * i, AXIS_SIZE);
    }
    return true;
}

static bool idx_open(Source *source, Error *error)
{
    Array array = {.path = source->files[0]}, reversed;
    Bytes head;
    Stream *stream = stream_open(array.path, NULL, error);
    bool ok = stream &&
              stream_peek(stream, MAGIC_SIZE + AXIS_SIZE * (MAX_RANK + 1), &head, error) &&
              parse_header(head, &array, &reversed, error);
    stream_close(stream);
    if (!ok || array_open(source, &array, error))
        return ok;
    Error ignored;
    size_t size, otherwise = array_file_size(&reversed);
    if (otherwise != array_file_size(&array) &&
        stream_measure(array.path, NULL, otherwise, &size, &ignored) && size == otherwise)
        return refuse_little_endian(array.path, error);
    return false;
}

const Format idx_format = {
    .name = "IDX",
    .options = "columns",
    .recognise = idx_recognise,
    .open = idx_open,
    .next = array_next,
    .pick = array_pick,
    .load = array_load,
};
