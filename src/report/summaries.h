/* Pictures, classifications and specs as TensorBoard's summaries. */
#pragma once

#include "formats/events/events.h"
#include "report/classification/classification.h"
#include "report/pictures/picture.h"
#include "spec/tree.h"

/* An empty picture is skipped. */
void events_picture(Events *events, const char *tag, int64_t step, Picture picture);

/* As text, the files of the worst mistakes, if they have any. A picture has room for no more than
 * the end of a path, and only for ASCII. */
void events_mistake_files(Events *events, const char *tag, int64_t step,
                          const Classification *classification);

/* "<prefix>/<class>" for each class that has a curve, and "<prefix>" for all of them pooled. */
void events_pr_curves(Events *events, const char *prefix, int64_t step,
                      const Classification *classification);

/* For the HParams tab. Both go to the run's own folder, the parent of train/ and validation/, whose
 * scalars are then its metrics. TensorBoard heeds only a folder's first start and first end: so
 * write the start once, and no end for a run that is interrupted. They are at step 0, so on resume
 * open that folder with a `first_step` of 1. */
void events_session_start(Events *events, const Tree *spec);
void events_session_end(Events *events, bool succeeded);
