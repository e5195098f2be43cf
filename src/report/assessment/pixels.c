#include "report/assessment/pixels.h"

#include <math.h>

PixelTally pixel_tally_new(MemoryPool *pool, size_t classes, bool has_probabilities)
{
    size_t counted = classes ? classes : 2;
    return (PixelTally){
        .classes = counted,
        .counts = pool_alloc(pool, counted, sizeof(ClassCounts)),
        .is_mask = has_probabilities,
        .has_classes = classes != 0,
    };
}

static void count_pixel(PixelTally *tally, size_t truth, size_t predicted)
{
    tally->counts[truth].samples++;
    tally->counts[predicted].predicted++;
    tally->counts[truth].correct += truth == predicted;
}

static double add_classes(PixelTally *tally, const float *actual, const float *predicted,
                          size_t size)
{
    size_t wrong = 0;
    for (size_t i = 0; i < size; i++) {
        count_pixel(tally, (size_t)actual[i], (size_t)predicted[i]);
        wrong += actual[i] != predicted[i];
    }
    tally->count += (double)size;
    return (double)wrong / (double)size;
}

/* Each image's deviations are taken from its own mean and then merged, so that nothing cancels. */
static double add_values(PixelTally *tally, const float *actual, const float *predicted,
                         size_t size)
{
    double count = (double)size, sum = 0, spread = 0, squared_error = 0;
    for (size_t i = 0; i < size; i++)
        sum += actual[i];
    double mean = sum / count;
    for (size_t i = 0; i < size; i++) {
        double deviation = actual[i] - mean, residual = (double)actual[i] - predicted[i];
        spread += deviation * deviation;
        squared_error += residual * residual;
    }
    double shift = mean - tally->mean, total = tally->count + count;
    tally->spread += spread + shift * shift * tally->count * count / total;
    tally->mean += shift * count / total;
    tally->count = total;
    tally->squared_error += squared_error;
    return sqrt(squared_error / count);
}

double pixel_tally_add(PixelTally *tally, const float *actual, const float *predicted, size_t size)
{
    if (tally->has_classes)
        return add_classes(tally, actual, predicted, size);
    for (size_t i = 0; tally->is_mask && i < size; i++) {
        tally->is_mask = actual[i] == 0 || actual[i] == 1;
        count_pixel(tally, actual[i] > 0.5F, predicted[i] > 0.5F);
    }
    return add_values(tally, actual, predicted, size);
}

/* The mean is over the classes that occur or are predicted, as in Keras's MeanIoU. */
static void add_class_scores(Assessment *assessment, const PixelTally *tally)
{
    double correct = 0, overlaps = 0, seen = 0, occurring = 0;
    size_t guess = 0;
    for (size_t i = 0; i < tally->classes; i++) {
        ClassCounts counts = tally->counts[i];
        size_t either = counts.samples + counts.predicted - counts.correct;
        if (!either)
            continue;
        correct += (double)counts.correct;
        overlaps += (double)counts.correct / (double)either;
        seen++;
        occurring += counts.samples > 0;
        if (counts.samples > tally->counts[guess].samples)
            guess = i;
    }
    double share = (double)tally->counts[guess].samples / tally->count;
    assessment->guess = pool_printf(&assessment->pool, "the most frequent class, %zu", guess);
    assessment_add_score(assessment, "pixel_accuracy", correct / tally->count, share);
    assessment_add_score(assessment, "mean_iou", overlaps / seen, share / occurring);
}

static void add_value_scores(Assessment *assessment, const PixelTally *tally)
{
    assessment->guess = "the mean of all pixels";
    assessment_add_score(assessment, "rmse", sqrt(tally->squared_error / tally->count),
                         sqrt(tally->spread / tally->count));
}

void assess_pixels(Assessment *assessment, const PixelTally *tally)
{
    if (tally->has_classes || tally->is_mask)
        add_class_scores(assessment, tally);
    else
        add_value_scores(assessment, tally);
    const Strips *worst = &assessment->worst_strips;
    assessment->worst = SHEET_NEW(&assessment->pool, "sample", worst->error_name);
    for (size_t i = 0; i < worst->count; i++) {
        assessment_add_worst(assessment, (uint32_t)worst->items[i].sample);
        sheet_add_number(&assessment->worst, worst->items[i].error);
    }
}
