#include "predict/sinks/sink.h"

#include <strings.h>

enum { WRITE_BYTES = 64 << 10 };

const SinkFormat *sink_format_of(const char *path, Error *error)
{
    static const struct {
        const char *ending;
        const SinkFormat *format;
    } known[] = {{".csv", &sink_csv},
                 {".txt", &sink_csv},
                 {".npy", &sink_npy},
                 {".safetensors", &sink_safetensors}};
    const char *ending = strrchr(path_name(path), '.');
    if (!ending)
        return &sink_csv;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcasecmp(ending, known[i].ending) == 0)
            return known[i].format;
    error_set(error, STATUS_USAGE,
              "%s: predictions are not written as %s; end the name in .csv, .npy or .safetensors",
              path, ending);
    return NULL;
}

bool sink_begin(Sink *sink, Error *error)
{
    size_t most = 0;
    for (size_t i = 0; i < sink->layers.count; i++)
        most = size_max(most, sink->classes[i].count);
    sink->probabilities = pool_alloc(sink->pool, most, sizeof(float));
    return !sink->format->begin || sink->format->begin(sink, error);
}

static bool flush(Sink *sink, Error *error)
{
    Bytes pending = {sink->text.bytes, sink->text.length};
    sink->text.length = 0;
    return atomic_file_write(&sink->file, pending, error);
}

bool sink_drain(Sink *sink, Error *error)
{
    return sink->text.length < WRITE_BYTES || flush(sink, error);
}

bool sink_end(Sink *sink, Error *error)
{
    return (!sink->format->end || sink->format->end(sink, error)) &&
           (!sink->file.open || (flush(sink, error) && atomic_file_commit(&sink->file, error)));
}

void sink_close(Sink *sink)
{
    atomic_file_close(&sink->file);
    text_free(&sink->text);
    safetensors_buffer_free(&sink->buffer);
}
