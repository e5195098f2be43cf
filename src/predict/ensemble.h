/* The predictions of one or more networks, a sample at a time.
 *
 * Each network has its own reading of the same files, and each sample gets the mean over the
 * networks whose data holds it. For the folds of a cross-validation that is the mean of all on new
 * data, and on their validation splits the prediction of the one fold that did not train on it. */
#pragma once

#include "predict/predict.h"
#include "runtime/meaning.h"

/* The caller sets the first group of members, and zeroes the rest. */
typedef struct Ensemble {
    MemoryPool *pool;
    Prediction *members; /* not begun; see ensemble_check_member */
    size_t count;
    const OutputMeaning *outputs; /* of each of their layers */
    size_t samples;               /* how many different ones they hold together */

    /* The latest sample. */
    const Prediction *holder;   /* the first member that has it; null after the last sample */
    const float *const *values; /* one for each layer */
    size_t position;

    struct LayerMean *means;
    const float **averaged;
} Ensemble;

/* Fails unless `network`, from that checkpoint, has the outputs and classes of the first. */
bool ensemble_check_member(const Network *first, const Network *network, const char *checkpoint,
                           Error *error);

/* As for a Prediction. */
bool ensemble_begin(Ensemble *ensemble, Error *error);
bool ensemble_next(Ensemble *ensemble, Error *error);

/* Closes the members, with their data and their networks. */
void ensemble_close(Ensemble *ensemble);
