#include "report/classification/classification.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "report/pictures/gallery.h"

enum { FIRST_SLOTS = 256 };

static bool allocate(Classification *all, Error *error)
{
    MemoryPool *pool = &all->pool;
    const char *what = "the counts of each class";
    all->names = pool_alloc_large(pool, size_mul(all->classes, sizeof(char *)), what, error);
    all->counts = pool_alloc_large(pool, size_mul(all->classes, sizeof(ClassCounts)), what, error);
    if (all->classes <= CLASSIFICATION_MAX_CURVES)
        all->curves = pool_alloc(pool, all->classes, sizeof(ScoreCounts));
    all->pair_slots = FIRST_SLOTS;
    all->pairs = memory_new(all->pair_slots, sizeof(Confusion));
    return all->names && all->counts;
}

Classification *classification_new(size_t outputs, const char *const *names, size_t name_count,
                                   Shape sample, Error *error)
{
    Classification *all = memory_new(1, sizeof *all);
    all->outputs = outputs;
    all->classes = size_max(outputs, 2);
    all->image = gallery_shown_shape(sample);
    if (!allocate(all, error)) {
        classification_free(all);
        return NULL;
    }
    for (size_t i = 0; i < all->classes; i++)
        all->names[i] =
            i < name_count ? pool_text(&all->pool, names[i]) : pool_printf(&all->pool, "%zu", i);
    return all;
}

void classification_free(Classification *classification)
{
    if (!classification)
        return;
    for (size_t i = 0; i < classification->worst_count; i++)
        free(classification->worst[i].pixels);
    free(classification->pairs);
    pool_free(&classification->pool);
    free(classification);
}

/* The pair's slot, or the empty one where it would go. */
static Confusion *find_pair(const Classification *all, size_t truth, size_t predicted)
{
    for (size_t slot = random_at(truth, predicted);; slot++) {
        Confusion *pair = &all->pairs[slot % all->pair_slots];
        if (!pair->count || (pair->truth == truth && pair->predicted == predicted))
            return pair;
    }
}

static void grow_pairs(Classification *all)
{
    Confusion *old = all->pairs;
    size_t slots = all->pair_slots;
    all->pair_slots *= 2;
    all->pairs = memory_new(all->pair_slots, sizeof *old);
    for (size_t i = 0; i < slots; i++)
        if (old[i].count)
            *find_pair(all, old[i].truth, old[i].predicted) = old[i];
    free(old);
}

static void count_pair(Classification *all, size_t truth, size_t predicted)
{
    Confusion *pair = find_pair(all, truth, predicted);
    if (pair->count) {
        pair->count++;
    } else if (all->pair_count == CLASSIFICATION_MAX_PAIRS) {
        all->unlisted++;
    } else {
        *pair = (Confusion){.truth = truth, .predicted = predicted, .count = 1};
        all->pair_count++;
        if (2 * all->pair_count > all->pair_slots)
            grow_pairs(all);
    }
}

static bool is_worse(const Mistake *a, const Mistake *b)
{
    float first = fmaxf(a->truth_probability, 0), second = fmaxf(b->truth_probability, 0);
    return first != second ? first < second : a->index < b->index;
}

static void keep_if_worst(Classification *all, Mistake mistake, const void *pixels, Dtype dtype)
{
    size_t rank = all->worst_count;
    while (rank && is_worse(&mistake, &all->worst[rank - 1]))
        rank--;
    if (rank == CLASSIFICATION_WORST)
        return;
    if (pixels && all->image.rank) {
        size_t size = shape_size(all->image);
        mistake.pixels = memory_new(size, sizeof(float));
        for (size_t i = 0; i < size; i++)
            mistake.pixels[i] = dtype == DTYPE_U8 ? (float)((const uint8_t *)pixels)[i]
                                                  : ((const float *)pixels)[i];
    }
    if (all->worst_count == CLASSIFICATION_WORST)
        free(all->worst[--all->worst_count].pixels);
    memmove(&all->worst[rank + 1], &all->worst[rank], (all->worst_count - rank) * sizeof mistake);
    all->worst[rank] = mistake;
    all->worst_count++;
}

