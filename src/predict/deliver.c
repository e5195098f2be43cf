#include "predict/deliver.h"

#include "ops/loss/score.h"

static void count_non_finite(Layers layers, const SinkSample *sample, NonFiniteSamples *non_finite)
{
    bool finite = true;
    for (size_t i = 0; i < layers.count; i++)
        finite &= row_is_finite(sample->values[i], shape_size(layers.items[i]->shape));
    if (finite)
        return;
    if (!non_finite->count)
        non_finite->first = sample->position;
    non_finite->count++;
}

bool deliver_sample(Sink *sink, const SinkSample *sample, NonFiniteSamples *non_finite,
                    Error *error)
{
    if (!sample->error)
        count_non_finite(sink->layers, sample, non_finite);
    return sink->format->put(sink, sample, error);
}

bool deliver_predictions(Ensemble *ensemble, KeptCells *kept, Sink *sink,
                         NonFiniteSamples *non_finite, Error *error)
{
    if (!ensemble_begin(ensemble, error))
        return false;
    while (ensemble->holder) {
        const Prediction *holder = ensemble->holder;
        if (!kept_cells_read(kept, holder->sample->id, error))
            return false;
        SinkSample sample = {
            .position = ensemble->position,
            .id = holder->sample->id,
            .row = dataset_source_row(holder->data, holder->sample->id),
            .fold = (size_t)(holder - ensemble->members),
            .file = holder->sample->file,
            .kept = kept->cells,
            .values = ensemble->values,
            .loss = holder->sample->loss,
        };
        if (!deliver_sample(sink, &sample, non_finite, error))
            return false;
        if (!ensemble_next(ensemble, error))
            return false;
    }
    return true;
}
