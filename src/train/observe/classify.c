#include "train/observe/classify.h"

#include "features/classes.h"

enum {
    ROWS_A_SHARD = 64,
    BYTES_A_CLASS = 128, /* its name and its counts */
};

static const Port *target_of(const Network *network, size_t output)
{
    return &network->objective.ports[network->model.input_count + output];
}

bool classify_applies(const Network *network, size_t output)
{
    return classes_count(&network->model, &network->objective, output) > 0;
}

size_t classify_outputs(const Network *network)
{
    size_t count = 0;
    for (size_t i = 0; i < network->model.output_count; i++)
        count += classify_applies(network, i);
    return count;
}

static Classification *new_classification(MemoryPool *pool, const Network *network, size_t output,
                                          Error *error)
{
    size_t width = shape_last(network->model.outputs[output]->shape);
    size_t class_count = size_max(width, 2); /* one number decides between two classes */
    const char **names = NULL;
    size_t name_count = 0;
    for (size_t i = 0; i < class_count; i++) {
        const char *name = classes_name(network->decoding, target_of(network, output)->name, i);
        if (!name)
            break;
        POOL_PUSH(pool, names, name_count, name);
    }
    const Port *input = &network->objective.ports[0];
    Shape input_shape = input->kind == PORT_VALUES ? input->shape : (Shape){0};
    return classification_new(width, names, name_count, input_shape, error);
}

static size_t true_class(const Batch *batch, size_t column, size_t sample, PortKind kind)
{
    if (kind != PORT_ONE_HOT) {
        float label = batch_element(batch, column, sample, 0);
        return kind == PORT_BINARY ? label > 0.5F : (size_t)label;
    }
    size_t best = 0;
    for (size_t i = 1; i < batch->columns[column].size; i++)
        if (batch_element(batch, column, sample, i) > batch_element(batch, column, sample, best))
            best = i;
    return best;
}

/* One pass over a dataset for one output. */
typedef struct Classifier {
    const Network *network;
    size_t output;
    const Program *program; /* fetches that output */
    Dataset *data;
    size_t limit;
    Classes classes;
    float *probabilities; /* room for one sample's */
    Classification *result;
} Classifier;

static void add_batch(const Classifier *classifier, const Batch *batch)
{
    const Network *network = classifier->network;
    size_t target_column = network->model.input_count + classifier->output;
    PortKind kind = target_of(network, classifier->output)->kind;
    const uint32_t *ids = dataset_batch_ids(classifier->data);
    plan_run(classifier->program->plan, &(Step){.batch = *batch, .total_rows = batch->rows});
    const Classes *classes = &classifier->classes;
    for (size_t i = 0; i < batch->rows && classifier->result->samples < classifier->limit; i++) {
        const float *output = value_sample(classifier->program->fetched[0], i);
        if (classes_decide(classes, output, classifier->probabilities) == CLASS_NONE)
            continue;
        /* Of two classes that one unit decides between, the report takes the second. */
        const float *probabilities = &classifier->probabilities[classes->binary ? 1 : 0];
        classification_add(classifier->result, ids[i], true_class(batch, target_column, i, kind),
                           probabilities, batch_sample(batch, 0, i), batch->columns[0].dtype);
    }
}

static bool add_samples(const Classifier *classifier, Error *error)
{
    DataPass pass = {
        .batch_size = classifier->program->graph.batch_size,
        .shuffle = classifier->limit < dataset_count(classifier->data),
    };
    if (!dataset_begin(classifier->data, pass, error))
        return false;
    while (classifier->result->samples < classifier->limit) {
        Batch batch;
        if (!dataset_next(classifier->data, &batch, error))
            return false;
        if (batch.rows == 0)
            break;
        add_batch(classifier, &batch);
    }
    return true;
}

static void name_worst_mistakes(Classification *result, const Dataset *data)
{
    for (size_t i = 0; i < result->worst_count; i++) {
        const char *file = dataset_sample_name(data, (uint32_t)result->worst[i].index);
        result->worst[i].file = file ? pool_text(&result->pool, file) : NULL;
    }
}

static ProgramRequest request_for(const Network *network, size_t output, size_t samples)
{
    return (ProgramRequest){
        .mode = MODE_PREDICT,
        .batch_size =
            size_min(network_chunk(network, samples), ROWS_A_SHARD * network->engine.shards),
        .fetches = {&network->model.outputs[output], 1},
    };
}

size_t classify_bytes(const Network *network, size_t samples)
{
    size_t most = 0;
    for (size_t i = 0; i < network->model.output_count; i++) {
        if (!classify_applies(network, i))
            continue;
        size_t program = network_program_bytes(network, request_for(network, i, samples));
        size_t classes = size_mul(shape_last(network->model.outputs[i]->shape), BYTES_A_CLASS);
        most = size_max(most, size_add(program, classes));
    }
    return most;
}

static Classification *classify_in(MemoryPool *pool, const Network *network, size_t output,
                                   Dataset *data, size_t limit, Error *error)
{
    ProgramRequest request = request_for(network, output, dataset_count(data));
    const Program *program =
        program_new(pool, &network->model, NULL, &network->engine, request, error);
    if (!program)
        return NULL;
    Classification *result = new_classification(pool, network, output, error);
    if (!result)
        return NULL;
    Classifier classifier = {
        .network = network,
        .output = output,
        .program = program,
        .data = data,
        .limit = limit,
        .classes = classes_of_output(pool, &network->model, &network->objective, network->decoding,
                                     output),
        .probabilities = pool_alloc(pool, result->classes, sizeof(float)),
        .result = result,
    };
    if (!add_samples(&classifier, error)) {
        classification_free(result);
        return NULL;
    }
    name_worst_mistakes(result, data);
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
