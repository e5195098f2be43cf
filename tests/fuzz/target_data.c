/* A data file, opened and read to its end. An input is five characters and then the file: they
 * choose, from `a` on, the model's input and target, the options of x and y, and the pipeline. */
#include <math.h>

#include "data/sources/source.h"
#include "formats/crc32c.h"
#include "formats/magic.h"
#include "fuzz.h"

extern const SourceFormat idx_format, npy_format, npz_format, tfrecord_format;

enum { CHOICES = 5 };

#define CHOOSE(table, letter) (table)[(uint8_t)((letter) - 'a') % COUNT_OF(table)]

static const Port inputs[] = {
    {.name = "in", .shape = {1, {3}}, .kind = PORT_VALUES},
    {.name = "in", .shape = {1, {1}}, .kind = PORT_VALUES},
    {.name = "in", .shape = {3, {4, 5, 3}}, .kind = PORT_VALUES},
    {.name = "in", .shape = {3, {2, 3, 1}}, .kind = PORT_VALUES},
    {.name = "in", .shape = {1, {3}}, .kind = PORT_INDICES, .classes = 100},
    {.name = "in", .shape = {3, {2, 2, 4}}, .kind = PORT_VALUES},
};

static const Port targets[] = {
    {0},
    {.name = "out", .is_target = true, .kind = PORT_INDICES, .classes = 3},
    {.name = "out", .is_target = true, .shape = {1, {3}}, .kind = PORT_ONE_HOT, .classes = 3},
    {.name = "out", .is_target = true, .shape = {1, {1}}, .kind = PORT_BINARY, .classes = 2},
    {.name = "out", .is_target = true, .shape = {1, {3}}, .kind = PORT_VALUES},
    {.name = "out", .is_target = true, .shape = {2, {2, 3}}, .kind = PORT_INDICES, .classes = 200},
};

static const char *const options[] = {
    "",
    "columns: 0..2",
    "columns: -1",
    "columns: [a, b..c]",
    "transpose: true",
    "label_offset: 1",
    "scale: 0.5, offset: -1",
    "key: x",
    "key: name",
    "key: x, dtype: float16",
    "dtype: uint16",
    "resize: [2, 3]",
    "header: false",
    "header: true, delimiter: ';', decimal: ','",
    "delimiter: ' '",
};

static const char *const pipelines[] = {
    "pipeline: {stream: false}",
    "pipeline: {stream: true, shuffle_buffer: 3}",
    "pipeline: {stream: false, skip_corrupt: true}",
    "pipeline: {stream: true, skip_corrupt: true}",
    "validation_split: 0.4",
    "validation_split: 0.4, stratify: true",
};

/* A PNG of one grey pixel, for a table to name. */
static const char pixel[] = "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\b\0\0\0\0:~\x9bU"
                            "\0\0\0\nIDATx\x9c"
                            "c`\0\0\0\2\0\1H\xaf\xa4q\0\0\0\0IEND\xae"
                            "B`\x82";

static void expect_fit(const Port *port, const Batch *batch, size_t column)
{
    const Column *values = &batch->columns[column];
    fuzz_expect(values->size == shape_size(port->shape), "a sample has the size of its port");
    for (size_t row = 0; row < batch->rows; row++) {
        const void *sample = batch_sample(batch, column, row);
        for (size_t i = 0; i < values->size; i++) {
            float value = values->dtype == DTYPE_U8 ? (float)((const uint8_t *)sample)[i]
                                                    : ((const float *)sample)[i];
            fuzz_expect(isfinite(value), "every value is finite");
            fuzz_expect(port->kind != PORT_INDICES ||
                            (value >= 0 && value < (float)port->classes && value == floorf(value)),
                        "every index is in range");
        }
    }
}

static bool read_all(Dataset *dataset, const DataRequest *request, Error *error)
{
    size_t seen = 0;
    Batch batch;
    if (!dataset_begin(dataset, (DataPass){.batch_size = 64, .shuffle = true}, error))
        return false;
    do {
        if (!dataset_next(dataset, &batch, error))
            return false;
        for (size_t i = 0; batch.rows && i < request->port_count; i++)
            expect_fit(&request->ports[i], &batch, i);
        seen += batch.rows;
    } while (batch.rows);
    fuzz_expect(seen == dataset_count(dataset), "a pass yields every sample");
    return true;
}

