#include "predict/sinks/sink.h"

#include "ops/elementwise/activation.h"

enum { WRITE_BYTES = 64 << 10 };

size_t sink_bytes_a_sample(const Sink *sink)
{
    size_t numbers = sink->kept_count + sink->with_loss;
    for (size_t i = 0; i < sink->layers.count; i++)
        numbers += shape_size(sink->layers.items[i]->shape);
    return size_mul(numbers, sink->format->bytes_a_number);
}

size_t sink_decide(const Sink *sink, size_t layer, const float *values)
{
    const Classes *classes = &sink->outputs[layer].classes;
    float *probabilities = sink->probabilities[layer];
    size_t likeliest = classes_decide(classes, values, probabilities);
    if (likeliest == CLASS_NONE || classes->count != 2 || isnan(sink->threshold))
        return likeliest;
    return probabilities[1] > sink->threshold;
}

bool sink_label_is_on(const Sink *sink, size_t layer, float value)
{
    float probability = sink->outputs[layer].label_logits ? sigmoid(value) : value;
    return probability > (isnan(sink->threshold) ? 0.5F : sink->threshold);
}

bool sink_begin(Sink *sink, Error *error)
{
    sink->probabilities = pool_alloc(sink->pool, sink->layers.count, sizeof(float *));
    for (size_t i = 0; i < sink->layers.count; i++)
        sink->probabilities[i] =
            pool_alloc(sink->pool, sink->outputs[i].classes.count, sizeof(float));
    if (!sink->format->begin)
        return true;
    return sink->format->begin(sink, error);
}

bool sink_flush(Sink *sink, Error *error)
{
    Bytes pending = {sink->text.bytes, sink->text.length};
    sink->text.length = 0;
    return atomic_file_write(&sink->file, pending, error);
}

bool sink_drain(Sink *sink, Error *error)
{
    if (sink->text.length < WRITE_BYTES)
        return true;
    return sink_flush(sink, error);
}

bool sink_end(Sink *sink, Error *error)
{
    if (sink->format->end && !sink->format->end(sink, error))
        return false;
    if (!sink->file.open)
        return true;
    if (!sink_flush(sink, error))
        return false;
    return atomic_file_commit(&sink->file, error);
}

void sink_close(Sink *sink)
{
    atomic_file_close(&sink->file);
    text_free(&sink->text);
    safetensors_buffer_free(&sink->buffer);
}
