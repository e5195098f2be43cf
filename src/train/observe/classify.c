#include "train/observe/classify.h"

enum { BYTES_A_CLASS = 128 }; /* its name and its counts */

bool classify_applies(const Network *network, size_t output)
{
    return output_kind(network, output) == OUTPUT_CLASSES;
}

size_t classify_outputs(const Network *network)
{
    size_t count = 0;
    for (size_t i = 0; i < network->model.output_count; i++)
        count += classify_applies(network, i);
    return count;
}

Classification *classify_begin(const OutputReader *reader, Error *error)
{
    const Network *network = reader->network;
    MemoryPool pool = {0};
    const char **names = NULL;
    size_t name_count = 0;
    for (size_t i = 0; i < reader->classes.count; i++) {
        const char *name = classes_name(network->decoding, reader->target->name, i);
        if (!name)
            break;
        POOL_PUSH(&pool, names, name_count, name);
    }
    const Port *input = &network->objective.ports[0];
    const PortDecoding *entry = decoding_find(network->decoding, input);
    bool may_be_image = input->kind == PORT_VALUES && !(entry && entry->features);
    Shape input_shape = may_be_image ? input->shape : (Shape){0};
    size_t units = shape_last(network->model.outputs[reader->output]->shape);
    Classification *result = classification_new(units, names, name_count, input_shape, error);
    pool_free(&pool);
    return result;
}

void classify_sample(void *classification, const OutputReader *reader, PassedSample sample)
{
    /* Of two classes that one unit decides between, the report takes the second. */
    const float *probabilities = &reader->predicted[reader->classes.binary ? 1 : 0];
    classification_add(classification, sample.id, reader->truth, probabilities,
                       batch_sample(sample.batch, 0, sample.index), sample.batch->columns[0].dtype);
}

void classify_name_mistakes(Classification *result, const Dataset *data)
{
    uint32_t ids[CLASSIFICATION_WORST] = {0};
    for (size_t i = 0; i < result->worst_count; i++)
        ids[i] = (uint32_t)result->worst[i].index;
    const char **files = dataset_sample_files(&result->pool, data, ids, result->worst_count);
    for (size_t i = 0; i < result->worst_count; i++) {
        result->worst[i].file = files ? files[i] : NULL;
        result->worst[i].index = dataset_source_row(data, ids[i]);
    }
}

size_t classify_bytes(const Network *network, size_t samples)
{
    size_t most = 0;
    for (size_t i = 0; i < network->model.output_count; i++) {
        if (!classify_applies(network, i))
            continue;
        size_t program = output_reader_bytes(network, i, samples);
        size_t classes = size_mul(shape_last(network->model.outputs[i]->shape), BYTES_A_CLASS);
        most = size_max(most, size_add(program, classes));
    }
    return most;
}

static Classification *classify_in(MemoryPool *pool, const Network *network, size_t output,
                                   Dataset *data, size_t limit, Error *error)
{
    OutputReader reader;
    if (!output_reader_open(&reader, pool, network, output, dataset_count(data), error))
        return NULL;
    Classification *result = classify_begin(&reader, error);
    if (!result)
        return NULL;
    if (!output_pass(&reader, data, limit, classify_sample, result, error)) {
        classification_free(result);
        return NULL;
    }
    classify_name_mistakes(result, data);
    return result;
}

Classification *classify_dataset(const Network *network, size_t output, Dataset *data, size_t limit,
                                 Error *error)
{
    MemoryPool pool = {0};
    Classification *result = classify_in(&pool, network, output, data, limit, error);
    pool_free(&pool);
    return result;
}