static void count_score(ScoreCounts *counts, float probability, bool is_true)
{
    float share = 0; /* also for NaN */
    if (probability > 0)
        share = probability < 1 ? probability : 1;
    size_t *buckets = is_true ? counts->positives : counts->negatives;
    buckets[(int)(share * (SCORE_BUCKETS - 1))]++;
}

void classification_add(Classification *classification, size_t index, size_t truth,
                        const float *probabilities, const void *pixels, Dtype dtype)
{
    Classification *all = classification;
    assert(truth < all->classes);
    const float both[] = {1 - probabilities[0], probabilities[0]};
    size_t classes = all->outputs == 1 ? COUNT_OF(both) : all->classes, predicted = 0;
    if (all->outputs == 1)
        probabilities = both;
    for (size_t i = 0; i < classes; i++) {
        if (probabilities[i] > probabilities[predicted])
            predicted = i;
        count_score(&all->pooled, probabilities[i], i == truth);
        if (all->curves)
            count_score(&all->curves[i], probabilities[i], i == truth);
    }
    all->samples++;
    all->counts[truth].samples++;
    all->counts[predicted].predicted++;
    if (predicted == truth) {
        all->correct++;
        all->counts[truth].correct++;
        return;
    }
    count_pair(all, truth, predicted);
    Mistake mistake = {
        .index = index,
        .truth = truth,
        .predicted = predicted,
        .truth_probability = probabilities[truth],
        .predicted_probability = probabilities[predicted],
    };
    keep_if_worst(all, mistake, pixels, dtype);
}

static double ratio(size_t part, size_t whole)
{
    return whole ? (double)part / (double)whole : NAN;
}

double class_precision(ClassCounts counts)
{
    return ratio(counts.correct, counts.predicted);
}

double class_recall(ClassCounts counts)
{
    return ratio(counts.correct, counts.samples);
}

double class_f1(ClassCounts counts)
{
    return ratio(2 * counts.correct, counts.samples + counts.predicted);
}

size_t classification_count(const Classification *classification, size_t truth, size_t predicted)
{
    return truth == predicted ? classification->counts[truth].correct
                              : find_pair(classification, truth, predicted)->count;
}

static int most_frequent_first(const void *first, const void *second)
{
    const Confusion *a = first, *b = second;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    if (a->truth != b->truth)
        return a->truth < b->truth ? -1 : 1;
    return (a->predicted > b->predicted) - (a->predicted < b->predicted);
}

Confusion *classification_confusions(MemoryPool *pool, const Classification *classification)
{
    Confusion *list = pool_alloc(pool, classification->pair_count, sizeof *list);
    size_t count = 0;
    for (size_t i = 0; i < classification->pair_slots; i++)
        if (classification->pairs[i].count)
            list[count++] = classification->pairs[i];
    qsort(list, count, sizeof *list, most_frequent_first);
    return list;
}

static void choose_if_room(bool *is_chosen, size_t index, size_t *room)
{
    if (*room && !is_chosen[index]) {
        is_chosen[index] = true;
        --*room;
    }
}

size_t classification_choose(const Classification *classification, size_t *chosen, size_t limit)
{
    MemoryPool pool = {0};
    size_t room = limit;
    bool *is_chosen = pool_alloc(&pool, classification->classes, sizeof *is_chosen);
    const Confusion *pairs = classification_confusions(&pool, classification);
    for (size_t i = 0; room && i < classification->pair_count; i++) {
        choose_if_room(is_chosen, pairs[i].truth, &room);
        choose_if_room(is_chosen, pairs[i].predicted, &room);
    }
    size_t count = 0;
    for (size_t i = 0; i < classification->classes; i++) {
        choose_if_room(is_chosen, i, &room);
        if (is_chosen[i])
            chosen[count++] = i;
    }
    pool_free(&pool);
    return count;
}
