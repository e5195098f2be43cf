/* The predictions of one or more networks, on their way to a sink.
 *
 * Each network has its own reading of the same files, and each sample gets the mean over the
 * networks whose data holds it. For the folds of a cross-validation that is the mean of all on new
 * data, and on their validation splits the prediction of the one fold that did not train on it. */
#pragma once

#include "predict/kept_cells.h"
#include "predict/predict.h"
#include "predict/sinks/sink.h"

typedef struct Ensemble {
    Prediction *members; /* not begun; their layers have the shapes and the classes of the sink's */
    size_t count;
    KeptCells kept;
    Sink *sink; /* begun */

    /* Set by ensemble_run. */
    size_t non_finite;       /* the samples with a value that is NaN or infinite */
    size_t first_non_finite; /* the position of the first of them */
} Ensemble;

bool ensemble_run(Ensemble *ensemble, Error *error);
