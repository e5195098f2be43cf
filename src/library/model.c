#include "library/model.h"

#include "library/call.h"

#define MEMORY_NAME "the checkpoint in memory"

typedef struct LoadCall {
    const char *path; /* or else the bytes */
    Bytes bytes;
    CnetModel *model;
} LoadCall;

static Classes labels_of(MemoryPool *pool, const OutputMeaning *meaning, size_t count)
{
    Classes labels = {.count = count, .names = pool_alloc(pool, count, sizeof *labels.names)};
    for (size_t i = 0; i < count; i++)
        labels.names[i] = meaning->names ? meaning->names[i] : pool_printf(pool, "%zu", i);
    return labels;
}

static void describe_ports(CnetModel *model)
{
    MemoryPool *pool = &model->pool;
    const Model *graph = &model->network.model;
    model->inputs = pool_alloc(pool, graph->input_count, sizeof *model->inputs);
    for (size_t i = 0; i < graph->input_count; i++)
        model->inputs[i].layer = graph->layers[i];
    model->outputs = pool_alloc(pool, graph->output_count, sizeof *model->outputs);
    for (size_t i = 0; i < graph->output_count; i++) {
        CnetPort *port = &model->outputs[i];
        port->layer = graph->outputs[i];
        port->meaning = meaning_of_output(pool, &model->network, i);
        if (port->meaning.has_labels)
            port->labels = labels_of(pool, &port->meaning, cnet_port_size(port));
    }
}

static bool open_checkpoint(const LoadCall *call, Checkpoint *checkpoint, Error *error)
{
    if (call->path)
        return checkpoint_open(checkpoint, call->path, error);
    if (!call->bytes.data)
        return fail(error, STATUS_USAGE, "there is no checkpoint to load: the pointer is null");
    return checkpoint_open_bytes(checkpoint, MEMORY_NAME, call->bytes, error);
}

/* After a failure, library_call frees everything. */
static bool load(void *context, Error *error)
{
    LoadCall *call = context;
    MemoryPool pool = {0};
    CnetModel *model = POOL_NEW(&pool, CnetModel);
    model->pool = pool;
    model->network.engine = engine_standalone();
    model->network.budget = budget_unlimited();

    Checkpoint checkpoint = {0};
    if (!open_checkpoint(call, &checkpoint, error))
        return false;
    if (!network_restore(&model->network, &checkpoint, error)) {
        if (error->status == STATUS_USAGE) /* the caller did not write its spec */
            error->status = STATUS_DATA;
        return false;
    }
    checkpoint_close(&checkpoint);

    describe_ports(model);
    model->encoder = row_encoder_new(&model->pool, &model->network, error);
    if (!model->encoder)
        model->why_no_cells = pool_text(&model->pool, error->message);
    call->model = model;
    return true;
}

CnetModel *cnet_model_load(const char *path, CnetError *error)
{
    LoadCall call = {.path = path};
    return library_call(load, &call, error) == CNET_OK ? call.model : NULL;
}

CnetModel *cnet_model_load_memory(const void *bytes, size_t size, CnetError *error)
{
    LoadCall call = {.bytes = {bytes, size}};
    return library_call(load, &call, error) == CNET_OK ? call.model : NULL;
}

void cnet_model_free(CnetModel *model)
{
    if (!model)
        return;
    network_close(&model->network);
    MemoryPool pool = model->pool;
    pool_free(&pool);
}

size_t cnet_model_input_count(const CnetModel *model)
{
    return model ? model->network.model.input_count : 0;
}

size_t cnet_model_output_count(const CnetModel *model)
{
    return model ? model->network.model.output_count : 0;
}

const CnetPort *cnet_model_input(const CnetModel *model, size_t index)
{
    return index < cnet_model_input_count(model) ? &model->inputs[index] : NULL;
}

const CnetPort *cnet_model_output(const CnetModel *model, size_t index)
{
    return index < cnet_model_output_count(model) ? &model->outputs[index] : NULL;
}

size_t cnet_model_column_count(const CnetModel *model)
{
    return model && model->encoder ? model->encoder->column_count : 0;
}

const char *cnet_model_column_name(const CnetModel *model, size_t index)
{
    return index < cnet_model_column_count(model) ? model->encoder->columns[index] : NULL;
}

size_t cnet_model_window(const CnetModel *model)
{
    if (!model)
        return 0;
    return model->encoder ? model->encoder->rows : 1;
}

const char *cnet_port_name(const CnetPort *port)
{
    return port ? port->layer->name : NULL;
}

size_t cnet_port_size(const CnetPort *port)
{
    return port ? shape_size(port->layer->shape) : 0;
}

const size_t *cnet_port_shape(const CnetPort *port, size_t *rank)
{
    if (rank)
        *rank = port ? port->layer->shape.rank : 0;
    return port ? port->layer->shape.dims : NULL;
}

const char *cnet_port_value_name(const CnetPort *port, size_t index)
{
    return index < cnet_port_size(port) && port->meaning.names ? port->meaning.names[index] : NULL;
}

static const Classes *classes_of(const CnetPort *port)
{
    return port->meaning.has_labels ? &port->labels : &port->meaning.classes;
}

size_t cnet_port_class_count(const CnetPort *port)
{
    return port ? classes_of(port)->count : 0;
}

const char *cnet_port_class_name(const CnetPort *port, size_t index)
{
    return index < cnet_port_class_count(port) ? classes_of(port)->names[index] : NULL;
}

typedef struct ClassifyCall {
    const CnetPort *port;
    const float *values;
    float *probabilities;
    size_t likeliest;
} ClassifyCall;

static bool classify(void *context, Error *error)
{
    (void)error;
    ClassifyCall *call = context;
    const CnetPort *port = call->port;
    call->likeliest = classes_decide(classes_of(port), call->values, call->probabilities);
    for (size_t i = 0; port->meaning.label_logits && i < port->labels.count; i++)
        call->probabilities[i] = sigmoid(call->probabilities[i]);
    return true;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is written through the call. */
size_t cnet_port_classify(const CnetPort *port, const float *values, float *probabilities)
{
    _Static_assert(CNET_NO_CLASS == CLASS_NONE, "classes_decide's answer is passed on");
    ClassifyCall call = {
        .port = port, .values = values, .probabilities = probabilities, .likeliest = CNET_NO_CLASS};
    if (cnet_port_class_count(port) && values && probabilities)
        library_call(classify, &call, NULL);
    return call.likeliest;
}
