/* The means are gathered into batches for a program that is fed the model's outputs, and so
 * computes nothing but the scores. */
#include "sweep/average_scores.h"

typedef struct AverageBatch {
    Batch batch;
    float **data; /* of each column: the outputs, then their targets */
    float *weights;
} AverageBatch;

/* `like` is a batch of the model's inputs and targets. */
static bool make_batch(Network *network, const Batch *like, size_t rows, AverageBatch *made,
                       Error *error)
{
    MemoryPool *pool = &network->pool;
    const Model *model = &network->model;
    size_t outputs = model->output_count;
    Column *columns = pool_alloc(pool, 2 * outputs, sizeof *columns);
    uint32_t *index = pool_alloc(pool, rows, sizeof *index);
    for (size_t i = 0; i < rows; i++)
        index[i] = (uint32_t)i;
    *made = (AverageBatch){
        .batch = {.columns = columns, .index = index},
        .data = pool_alloc(pool, 2 * outputs, sizeof(float *)),
        .weights = like->weights ? pool_alloc(pool, rows, sizeof(float)) : NULL,
    };
    made->batch.weights = made->weights;
    for (size_t i = 0; i < 2 * outputs; i++) {
        size_t size = i < outputs ? shape_size(model->outputs[i]->shape)
                                  : like->columns[model->input_count + i - outputs].size;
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
    for (size_t i = 0; i < model->output_count; i++) {
        put_output(gathered->data[i] + row * columns[i].size, ensemble->values[i],
                   model->outputs[i]);
        size_t target = model->output_count + i, size = columns[target].size;
        for (size_t j = 0; j < size; j++)
            gathered->data[target][row * size + j] =
                batch_element(sample->batch, model->input_count + i, sample->index, j);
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
    if (!evaluation_prepare_fed(evaluation, network, first->data, rows, first->layers, error))
        return false;
    AverageBatch gathered;
    if (!make_batch(network, first->sample->batch, rows, &gathered, error))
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
    return true;
}
