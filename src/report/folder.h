/* The folder that cnet eval --report fills for one output. */
#pragma once

#include "report/assessment/assessment.h"

/* Makes `folder` if need be, and writes there the files of classification_write, and:
 *
 *     evaluation.html               all of it on one page, under `title`
 *     model_and_trivial.csv         the scores
 *     target_scores.csv             of each label, or of each of several numbers
 *     threshold_curve.csv           for two classes
 *     permutation_importance.csv    for tables
 *     worst_rows.csv
 *     strips.png, worst_strips.png  for images
 *
 * A file of these that does not apply is removed, so that none is left from another model. */
bool report_folder_write(const Assessment *assessment, const char *title, const char *folder,
                         Error *error);

/* Fails if one of those files is there already, and is one that the command reads. */
bool report_folder_check(const char *folder, Error *error);
