#include "train/observe/assess.h"

#include "base/random.h"
#include "runtime/target_names.h"
#include "train/observe/classify.h"
#include "train/observe/image_review.h"
#include "train/observe/importance.h"
#include "train/observe/source_columns.h"
#include "train/observe/worst_rows.h"

enum { BYTES_A_NAME = 512 }; /* of a label or a number: its name and its row of scores */

typedef struct Assessor {
    Assessment *result;
    Outcomes outcomes;
    size_t capacity; /* its rows */
    Random random;
    double log_loss; /* the sum over the classified samples */
    Importance *importance;
    ImageReview *images; /* null unless the output is one */
    size_t visited;
} Assessor;

bool assess_applies(const Network *network, size_t output)
{
    return output_kind(network, output) != OUTPUT_OTHER;
}

size_t assess_outputs(const Network *network)
{
    size_t count = 0;
    for (size_t i = 0; i < network->model.output_count; i++)
        count += assess_applies(network, i);
    return count;
}

/* Of two classes only the second is held, and of more none, since their counts tell all. */
static size_t held_width(const Network *network, size_t output)
{
    if (output_kind(network, output) == OUTPUT_PIXELS)
        return 0;
    size_t classes = classes_count(&network->model, &network->objective, output);
    if (classes)
        return classes == 2 ? 1 : 0;
    return shape_size(network->model.outputs[output]->shape);
}

static size_t held_rows(size_t width, size_t samples, AssessLimits limits)
{
    return width ? size_min(size_min(samples, limits.samples), limits.values / width) : 0;
}

size_t assess_bytes(const Network *network, size_t samples, AssessLimits limits)
{
    size_t most = 0;
    for (size_t i = 0; i < network->model.output_count; i++) {
        if (!assess_applies(network, i))
            continue;
        size_t width = held_width(network, i);
        size_t row = 2 * width * sizeof(float) + sizeof(uint32_t) + RANKING_BYTES_A_ROW;
        size_t held = held_rows(width, samples, limits) * row + width * BYTES_A_NAME;
        held = size_add(held, image_review_bytes(network, i));
        size_t pass = classify_applies(network, i) ? classify_bytes(network, samples)
                                                   : output_reader_bytes(network, i, samples);
        most = size_max(most, size_add(pass, held + importance_bytes(network, i, samples)));
    }
    return most;
}

/* By the labels' names, or else by the targets' columns and steps, or else by number. */
static const char **name_targets(MemoryPool *pool, const OutputReader *reader, size_t width)
{
    const Decoding *decoding = reader->network->decoding;
    SourceColumns columns = source_columns(pool, decoding, reader->target);
    const char *const *steps = target_step_names(pool, reader->network, reader->target, width);
    const char **names = pool_alloc(pool, width, sizeof *names);
    for (size_t i = 0; i < width; i++) {
        names[i] = classes_name(decoding, reader->target->name, i);
        if (!names[i] && steps)
            names[i] = steps[i];
        if (!names[i])
            names[i] = columns.count == width ? columns.items[i].name : pool_printf(pool, "%zu", i);
    }
    return names;
}

static bool make_room(MemoryPool *pool, Assessor *assessor, const OutputReader *reader,
                      size_t samples, AssessLimits limits, Error *error)
{
    size_t width = held_width(reader->network, reader->output);
    size_t rows = held_rows(width, samples, limits);
    if (!rows)
        return true;
    size_t bytes = rows * (2 * width * sizeof(float) + sizeof(uint32_t));
    float *room = pool_alloc_large(pool, bytes, "the report's predictions", error);
    if (!room)
        return false;
    assessor->capacity = rows;
    assessor->outcomes = (Outcomes){
        .width = width,
        .names = name_targets(pool, reader, width),
        .predicted = room,
        .actual = room + rows * width,
        .ids = (void *)(room + 2 * rows * width),
    };
    return true;
}

