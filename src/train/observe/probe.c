#include "train/observe/probe.h"

#include "report/pictures/gallery.h"
#include "report/summaries.h"

enum { INPUTS_SHOWN = 32 };

void probe_log_scalar(LogPoint point, const char *name, double value)
{
    MemoryPool pool = {0};
    events_scalar(point.events, pool_printf(&pool, "%s_%s", point.unit, name), point.step, value);
    pool_free(&pool);
}

static Topics topics_of(Collections collections, const Layer *layer)
{
    Topics topics = 0;
    for (size_t i = 0; i < collections.count; i++)
        topics |= collections.items[i].selection.layers[layer->index];
    return topics;
}

static Topics topics_of_any(Collections collections, const Model *model)
{
    Topics topics = 0;
    for (size_t i = 0; i < model->layer_count; i++)
        topics |= topics_of(collections, model->layers[i]);
    return topics;
}

static size_t scratch_floats(const Layer *layer, Topics wanted, size_t rows)
{
    size_t floats = 0;
    if (wanted & TOPIC(ACTIVATIONS))
        floats = size_mul(shape_size(layer->shape), rows);
    else if (wanted & TOPIC(INPUTS))
        floats = size_mul(shape_size(layer->shape), size_min(rows, INPUTS_SHOWN));
    if (wanted & (TOPICS_OF_GRADIENTS | TOPIC(WEIGHTS) | TOPIC(KERNELS)))
        for (size_t i = 0; i < layer->weight_count; i++)
            floats = size_max(floats, shape_size(layer->weights[i]->shape));
    return floats;
}

size_t probe_scratch_bytes(const Network *network, Collections collections, size_t batch_size)
{
    const Model *model = &network->model;
    Topics everywhere = 0; /* the total norm takes every gradient */
    for (size_t i = 0; i < collections.count; i++)
        everywhere |= collections.items[i].selection.topics & TOPIC(GRADIENT_NORM);
    size_t floats = 1;
    for (size_t i = 0; i < model->layer_count; i++) {
        Topics wanted = topics_of(collections, model->layers[i]) | everywhere;
        floats = size_max(floats, scratch_floats(model->layers[i], wanted, batch_size));
    }
    return size_mul(floats, sizeof(float));
}

static bool needs_program(Collections collections, const Model *model)
{
    return topics_of_any(collections, model) & (TOPICS_OF_OUTPUTS | TOPICS_OF_GRADIENTS);
}

static ProgramRequest request_for(MemoryPool *pool, const Model *model, Collections collections,
                                  ProgramRequest training)
{
    Layer **fetches = NULL;
    size_t count = 0;
    for (size_t i = 0; i < model->layer_count; i++)
        if (topics_of(collections, model->layers[i]) & TOPICS_OF_OUTPUTS)
            POOL_PUSH(pool, fetches, count, model->layers[i]);
    training.mode = MODE_PROBE;
    training.fetches = (Layers){fetches, count};
    training.fetches_raw = true;
    return training;
}

size_t probe_program_bytes(const Network *network, Collections collections, ProgramRequest training)
{
    if (!needs_program(collections, &network->model))
        return 0;
    MemoryPool pool = {0};
    ProgramRequest request = request_for(&pool, &network->model, collections, training);
    size_t bytes = network_program_bytes(network, request);
    pool_free(&pool);
    return bytes;
}

bool probe_prepare(Probe *probe, Network *network, Collections collections, ProgramRequest training,
                   Error *error)
{
    ProgramRequest request = request_for(&network->pool, &network->model, collections, training);
    *probe = (Probe){.network = network, .fetches = request.fetches};
    size_t bytes = probe_scratch_bytes(network, collections, training.batch_size);
    probe->scratch =
        pool_alloc_large(&network->pool, bytes, "the largest tensor in logs.collections", error);
    if (!probe->scratch)
        return false;
    if (!needs_program(collections, &network->model))
        return true;
    probe->program = network_program(network, request, error);
    return probe->program != NULL;
}

void probe_run(const Probe *probe, const Step *step)
{
    plan_run(probe->program->plan, step);
}

/* Keras's tag, which comes from a variable's name in TensorFlow, "dense/kernel:0". */
static const char *weight_tag(MemoryPool *pool, const Weight *weight, const char *kind)
{
    return pool_printf(pool, "%s_0/%s", weight->name, kind);
}

/* Writes to `plain` the gradient that clipping sees: the loss's plus the penalty's. Returns its
 * squared norm. */
static double full_gradient(const Weight *weight, const Value *gradient, float *plain)
{
    const Layout *layout = &weight->layout;
    double squares = 0;
    layout_export(&gradient->layout, gradient->data, plain);
    for (size_t row = 0; row < layout->rows; row++) {
        for (size_t column = 0; column < layout->columns; column++, plain++) {
            float w = weight->data[layout_at(layout, row, column)];
            *plain += 2 * weight->l2 * w + weight->l1 * (float)((w > 0) - (w < 0));
            squares += (double)*plain * *plain;
        }
    }
    return squares;
}

