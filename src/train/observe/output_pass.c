#include "train/observe/output_pass.h"

#include "ops/elementwise/activation.h"
#include "ops/loss/score.h"

enum {
    ROWS_A_SHARD = 64,
    MAX_WIDTH = 1 << 14, /* of numbers or labels: of wider ones too few samples could be held */
};

static size_t target_column(const Network *network, size_t output)
{
    return network->model.input_count + output;
}

static OutputKind kind_of_numbers(const Network *network, size_t output)
{
    if (network->model.outputs[output]->masked) /* a report would take its padding for data */
        return OUTPUT_OTHER;
    if (classes_count(&network->model, &network->objective, output))
        return OUTPUT_CLASSES;
    const Port *target = &network->objective.ports[target_column(network, output)];
    Shape shape = network->model.outputs[output]->shape;
    size_t width = shape_size(shape);
    if (width > MAX_WIDTH || width != shape_size(target->shape))
        return OUTPUT_OTHER;
    if (target->kind == PORT_BINARY && width == shape_last(shape))
        return OUTPUT_LABELS;
    return target->kind == PORT_VALUES ? OUTPUT_VALUES : OUTPUT_OTHER;
}

ImageForm output_image_form(const Network *network, size_t output)
{
    return image_form_of_output(&network->model, &network->objective, network->decoding, output);
}

bool output_is_image(const Network *network, size_t output)
{
    ImageForm form = output_image_form(network, output);
    return image_form_applies(&form);
}

OutputKind output_kind(const Network *network, size_t output)
{
    OutputKind kind = kind_of_numbers(network, output);
    bool is_pixels = kind == OUTPUT_OTHER || kind == OUTPUT_LABELS;
    return is_pixels && output_is_image(network, output) ? OUTPUT_PIXELS : kind;
}

static ProgramRequest request_for(const Network *network, size_t output, size_t samples)
{
    return (ProgramRequest){
        .mode = MODE_PREDICT,
        .batch_size =
            size_min(network_chunk(network, samples), ROWS_A_SHARD * network->engine.shards),
        .fetches = {&network->model.outputs[output], 1},
        .fetches_targets = output_is_image(network, output),
    };
}

size_t output_reader_bytes(const Network *network, size_t output, size_t samples)
{
    return network_program_bytes(network, request_for(network, output, samples));
}

bool output_reader_open(OutputReader *reader, MemoryPool *pool, const Network *network,
                        size_t output, size_t samples, Error *error)
{
    const Model *model = &network->model;
    const Port *target = &network->objective.ports[target_column(network, output)];
    Classes classes =
        classes_of_output(pool, model, &network->objective, network->decoding, output);
    size_t width = classes.count ? classes.count : shape_size(model->outputs[output]->shape);
    OutputKind kind = output_kind(network, output);
    if (kind == OUTPUT_PIXELS)
        width = 0;
    ProgramRequest request = request_for(network, output, samples);
    *reader = (OutputReader){
        .network = network,
        .output = output,
        .kind = kind,
        .target = target,
        .program = program_new(pool, model, &network->objective, &network->engine, request, error),
        .classes = classes,
        .units = units_of_port(network->decoding, target),
        .width = width,
        .predicted = pool_alloc(pool, width, sizeof(float)),
        .actual = classes.count ? NULL : pool_alloc(pool, width, sizeof(float)),
    };
    return reader->program != NULL;
}

void output_reader_run(const OutputReader *reader, const Batch *batch)
{
    plan_run(reader->program->plan, &(Step){.batch = *batch, .total_rows = batch->rows});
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

static float in_file_units(Units units, float value)
{
    return (float)((value - units.offset) / units.scale);
}

bool output_reader_read(OutputReader *reader, const Batch *batch, size_t sample)
{
    const float *output = value_sample(reader->program->fetched[0], sample);
    size_t column = target_column(reader->network, reader->output);
    if (reader->kind == OUTPUT_PIXELS)
        return row_is_finite(output,
                             shape_size(reader->network->model.outputs[reader->output]->shape));
    if (reader->kind == OUTPUT_CLASSES) {
        reader->truth = true_class(batch, column, sample, reader->target->kind);
        return classes_decide(&reader->classes, output, reader->predicted) != CLASS_NONE;
    }
    bool from_logits = reader->network->objective.scores[reader->output].form == FORM_LOGITS;
    for (size_t i = 0; i < reader->width; i++) {
        float target = batch_element(batch, column, sample, i);
        if (reader->kind == OUTPUT_LABELS) {
            reader->predicted[i] = from_logits ? sigmoid(output[i]) : output[i];
            reader->actual[i] = target > 0.5F ? 1 : 0;
        } else {
            reader->predicted[i] = in_file_units(reader->units, output[i]);
            reader->actual[i] = in_file_units(reader->units, target);
        }
    }
    return row_is_finite(output, reader->width) &&
           row_is_finite(reader->predicted, reader->width) &&
           row_is_finite(reader->actual, reader->width);
}

double output_reader_error(const OutputReader *reader)
{
    if (reader->kind == OUTPUT_CLASSES)
        return surprise(reader->predicted[reader->truth]);
    RowError *measure = reader->kind == OUTPUT_LABELS ? mean_label_surprise : mean_squared_error;
    return measure(reader->predicted, reader->actual, reader->width);
}

static bool run_pass(OutputReader *reader, Dataset *data, size_t limit, bool shuffle,
                     OutputVisitor *visit, void *context, Error *error)
{
    bool is_whole = limit >= dataset_count(data);
    size_t remaining = size_min(limit, dataset_count(data));
    DataPass pass = {
        .batch_size = reader->program->graph.batch_size,
        .shuffle = shuffle,
    };
    if (!dataset_begin(data, pass, error))
        return false;
    /* A whole pass goes on to its end, where a stream makes its last checks. */
    while (remaining || is_whole) {
        Batch batch;
        if (!dataset_next(data, &batch, error))
            return false;
        if (batch.rows == 0)
            break;
        output_reader_run(reader, &batch);
        const uint32_t *ids = dataset_batch_ids(data);
        for (size_t i = 0; i < batch.rows && remaining; i++, remaining--) {
            PassedSample sample = {
                .batch = &batch, .index = i, .id = ids[i], .remaining = remaining};
            if (output_reader_read(reader, &batch, i))
                visit(context, reader, sample);
        }
    }
    return true;
}

bool output_pass(OutputReader *reader, Dataset *data, size_t limit, OutputVisitor *visit,
                 void *context, Error *error)
{
    return run_pass(reader, data, limit, limit < dataset_count(data), visit, context, error);
}

bool output_pass_first(OutputReader *reader, Dataset *data, size_t count, OutputVisitor *visit,
                       void *context, Error *error)
{
    return run_pass(reader, data, count, false, visit, context, error);
}
