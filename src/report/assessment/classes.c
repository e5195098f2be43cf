/* The assessment of an output that gives each sample one class. */
#include "report/assessment/assessment.h"

static size_t most_frequent(const Classification *all)
{
    size_t most = 0;
    for (size_t i = 1; i < all->classes; i++)
        if (all->counts[i].samples > all->counts[most].samples)
            most = i;
    return most;
}

/* The counts of a class if every sample were given the class `guess`. */
static ClassCounts guessed_counts(const Classification *all, size_t index, size_t guess)
{
    size_t samples = all->counts[index].samples;
    if (index != guess)
        return (ClassCounts){.samples = samples};
    return (ClassCounts){.samples = samples, .predicted = all->samples, .correct = samples};
}

/* Over the classes that occur or are predicted, as in scikit-learn. */
static void add_macro_f1(Assessment *assessment, size_t guess)
{
    const Classification *all = assessment->classification;
    double sum = 0, seen = 0, occurring = 0;
    for (size_t i = 0; i < all->classes; i++) {
        double f1 = class_f1(all->counts[i]);
        if (isnan(f1))
            continue;
        sum += f1;
        seen++;
        occurring += all->counts[i].samples > 0;
    }
    assessment_add_score(assessment, "macro_f1", sum / seen,
                         class_f1(guessed_counts(all, guess, guess)) / occurring);
}

static void add_two_class_scores(Assessment *assessment, size_t guess, const Outcomes *second)
{
    const Classification *all = assessment->classification;
    Ranking ranking = ranking_of(second, 0, &assessment->pool, &assessment->curve);
    bool has_both = sheet_rows(&assessment->curve) > 0;
    assessment->ranking = ranking;
    assessment_add_score(assessment, "f1", class_f1(all->counts[1]),
                         class_f1(guessed_counts(all, 1, guess)));
    assessment_add_score(assessment, "roc_auc", ranking.roc_auc, has_both ? 0.5 : NAN);
    assessment_add_score(assessment, "average_precision", ranking.average_precision,
                         has_both ? ranking.prevalence : NAN);
}

static double entropy_of(const Classification *all)
{
    double entropy = 0;
    for (size_t i = 0; i < all->classes; i++) {
        double share = (double)all->counts[i].samples / (double)all->samples;
        entropy += share * surprise(share);
    }
    return entropy;
}

static void add_worst(Assessment *assessment)
{
    const Classification *all = assessment->classification;
    Sheet *sheet = &assessment->worst;
    *sheet = SHEET_NEW(&assessment->pool, "sample", "actual", "predicted", "probability");
    for (const Mistake *mistake = all->worst; mistake < all->worst + all->worst_count; mistake++) {
        assessment_add_worst(assessment, (uint32_t)mistake->index);
        sheet_add_text(sheet, all->names[mistake->truth]);
        sheet_add_text(sheet, all->names[mistake->predicted]);
        sheet_add_number(sheet, mistake->predicted_probability);
    }
}

void assess_classes(Assessment *assessment, double log_loss, const Outcomes *second)
{
    const Classification *all = assessment->classification;
    size_t guess = most_frequent(all);
    assessment->guess =
        pool_printf(&assessment->pool, "the most frequent class, %s", all->names[guess]);
    assessment_add_score(assessment, "accuracy", (double)all->correct / (double)all->samples,
                         (double)all->counts[guess].samples / (double)all->samples);
    if (second->rows)
        add_two_class_scores(assessment, guess, second);
    else
        add_macro_f1(assessment, guess);
    assessment_add_score(assessment, "log_loss", log_loss, entropy_of(all));
    add_worst(assessment);
}
