/* The means are gathered into batches for a program that is fed the model's outputs, and so
 * computes nothing but the scores. If an output has a mask, the inputs are fed too, to make it. */
#include "sweep/average_scores.h"

typedef struct AverageBatch {
    Batch batch;
    float **data; /* of each column: the outputs, then those taken from the data */
    size_t columns;
    size_t first_taken; /* of the data's columns, which are taken from there on */
    float *weights;
} AverageBatch;

static bool has_masked_output(const Model *model)
{
    for (size_t i = 0; i < model->output_count; i++)
        if (model->outputs[i]->masked)
            return true;
    return false;
}

static Layers fed_layers(MemoryPool *pool, const Model *model)
{
    size_t outputs = model->output_count;
    size_t count = outputs + (has_masked_output(model) ? model->input_count : 0);
    Layer **fed = pool_alloc(pool, count, sizeof *fed);
    for (size_t i = 0; i < count; i++)
        fed[i] = i < outputs ? model->outputs[i] : model->layers[i - outputs];
    return (Layers){fed, count};
}

/* `like` is a batch of the model's inputs and targets. */
static bool make_batch(Network *network, const Batch *like, Layers fed, size_t rows,
                       AverageBatch *made, Error *error)
{
    MemoryPool *pool = &network->pool;
    const Model *model = &network->model;
    size_t outputs = model->output_count, count = fed.count + outputs;
    Column *columns = pool_alloc(pool, count, sizeof *columns);
    uint32_t *index = pool_alloc(pool, rows, sizeof *index);
    for (size_t i = 0; i < rows; i++)
        index[i] = (uint32_t)i;
    *made = (AverageBatch){
        .batch = {.columns = columns, .index = index},
        .data = pool_alloc(pool, count, sizeof(float *)),
        .columns = count,
        .first_taken = model->input_count + outputs - fed.count,
        .weights = like->weights ? pool_alloc(pool, rows, sizeof(float)) : NULL,
    };
    made->batch.weights = made->weights;
    for (size_t i = 0; i < count; i++) {
        size_t size = i < fed.count ? shape_size(fed.items[i]->shape)
                                    : like->columns[model->input_count + i - fed.count].size;
        size_t bytes = size_mul(size, rows * sizeof(float));
        made->data[i] = pool_alloc_large(pool, bytes, "the folds' mean outputs", error);
        if (!made->data[i])
            return false;
        columns[i] = (Column){.data = made->data[i], .dtype = DTYPE_F32, .size = size};
    }
    return true;
}

/* Predictions are in the targets' units, and the program expects what the layer itself gives. */
static void put_output(float *row, const float *mean, const Layer *output)
{
    const Standardization *by = output->standardization;
    for (size_t i = 0; i < shape_size(output->shape); i++)
        row[i] = by ? (mean[i] - by->mean[i % by->units]) / by->deviation[i % by->units] : mean[i];
}

static void add_sample(AverageBatch *gathered, const Model *model, const Ensemble *ensemble)
{
    const PredictedSample *sample = ensemble->holder->sample;
    const Column *columns = gathered->batch.columns;
    size_t row = gathered->batch.rows++;
    for (size_t i = 0; i < model->output_count; i++)
        put_output(gathered->data[i] + row * columns[i].size, ensemble->values[i],
                   model->outputs[i]);
    for (size_t i = model->output_count; i < gathered->columns; i++) {
        size_t source = gathered->first_taken + i - model->output_count, size = columns[i].size;
        for (size_t j = 0; j < size; j++)
            gathered->data[i][row * size + j] =
                batch_element(sample->batch, source, sample->index, j);
    }
    if (gathered->weights)
        gathered->weights[row] = sample->batch->weights[sample->index];
}

/* A mean of probabilities has no logits behind it for a loss to take. */
static void score_probabilities(Objective *objective)
{
    for (size_t i = 0; i < objective->score_count; i++)
        if (objective->scores[i].form == FORM_SQUASHED)
            objective->scores[i].form = FORM_PLAIN;
}

static double mean_penalty(const Ensemble *ensemble)
{
    double sum = 0;
    for (size_t i = 0; i < ensemble->count; i++) {
        const Network *network = ensemble->members[i].network;
        sum += model_penalty(&network->model, network->engine.kernels, false);
    }
    return sum / (double)ensemble->count;
}

bool average_evaluate(Ensemble *ensemble, Evaluation *evaluation, Error *error)
{
    const Prediction *first = &ensemble->members[0];
    Network *network = first->network;
    size_t rows = network_chunk(network, ensemble->samples);
    if (!ensemble_begin(ensemble, error))
        return false;
    score_probabilities(&network->objective);
    Layers fed = fed_layers(&network->pool, &network->model);
    if (!evaluation_prepare_fed(evaluation, network, first->data, rows, fed, error))
        return false;
    AverageBatch gathered;
    if (!make_batch(network, first->sample->batch, fed, rows, &gathered, error))
        return false;
    evaluation_begin(evaluation);
    evaluation->penalty = mean_penalty(ensemble);
    while (ensemble->holder) {
        add_sample(&gathered, &network->model, ensemble);
        if (!ensemble_next(ensemble, error))
            return false;
        if (gathered.batch.rows == rows || !ensemble->holder) {
            evaluation_add(evaluation, gathered.batch);
            gathered.batch.position += gathered.batch.rows;
            gathered.batch.rows = 0;
        }
    }
    evaluation_end(evaluation);
    return true;
}
