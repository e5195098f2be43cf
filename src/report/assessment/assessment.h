/* What a report says about one output of a model, whatever it predicts.
 *
 * Each score stands beside that of the trivial guess, which looks at no input and knows only how
 * the targets of these same samples are spread: their mean, or how often each class occurs.
 */
#pragma once

#include "report/assessment/ranking.h"
#include "report/classification/classification.h"
#include "report/pictures/strips.h"

typedef enum OutputKind {
    OUTPUT_OTHER,   /* nothing that a report covers */
    OUTPUT_CLASSES, /* one class a sample */
    OUTPUT_LABELS,  /* any number of labels a sample */
    OUTPUT_VALUES,  /* regression */
    OUTPUT_PIXELS,  /* an image that is none of those: too large, a mask or a map of classes */
} OutputKind;

enum { ASSESSMENT_WORST = CLASSIFICATION_WORST };

/* The columns of Assessment.scores and Assessment.importance. */
enum { SCORES_NAME, SCORES_MODEL, SCORES_TRIVIAL };
enum { IMPORTANCE_COLUMN, IMPORTANCE_MEAN, IMPORTANCE_STD };

/* A sample of the predictions of one target, or of all targets together. */
typedef struct Scatter {
    const char *name;
    float *predicted, *actual;
    size_t count;
} Scatter;

/* What does not apply is zero. */
typedef struct Assessment {
    MemoryPool pool;
    const char *output;
    OutputKind kind;
    size_t samples;
    bool is_drawn;     /* the samples are a random part of the data */
    const char *guess; /* what the trivial guess is: "the mean" */
    Sheet scores;
    Sheet parts; /* the scores of each label, or of each of several numbers */
    Sheet worst; /* the samples that went most wrong; its first column numbers them */
    uint32_t worst_ids[ASSESSMENT_WORST];

    Classification *classification;
    Ranking ranking; /* of the second of two classes; it holds if the curve has rows */
    Sheet curve;
    Scatter *scatters;
    size_t scatter_count;
    Strips first_strips, worst_strips; /* of an image, whatever its kind */

    Sheet importance;             /* of the table's columns, the greatest first */
    const char *importance_score; /* whose rise it is */
    size_t importance_samples;
    bool shows_rows; /* `worst` has the cells of the table too */
} Assessment;

Assessment *assessment_new(const char *output, OutputKind kind);

/* Accepts null. */
void assessment_free(Assessment *assessment);

void assessment_add_score(Assessment *assessment, const char *name, double model, double trivial);

/* Begins a row of `worst`. */
void assessment_add_worst(Assessment *assessment, uint32_t id);

/* Each fills in what belongs to its kind, from at least one sample. */
void assess_values(Assessment *assessment, const Outcomes *outcomes);
void assess_labels(Assessment *assessment, const Outcomes *outcomes);

/* Goes by the assessment's classification, whose samples have that mean `log_loss`. For two classes
 * `second` has the outcomes of the second; otherwise it has no rows. */
void assess_classes(Assessment *assessment, double log_loss, const Outcomes *second);

/* All but the worst samples and what is only for drawing. */
json_t *assessment_to_json(const Assessment *assessment);
