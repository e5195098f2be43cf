#include "train/observe/image_summaries.h"

#include "report/summaries.h"
#include "train/observe/image_review.h"

bool image_summaries_due(size_t epoch, size_t epochs)
{
    enum { EVENLY_SPACED = 20 };
    bool is_power_of_two = (epoch & (epoch - 1)) == 0;
    return is_power_of_two || epoch >= epochs || epoch % divide_up(epochs, EVENLY_SPACED) == 0;
}

static bool gather(MemoryPool *pool, const Network *network, size_t output, Dataset *data,
                   Strips *strips, Error *error)
{
    OutputReader reader;
    size_t samples = size_min(dataset_count(data), STRIPS_MAX);
    if (!output_reader_open(&reader, pool, network, output, samples, error))
        return false;
    ImageReview *review = image_review_new(pool, &reader, strips, NULL);
    if (!output_pass_first(&reader, data, samples, image_review_add, review, error))
        return false;
    image_review_name(review, data);
    return true;
}

static bool log_output(const Network *network, size_t output, Dataset *data, Events *events,
                       int64_t step, Error *error)
{
    MemoryPool pool = {0};
    Strips strips;
    bool ok = gather(&pool, network, output, data, &strips, error);
    if (ok) {
        const char *name = network->model.outputs[output]->name;
        events_picture(events, pool_printf(&pool, "predictions/%s", name), step,
                       strips_picture(&pool, &strips));
        ok = events_flush(events, error);
    }
    pool_free(&pool);
    return ok;
}

bool image_summaries_log(const Network *network, Dataset *data, Events *events, int64_t step,
                         Error *error)
{
    for (size_t i = 0; i < network->model.output_count; i++)
        if (output_is_image(network, i) && !log_output(network, i, data, events, step, error))
            return false;
    return true;
}

size_t image_summaries_bytes(const Network *network)
{
    size_t most = 0;
    for (size_t i = 0; i < network->model.output_count; i++) {
        if (!output_is_image(network, i))
            continue;
        size_t program = output_reader_bytes(network, i, STRIPS_MAX);
        most = size_max(most, size_add(program, image_review_bytes(network, i)));
    }
    return most;
}
