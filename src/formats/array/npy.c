#include "formats/array/npy.h"

#include <ctype.h>
#include <stdlib.h>

#define NPY_MAGIC "\x93NUMPY"
#define NPY_SUFFIX ".npy"

enum { VERSION_AT = 6, LENGTH_AT = 8, LATEST_VERSION = 3 };

bool npy_recognise(Bytes head)
{
    return bytes_start_with(head, NPY_MAGIC);
}

/* The text after `'key':` in the dict, or an empty one. */
static const char *value_of(const char *dict, const char *key)
{
    const char *at = strstr(dict, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool refuse_kind(char kind, Error *error)
{
    if (kind == 'U' || kind == 'S')
        return fail(error, STATUS_DATA,
                    "the array holds text; save class names as a column of a CSV file, or number "
                    "them with numpy.unique(array, return_inverse=True)[1]");
    const char *what = "values of an unknown type";
    if (kind == 'O')
        what = "Python objects, which only pickle can read";
    else if (kind == 'c')
        what = "complex numbers";
    else if (kind == '[')
        what = "records with fields";
    return fail(error, STATUS_DATA,
                "the array holds %s; save real numbers, as in array.astype('float32')", what);
}

/* A byte order, a kind and a size, as in '<f4'. */
static bool parse_type(const char *type, Element *element, Error *error)
{
    element->swapped = *type == (MACHINE_IS_BIG_ENDIAN ? '<' : '>');
    if (*type && strchr("<>|=", *type))
        type++;
    char kind = *type;
    size_t size = kind ? strtoul(type + 1, NULL, 10) : 0;
    bool is_wide = size == 2 || size == 4 || size == 8;
    element->size = size;
    if (kind == 'f' && (is_wide || size == sizeof(long double)))
        element->kind = ELEMENT_FLOAT;
    else if (kind == 'i' && (is_wide || size == 1))
        element->kind = ELEMENT_SIGNED;
    else if ((kind == 'u' || kind == 'b') && (is_wide || size == 1))
        element->kind = ELEMENT_UNSIGNED;
    else
        return refuse_kind(kind, error);
    return true;
}

/* A tuple, as in (60000, 28, 28). Python 2 wrote an L after each number. */
static bool parse_shape(const char *shape, ArrayHeader *header, Error *error)
{
    if (*shape != '(')
        return fail(error, STATUS_DATA, "the npy header is corrupt: it has no shape");
    const char *at = shape + 1;
    while (isdigit((unsigned char)*at)) {
        if (header->rank == ARRAY_MAX_RANK)
            return fail(error, STATUS_DATA, "the array has more than %zu axes", header->rank);
        char *end;
        header->dims[header->rank++] = strtoull(at, &end, 10);
        at = end + strspn(end, "L, ");
    }
    if (*at != ')')
        return fail(error, STATUS_DATA,
                    "the npy header is corrupt: its shape is not whole numbers");
    if (!header->rank)
        return fail(error, STATUS_DATA, "the array is one number, with no axis of samples");
    return true;
}

static bool parse_dict(const char *dict, ArrayHeader *header, Error *error)
{
    header->column_major = text_starts_with(value_of(dict, "fortran_order"), "True");
    if (!parse_type(value_of(dict, "descr"), &header->element, error))
        return false;
    return parse_shape(value_of(dict, "shape"), header, error);
}

bool npy_parse_header(Bytes head, ArrayHeader *header, Error *error)
{
    const char *bytes = head.data;
    if (!npy_recognise(head) || head.size < LENGTH_AT + sizeof(uint32_t))
        return fail(error, STATUS_DATA, "the npy header is missing or truncated");
    char version = bytes[VERSION_AT];
    if (version < 1 || version > LATEST_VERSION)
        return fail(error, STATUS_DATA, "the npy version is %d; cnet reads 1 to %d", version,
                    LATEST_VERSION);
    size_t length_size = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    size_t length = bytes_little_endian(bytes + LENGTH_AT, length_size);
    *header = (ArrayHeader){.size = LENGTH_AT + length_size + length};
    if (header->size > size_min(head.size, NPY_MAX_HEADER))
        return fail(error, STATUS_DATA, "the npy header is truncated, or longer than %d bytes",
                    NPY_MAX_HEADER);
    char *dict = memory_new(length + 1, 1);
    memcpy(dict, bytes + LENGTH_AT + length_size, length);
    bool ok = parse_dict(dict, header, error);
    free(dict);
    return ok;
}

const ArchiveMember *npz_find(const Archive *archive, const char *key)
{
    for (size_t i = 0; i < archive->count; i++) {
        const char *name = archive->members[i].name;
        if (!text_starts_with(name, key))
            continue;
        const char *rest = name + strlen(key);
        if (!*rest || text_equal(rest, NPY_SUFFIX))
            return &archive->members[i];
    }
    return NULL;
}

const char *npz_key(MemoryPool *pool, const ArchiveMember *member)
{
    if (!text_ends_with(member->name, NPY_SUFFIX))
        return NULL;
    size_t length = strlen(member->name) - strlen(NPY_SUFFIX);
    return pool_printf(pool, "%.*s", (int)length, member->name);
}