static void hold(Outcomes *outcomes, const OutputReader *reader, uint32_t id)
{
    size_t row = outcomes->rows++, width = outcomes->width;
    outcomes->ids[row] = id;
    if (reader->kind == OUTPUT_CLASSES) {
        outcomes->predicted[row] = reader->predicted[1];
        outcomes->actual[row] = (float)reader->truth;
        return;
    }
    memcpy(&outcomes->predicted[row * width], reader->predicted, width * sizeof(float));
    memcpy(&outcomes->actual[row * width], reader->actual, width * sizeof(float));
}

static void add_sample(void *context, const OutputReader *reader, PassedSample sample)
{
    Assessor *assessor = context;
    assessor->visited++;
    if (assessor->images)
        image_review_add(assessor->images, reader, sample);
    if (reader->kind == OUTPUT_CLASSES) {
        classify_sample(assessor->result->classification, reader, sample);
        assessor->log_loss += output_reader_error(reader);
    }
    size_t wanted = assessor->capacity - assessor->outcomes.rows;
    if (random_selects(&assessor->random, wanted, sample.remaining))
        hold(&assessor->outcomes, reader, sample.id);
    if (assessor->importance)
        importance_offer(assessor->importance, sample);
}

static void summarize(const Assessor *assessor, const Dataset *data, size_t passed)
{
    Assessment *result = assessor->result;
    Classification *classification = result->classification;
    bool counts_all = classification || result->kind == OUTPUT_PIXELS;
    result->samples = counts_all ? assessor->visited : assessor->outcomes.rows;
    result->is_drawn = (counts_all ? passed : assessor->capacity) < dataset_count(data);
    if (!result->samples)
        return;
    if (classification) {
        assess_classes(result, assessor->log_loss / (double)result->samples, &assessor->outcomes);
        classify_name_mistakes(classification, data);
    } else if (result->kind == OUTPUT_PIXELS) {
        assess_pixels(result, image_review_tally(assessor->images));
    } else if (result->kind == OUTPUT_LABELS) {
        assess_labels(result, &assessor->outcomes);
    } else {
        assess_values(result, &assessor->outcomes);
    }
    worst_rows_describe(result, data);
    if (assessor->images) {
        image_review_name(assessor->images, data);
        result->parts = (Sheet){0}; /* a row for each pixel tells nobody anything */
    }
}

static bool assess_in(MemoryPool *pool, const Network *network, size_t output, Dataset *data,
                      AssessLimits limits, Assessment *result, Error *error)
{
    OutputReader reader;
    if (!output_reader_open(&reader, pool, network, output, dataset_count(data), error))
        return false;
    if (result->kind == OUTPUT_CLASSES) {
        result->classification = classify_begin(&reader, error);
        if (!result->classification)
            return false;
    }
    size_t samples = size_min(dataset_count(data), limits.samples);
    Assessor assessor = {
        .result = result,
        .random = {.key = random_key(0, "outcomes")},
        .images =
            image_review_new(&result->pool, &reader, &result->first_strips, &result->worst_strips),
    };
    if (result->kind != OUTPUT_PIXELS)
        assessor.importance = importance_new(pool, network, output, samples, limits.runs);
    if (!make_room(pool, &assessor, &reader, samples, limits, error))
        return false;
    if (!output_pass(&reader, data, limits.samples, add_sample, &assessor, error))
        return false;
    summarize(&assessor, data, samples);
    if (assessor.importance)
        importance_measure(assessor.importance, &reader, result);
    return true;
}

Assessment *assess_dataset(const Network *network, size_t output, Dataset *data,
                           AssessLimits limits, Error *error)
{
    MemoryPool pool = {0};
    Assessment *result =
        assessment_new(network->model.outputs[output]->name, output_kind(network, output));
    bool ok = assess_in(&pool, network, output, data, limits, result, error);
    pool_free(&pool);
    if (ok)
        return result;
    assessment_free(result);
    return NULL;
}
