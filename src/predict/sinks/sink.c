#include "predict/sinks/sink.h"

enum { WRITE_BYTES = 64 << 10 };

size_t sink_bytes(const Sink *sink, size_t samples)
{
    size_t numbers = 0;
    for (size_t i = 0; i < sink->layers.count; i++)
        numbers += shape_size(sink->layers.items[i]->shape);
    return size_mul(size_mul(numbers, samples), sink->format->bytes_a_number);
}

bool sink_begin(Sink *sink, Error *error)
{
    size_t most = 0;
    for (size_t i = 0; i < sink->layers.count; i++)
        most = size_max(most, sink->classes[i].count);
    sink->probabilities = pool_alloc(sink->pool, most, sizeof(float));
    if (!sink->format->begin)
        return true;
    return sink->format->begin(sink, error);
}

static bool flush(Sink *sink, Error *error)
{
    Bytes pending = {sink->text.bytes, sink->text.length};
    sink->text.length = 0;
    return atomic_file_write(&sink->file, pending, error);
}

bool sink_drain(Sink *sink, Error *error)
{
    if (sink->text.length < WRITE_BYTES)
        return true;
    return flush(sink, error);
}

bool sink_end(Sink *sink, Error *error)
{
    if (sink->format->end && !sink->format->end(sink, error))
        return false;
    if (!sink->file.open)
        return true;
    if (!flush(sink, error))
        return false;
    return atomic_file_commit(&sink->file, error);
}

void sink_close(Sink *sink)
{
    atomic_file_close(&sink->file);
    text_free(&sink->text);
    safetensors_buffer_free(&sink->buffer);
}
