/* A checkpoint, through to a network with its training state. So that mutations get anywhere, the
 * checksum is made right, and a file that begins with "measured" gets the length of its first line
 * as that of its header. */
#include "formats/safetensors/format.h"
#include "fuzz.h"
#include "spec/json_parse.h"
#include "train/optimizers/optimizer.h"
#include "train/save/train_checkpoint.h"
#include "train/trainer.h"

#define PATH "model.safetensors"

static size_t count_at(const Tree *list, size_t index)
{
    size_t count = 0;
    if (list && index < list->count)
        tree_json_count(list->entries[index].value, &count);
    return count;
}

static uint64_t hash_tensor(MemoryPool *pool, const char *name, const Tree *entry, Bytes data)
{
    const Tree *offsets = tree_get(entry, "data_offsets"), *shape = tree_get(entry, "shape");
    size_t begin = count_at(offsets, 0), end = count_at(offsets, 1);
    if (!shape || begin > end || end > data.size)
        return 0;
    size_t *extents = pool_alloc(pool, shape->count, sizeof *extents);
    for (size_t i = 0; i < shape->count; i++)
        extents[i] = count_at(shape, i);
    const char *dtype = tree_json_string(tree_get(entry, "dtype"), "");
    return hash_bytes((const char *)data.data + begin, end - begin,
                      safetensors_seed(name, dtype, extents, shape->count));
}

static uint64_t checksum(MemoryPool *pool, const Tree *header, Bytes data)
{
    uint64_t sum = 0;
    const Tree *metadata = tree_get(header, SAFETENSORS_METADATA);
    if (!metadata || metadata->kind != TREE_MAP)
        return 0;
    for (size_t i = 0; i < metadata->count; i++)
        sum += safetensors_hash_metadatum(metadata->entries[i].key,
                                          tree_json_string(metadata->entries[i].value, ""));
    for (size_t i = 0; i < header->count; i++)
        if (header->entries[i].value != metadata)
            sum += hash_tensor(pool, header->entries[i].key, header->entries[i].value, data);
    return sum;
}

/* Only a checksum of zeros is replaced, which leaves room for wrong ones. */
static void mend(MemoryPool *pool, char *file, size_t size)
{
    char *text = file + SAFETENSORS_PREFIX;
    size_t rest = size - SAFETENSORS_PREFIX;
    const char *newline = memchr(text, '\n', rest);
    if (!newline || memcmp(file, "measured", SAFETENSORS_PREFIX) != 0)
        return;
    uint64_t length = (uint64_t)(newline + 1 - text);
    memcpy(file, &length, sizeof length);
    size_t width = strlen(hash_digits(0).text);
    char *digits = memmem(text, length, hash_digits(0).text, width);
    Bytes json = {memcpy(pool_alloc(pool, length + 1, 1), text, length), length};
    Error ignored;
    const Tree *header = tree_parse_json(pool, json, (Place){0}, &ignored);
    if (digits)
        memcpy(digits,
               hash_digits(checksum(pool, header, (Bytes){text + length, rest - length})).text,
               width);
}

Bytes fuzz_mend_checkpoint(MemoryPool *pool, Bytes input)
{
    char *file = pool_copy(pool, input.data, input.size);
    if (input.size > SAFETENSORS_PREFIX)
        mend(pool, file, input.size);
    return (Bytes){file, input.size};
}

/* What could be loaded can be saved again. */
static void expect_saving(const Trainer *trainer)
{
    SafetensorsBuffer buffer = {0};
    Error error;
    bool saved = train_checkpoint_encode(&buffer, &trainer->spec, &trainer->network,
                                         &trainer->state, NULL, &error);
    fuzz_expect(saved || error.status == STATUS_RESOURCE, error.message);
    safetensors_buffer_free(&buffer);
}

/* The decoding is only understood when data is opened with it. */
static void open_data(const Spec *spec, Network *network)
{
    static const char table[] = "a,b,c,label\n1,2,3,cat\n4,5,6,dog\n";
    const char *path = "table.csv";
    if (!path_exists(path))
        fuzz_write(path, (Bytes){table, sizeof table - 1});
    DataRequest request = spec_data_request(spec, network, true, NULL);
    Error error;
    dataset_close(data_open_files(&path, 1, NULL, 0, &request, &error));
}

static bool resume(const Checkpoint *checkpoint, Trainer *trainer, Error *error)
{
    Network *network = &trainer->network;
    const Spec *spec = &trainer->spec;
    if (!spec_from_checkpoint(&network->pool, checkpoint, NO_OVERRIDES, &trainer->spec, error))
        return false;
    if (!trainer_build(trainer, 1, 0, error))
        return false;
    if (!checkpoint_load_decoding(checkpoint, network->decoding, error))
        return false;
    open_data(spec, network);
    state_start(&trainer->state, network, &spec->optimizer, trainer->callbacks.count,
                trainer->collections.count);
    if (!model_allocate(&network->pool, &network->model, optimizer_slots(&spec->optimizer), error))
        return false;
    if (!train_checkpoint_restore(checkpoint, spec, network, &trainer->state, error))
        return false;
    expect_saving(trainer);
    return true;
}

bool fuzz_checkpoint(MemoryPool *pool, Bytes input, Error *error)
{
    fuzz_write(PATH, fuzz_mend_checkpoint(pool, input));
    Checkpoint checkpoint = {0};
    Network network = {0};
    Trainer trainer = {0};
    bool ok = checkpoint_open(&checkpoint, PATH, error);
    if (ok)
        ok = network_load(&network, &checkpoint, 1, error);
    network_close(&network);
    if (ok)
        ok = resume(&checkpoint, &trainer, error);
    trainer_close(&trainer);
    checkpoint_close(&checkpoint);
    return ok;
}