static bool read_file(MemoryPool *pool, const char *choices, Bytes file, Error *error)
{
    fuzz_write("file", file);
    Port ports[] = {CHOOSE(inputs, choices[0]), CHOOSE(targets, choices[1])};
    const char *y = CHOOSE(options, choices[3]);
    const char *yaml =
        pool_printf(pool, "{train: {x: {path: file, %s}, y: %s}, %s}", CHOOSE(options, choices[2]),
                    ports[1].name && *y ? pool_printf(pool, "{path: file, %s}", y) : "null",
                    CHOOSE(pipelines, choices[4]));
    const Tree *tree = tree_parse(pool, (Bytes){yaml, strlen(yaml)}, "data", error);
    DataSpec spec = {0};
    fuzz_expect(tree && record_read(pool, &data_record, "data", tree, &spec, error),
                error->message);
    DataRequest request = {.ports = ports,
                           .port_count = ports[1].name ? 2 : 1,
                           .threads = 1,
                           .decoding = decoding_new(pool)};
    Dataset *train = NULL, *validation = NULL;
    bool ok = data_open_training(&spec, &request, &train, &validation, error);
    if (ok) {
        ok = read_all(train, &request, error) &&
             (!validation || read_all(validation, &request, error));
        dataset_close(validation);
        dataset_close(train);
    }
    return ok;
}

static Bytes file_of(Bytes input)
{
    size_t skipped = size_min(input.size, CHOICES);
    return (Bytes){(const char *)input.data + skipped, input.size - skipped};
}

/* cnet goes by content, so without this every target would drift to the vaguest format. */
static bool read_as(const SourceFormat *format, MemoryPool *pool, Bytes input, Error *error)
{
    Bytes file = file_of(input);
    if (!file.size || !(format->recognise(file) || bytes_start_with(file, MAGIC_GZIP)))
        return fail(error, STATUS_DATA, "this is for another target than %s", format->name);
    return read_file(pool, input.data, file, error);
}

bool fuzz_idx(MemoryPool *pool, Bytes input, Error *error)
{
    return read_as(&idx_format, pool, input, error);
}

bool fuzz_npy(MemoryPool *pool, Bytes input, Error *error)
{
    return read_as(npz_format.recognise(file_of(input)) ? &npz_format : &npy_format, pool, input,
                   error);
}

bool fuzz_csv(MemoryPool *pool, Bytes input, Error *error)
{
    if (!path_exists("a.png"))
        fuzz_write("a.png", (Bytes){pixel, sizeof pixel - 1});
    if (input.size < CHOICES)
        return fail(error, STATUS_DATA, "there is no file after the choices");
    return read_file(pool, input.data, file_of(input), error);
}

/* Puts the checksum of `size` bytes after them, unless it says KEEP there. */
static void seal(uint8_t *bytes, size_t size)
{
    uint32_t crc = crc32c_masked(bytes, size);
    if (memcmp(bytes + size, "KEEP", sizeof crc) != 0)
        for (size_t i = 0; i < sizeof crc; i++)
            bytes[size + i] = (uint8_t)(crc >> 8 * i);
}

bool fuzz_tfrecord(MemoryPool *pool, Bytes input, Error *error)
{
    enum { LENGTH = 8, CRC = 4 };
    uint8_t *bytes = pool_copy(pool, input.data, input.size);
    bool is_gzip = bytes_start_with(file_of(input), MAGIC_GZIP);
    for (size_t at = CHOICES; !is_gzip && at + LENGTH + CRC <= input.size;) {
        size_t length = bytes_little_endian(bytes + at, LENGTH);
        seal(bytes + at, LENGTH);
        at += LENGTH + CRC;
        if (size_add(length, CRC) > input.size - at)
            break;
        seal(bytes + at, length);
        at += length + CRC;
    }
    return read_as(&tfrecord_format, pool, (Bytes){bytes, input.size}, error);
}
