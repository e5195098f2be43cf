/* A checkpoint, through to a network with its training state. So that mutations get anywhere, the
 * checksum is made right, and a file that begins with "measured" gets the length of its first line
 * as that of its header. */
#include "formats/safetensors/format.h"
#include "fuzz.h"
#include "train/optimizers/optimizer.h"
#include "train/save/train_checkpoint.h"
#include "train/trainer.h"

#define PATH "model.safetensors"

static uint64_t checksum(json_t *header, Bytes data)
{
    uint64_t sum = 0;
    const char *key;
    json_t *entry;
    json_object_foreach (json_object_get(header, SAFETENSORS_METADATA), key, entry)
        if (!json_is_string(entry))
            return 0;
    json_object_foreach (header, key, entry) {
        const json_t *offsets = json_object_get(entry, "data_offsets");
        size_t begin = (size_t)json_integer_value(json_array_get(offsets, 0));
        size_t end = (size_t)json_integer_value(json_array_get(offsets, 1));
        if (text_equal(key, SAFETENSORS_METADATA))
            sum += safetensors_hash_metadata(entry);
        else if (begin <= end && end <= data.size)
            sum += hash_bytes((const char *)data.data + begin, end - begin,
                              safetensors_seed(key, entry));
    }
    return sum;
}

/* Only a checksum of zeros is replaced, which leaves room for wrong ones. */
static void mend(char *file, size_t size)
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
    json_t *header = json_loadb(text, length, 0, NULL);
    if (digits)
        memcpy(digits, hash_digits(checksum(header, (Bytes){text + length, rest - length})).text,
               width);
    json_decref(header);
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
    char *file = pool_copy(pool, input.data, input.size);
    if (input.size > SAFETENSORS_PREFIX)
        mend(file, input.size);
    fuzz_write(PATH, (Bytes){file, input.size});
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
