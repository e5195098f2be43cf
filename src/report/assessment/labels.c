/* The assessment of an output that gives each sample any number of labels. */
#include "report/assessment/assessment.h"

enum { MAX_NAMED_LABELS = 8 }; /* in a cell of the worst rows */

static bool is_said(float probability)
{
    return probability > 0.5F;
}

static ClassCounts count_label(const Outcomes *outcomes, size_t label)
{
    ClassCounts counts = {0};
    for (size_t i = label; i < outcomes->rows * outcomes->width; i += outcomes->width) {
        bool is_true = outcomes->actual[i] != 0;
        counts.samples += is_true;
        counts.predicted += is_said(outcomes->predicted[i]);
        counts.correct += is_true && is_said(outcomes->predicted[i]);
    }
    return counts;
}

/* Sums over the labels, of the model or of the trivial guess. */
typedef struct LabelTotals {
    ClassCounts counts;
    double f1, roc_auc;
    double with_f1, with_roc_auc; /* how many labels have one */
} LabelTotals;

static void add_to_totals(LabelTotals *totals, ClassCounts counts, double roc_auc)
{
    totals->counts.samples += counts.samples;
    totals->counts.predicted += counts.predicted;
    totals->counts.correct += counts.correct;
    if (counts.samples) {
        totals->f1 += class_f1(counts);
        totals->with_f1++;
    }
    if (!isnan(roc_auc)) {
        totals->roc_auc += roc_auc;
        totals->with_roc_auc++;
    }
}

static double accuracy_of(ClassCounts counts, const Outcomes *outcomes)
{
    size_t wrong = counts.samples + counts.predicted - 2 * counts.correct;
    return 1 - (double)wrong / (double)(outcomes->rows * outcomes->width);
}

static double mean_of(double sum, double count)
{
    return count ? sum / count : NAN;
}

static void add_part(Sheet *parts, const char *name, ClassCounts counts, Ranking ranking)
{
    sheet_add_text(parts, name);
    sheet_add_number(parts, (double)counts.samples);
    sheet_add_number(parts, class_precision(counts));
    sheet_add_number(parts, class_recall(counts));
    sheet_add_number(parts, class_f1(counts));
    sheet_add_number(parts, ranking.roc_auc);
    sheet_add_number(parts, ranking.average_precision);
    sheet_add_number(parts, ranking.best.threshold);
    sheet_add_number(parts, ranking.best.f1);
}

static void add_scores(Assessment *assessment, const Outcomes *outcomes)
{
    assessment->parts = SHEET_NEW(&assessment->pool, "name", "samples", "precision", "recall", "f1",
                                  "roc_auc", "average_precision", "best_threshold", "best_f1");
    LabelTotals model = {0}, trivial = {0};
    double entropy = 0;
    for (size_t i = 0; i < outcomes->width; i++) {
        ClassCounts counts = count_label(outcomes, i), guessed = {.samples = counts.samples};
        if (2 * counts.samples > outcomes->rows) {
            guessed.predicted = outcomes->rows;
            guessed.correct = counts.samples;
        }
        Ranking ranking = ranking_of(outcomes, i, NULL, NULL);
        add_part(&assessment->parts, outcomes->names[i], counts, ranking);
        add_to_totals(&model, counts, ranking.roc_auc);
        add_to_totals(&trivial, guessed, isnan(ranking.roc_auc) ? NAN : 0.5);
        double share = ranking.prevalence;
        entropy += share * surprise(share) + (1 - share) * surprise(1 - share);
    }
    size_t cells = outcomes->rows * outcomes->width;
    assessment->guess = "the labels that most samples have";
    assessment_add_score(assessment, "binary_accuracy", accuracy_of(model.counts, outcomes),
                         accuracy_of(trivial.counts, outcomes));
    assessment_add_score(assessment, "micro_f1", class_f1(model.counts), class_f1(trivial.counts));
    assessment_add_score(assessment, "macro_f1", mean_of(model.f1, model.with_f1),
                         mean_of(trivial.f1, trivial.with_f1));
    assessment_add_score(assessment, "macro_roc_auc", mean_of(model.roc_auc, model.with_roc_auc),
                         mean_of(trivial.roc_auc, trivial.with_roc_auc));
    assessment_add_score(assessment, "log_loss",
                         mean_label_surprise(outcomes->predicted, outcomes->actual, cells),
                         entropy / (double)outcomes->width);
}

/* The log loss of a row with a wrong label, and 0 for any other. */
static double mistake_size(const float *predicted, const float *actual, size_t width)
{
    for (size_t i = 0; i < width; i++)
        if (is_said(predicted[i]) != is_said(actual[i]))
            return mean_label_surprise(predicted, actual, width);
    return 0;
}

/* Names the labels that are in `these` and not in `those`. */
static void add_difference(Sheet *sheet, const Outcomes *outcomes, const float *these,
                           const float *those)
{
    Text names = {0};
    size_t count = 0;
    for (size_t i = 0; i < outcomes->width; i++) {
        if (!is_said(these[i]) || is_said(those[i]))
            continue;
        if (count < MAX_NAMED_LABELS)
            text_printf(&names, "%s%s", count ? ", " : "", outcomes->names[i]);
        count++;
    }
    if (count > MAX_NAMED_LABELS)
        text_printf(&names, " and %zu more", count - MAX_NAMED_LABELS);
    sheet_add_text(sheet, text_get(&names));
    text_free(&names);
}

static void add_worst(Assessment *assessment, const Outcomes *outcomes)
{
    Sheet *sheet = &assessment->worst;
    *sheet = SHEET_NEW(&assessment->pool, "sample", "log_loss", "missed", "wrongly_given");
    WorstRow worst[ASSESSMENT_WORST];
    size_t count = outcomes_find_worst(outcomes, mistake_size, worst, COUNT_OF(worst));
    for (size_t i = 0; i < count && worst[i].error > 0; i++) {
        const float *predicted = &outcomes->predicted[worst[i].row * outcomes->width];
        const float *actual = &outcomes->actual[worst[i].row * outcomes->width];
        assessment_add_worst(assessment, outcomes->ids[worst[i].row]);
        sheet_add_number(sheet, worst[i].error);
        add_difference(sheet, outcomes, actual, predicted);
        add_difference(sheet, outcomes, predicted, actual);
    }
}

void assess_labels(Assessment *assessment, const Outcomes *outcomes)
{
    add_scores(assessment, outcomes);
    add_worst(assessment, outcomes);
}
