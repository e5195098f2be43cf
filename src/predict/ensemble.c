#include "predict/ensemble.h"

#include "predict/mean.h"

static bool holds(const Prediction *member, uint32_t id)
{
    return member->sample && member->sample->id == id;
}

/* The first of the members whose sample has the least id; null once all have ended. */
static const Prediction *earliest(const Ensemble *ensemble)
{
    const Prediction *first = NULL;
    for (size_t i = 0; i < ensemble->count; i++) {
        const Prediction *member = &ensemble->members[i];
        if (member->sample && (!first || member->sample->id < first->sample->id))
            first = member;
    }
    return first;
}

static const float *const *average(const Ensemble *ensemble)
{
    const PredictedSample *sample = ensemble->holder->sample;
    size_t holders = 0;
    for (size_t m = 0; m < ensemble->count; m++)
        holders += holds(&ensemble->members[m], sample->id);
    if (holders == 1)
        return sample->values;
    for (size_t i = 0; i < ensemble->holder->layers.count; i++) {
        for (size_t m = 0; m < ensemble->count; m++)
            if (holds(&ensemble->members[m], sample->id))
                layer_mean_add(&ensemble->means[i], ensemble->members[m].sample->values[i]);
        ensemble->averaged[i] = layer_mean_finish(&ensemble->means[i], holders);
    }
    return ensemble->averaged;
}

static bool take_earliest(Ensemble *ensemble, Error *error)
{
    ensemble->holder = earliest(ensemble);
    bool has_ended = !ensemble->holder;
    if (has_ended != (ensemble->position == ensemble->samples))
        return fail(error, STATUS_DATA,
                    "the folds do not agree on which samples this data has; use the run of one "
                    "fold");
    if (ensemble->holder)
        ensemble->values = average(ensemble);
    return true;
}

bool ensemble_check_member(const Network *first, const Network *network, const char *checkpoint,
                           Error *error)
{
    if (network == first || meanings_agree(first, network))
        return true;
    return fail(error, STATUS_DATA,
                "%s: has other outputs or classes than the first fold, so the folds cannot be put "
                "together; list the target's classes in the spec, and train again",
                checkpoint);
}

bool ensemble_begin(Ensemble *ensemble, Error *error)
{
    if (ensemble->count > 1) {
        size_t layer_count = ensemble->members[0].layers.count;
        ensemble->means =
            layer_means_new(ensemble->pool, ensemble->members[0].layers, ensemble->outputs);
        ensemble->averaged = pool_alloc(ensemble->pool, layer_count, sizeof(float *));
    }
    for (size_t i = 0; i < ensemble->count; i++)
        if (!prediction_begin(&ensemble->members[i], error))
            return false;
    return take_earliest(ensemble, error);
}

bool ensemble_next(Ensemble *ensemble, Error *error)
{
    uint32_t id = ensemble->holder->sample->id;
    for (size_t i = 0; i < ensemble->count; i++)
        if (holds(&ensemble->members[i], id) && !prediction_next(&ensemble->members[i], error))
            return false;
    ensemble->position++;
    return take_earliest(ensemble, error);
}

void ensemble_close(Ensemble *ensemble)
{
    for (size_t i = 0; i < ensemble->count; i++) {
        prediction_close(&ensemble->members[i]);
        dataset_close(ensemble->members[i].data);
        network_close(ensemble->members[i].network);
    }
}