static void log_gradients(MemoryPool *pool, const Probe *probe, const LogSelection *wanted,
                          LogPoint point)
{
    const Model *model = &probe->network->model;
    bool norms = wanted->topics & TOPIC(GRADIENT_NORM);
    double total = 0;
    for (size_t i = 0; i < model->weight_count; i++) {
        const Weight *weight = model->weights[i];
        Topics topics = wanted->layers[weight->layer->index];
        if (!probe->program->gradients[i] || !(norms || topics & TOPIC(GRADIENTS)))
            continue;
        double squares = full_gradient(weight, probe->program->gradients[i], probe->scratch);
        total += squares;
        if (topics & TOPIC(GRADIENT_NORM))
            events_scalar(point.events, pool_printf(pool, "gradient_norm/%s", weight->name),
                          point.step, sqrt(squares));
        if (topics & TOPIC(GRADIENTS))
            events_histogram(point.events, weight_tag(pool, weight, "gradient"), point.step,
                             probe->scratch, shape_size(weight->shape));
    }
    if (norms)
        probe_log_scalar(point, "gradient_norm", sqrt(total));
}

/* The share of the units, or channels, that are positive nowhere in the batch. */
static double dead_share(const Value *output, size_t rows)
{
    size_t size = shape_size(output->shape), units = shape_last(output->shape), dead = 0;
    for (size_t unit = 0; unit < units; unit++) {
        bool alive = false;
        for (size_t row = 0; !alive && row < rows; row++)
            for (size_t i = unit; !alive && i < size; i += units)
                alive = value_sample(output, row)[i] > 0;
        dead += !alive;
    }
    return (double)dead / (double)units;
}

static void log_outputs(MemoryPool *pool, const Probe *probe, const LogSelection *wanted,
                        size_t rows, LogPoint point)
{
    for (size_t i = 0; i < probe->fetches.count; i++) {
        const Layer *layer = probe->fetches.items[i];
        const Value *output = probe->program->fetched[i];
        if (wanted->layers[layer->index] & TOPIC(DEAD_RELUS))
            events_scalar(point.events, pool_printf(pool, "dead_relus/%s", layer->name), point.step,
                          dead_share(output, rows));
        if (!(wanted->layers[layer->index] & TOPIC(ACTIVATIONS)))
            continue;
        size_t size = shape_size(layer->shape);
        for (size_t row = 0; row < rows; row++)
            memcpy(probe->scratch + row * size, value_sample(output, row), size * sizeof(float));
        events_histogram(point.events, pool_printf(pool, "%s/activations", layer->name), point.step,
                         probe->scratch, rows * size);
    }
}

static void log_input(MemoryPool *pool, const Probe *probe, const Layer *input, const Batch *batch,
                      LogPoint point)
{
    size_t rows = size_min(batch->rows, INPUTS_SHOWN), size = shape_size(input->shape);
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < size; i++)
            probe->scratch[row * size + i] = batch_element(batch, input->index, row, i);
    events_picture(point.events, pool_printf(pool, "inputs/%s", input->name), point.step,
                   gallery_samples(pool, probe->scratch, rows, input->shape));
}

void probe_log_step(const Probe *probe, const LogSelection *wanted, const Batch *batch,
                    LogPoint point)
{
    const Model *model = &probe->network->model;
    MemoryPool pool = {0};
    if (wanted->topics & TOPICS_OF_GRADIENTS)
        log_gradients(&pool, probe, wanted, point);
    if (wanted->topics & TOPICS_OF_OUTPUTS)
        log_outputs(&pool, probe, wanted, batch->rows, point);
    for (size_t i = 0; i < model->input_count; i++)
        if (wanted->layers[i] & TOPIC(INPUTS))
            log_input(&pool, probe, model->layers[i], batch, point);
    pool_free(&pool);
}

void probe_log_weights(const Probe *probe, const LogSelection *wanted, LogPoint point)
{
    const Model *model = &probe->network->model;
    for (size_t i = 0; i < model->weight_count; i++) {
        const Weight *weight = model->weights[i];
        Topics topics = wanted->layers[weight->layer->index];
        if (!(topics & (TOPIC(WEIGHTS) | TOPIC(KERNELS))))
            continue;
        MemoryPool pool = {0};
        layout_export(&weight->layout, weight->data, probe->scratch);
        if (topics & TOPIC(WEIGHTS))
            events_histogram(point.events, weight_tag(&pool, weight, "histogram"), point.step,
                             probe->scratch, shape_size(weight->shape));
        if (topics & TOPIC(KERNELS))
            events_picture(
                point.events, weight_tag(&pool, weight, "image"), point.step,
                gallery_kernel(&pool, probe->scratch, weight->shape, model->layers[0]->shape));
        pool_free(&pool);
    }
}
