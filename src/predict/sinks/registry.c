/* The formats of files of predictions, by the ending of their names. */
#include <strings.h>

#include "predict/sinks/sink.h"

static const struct {
    const char *ending;
    const SinkFormat *format;
} formats[] = {
    {".csv", &sink_csv},           {".txt", &sink_csv}, {".jsonl", &sink_json_lines},
    {".ndjson", &sink_json_lines}, {".npy", &sink_npy}, {".safetensors", &sink_safetensors},
};

const SinkFormat *sink_format_of(const char *path, Error *error)
{
    const char *ending = strrchr(path_name(path), '.');
    if (!ending)
        return &sink_csv;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(ending, formats[i].ending) == 0)
            return formats[i].format;
    error_set(error, STATUS_USAGE,
              "%s: predictions are not written as %s; end the name in .csv, .jsonl, .npy or "
              ".safetensors, or in / for a folder of images",
              path, ending);
    return NULL;
}
