/* Where predictions go, a sample at a time. A new format is a file here and a line in
 * registry.c. */
#pragma once

#include "base/os/atomic_file.h"
#include "formats/safetensors/safetensors.h"
#include "runtime/meaning.h"

/* The results for one sample. */
typedef struct SinkSample {
    size_t position; /* how many came before it */
    uint32_t id;     /* see dataset_batch_ids */
    size_t row;      /* in its source, from 0 */
    size_t fold;
    const char *file;
    const Bytes *kept;
    const float *const *values; /* one for each layer */
    float loss;
    const char *error; /* why its line has no values; otherwise null */
} SinkSample;

typedef struct Sink Sink;

typedef struct SinkFormat {
    /* The first and the last may be null. */
    bool (*begin)(Sink *sink, Error *error);
    bool (*put)(Sink *sink, const SinkSample *sample, Error *error);
    bool (*end)(Sink *sink, Error *error);
    size_t bytes_a_number; /* that it holds until the end */
    bool only_numbers;     /* the layers' outputs, with no class, loss or cell beside them */
    bool has_lines;        /* one for each sample, of the columns in columns.h */
} SinkFormat;

/* The two with lines and .npy take the same memory for any number of samples, and .npy holds one
 * layer. */
extern const SinkFormat sink_csv, sink_json_lines, sink_npy, sink_safetensors, sink_json,
    sink_images;

/* The caller sets the first group of members, and zeroes the rest. */
struct Sink {
    MemoryPool *pool;
    const SinkFormat *format;
    Layers layers;
    const OutputMeaning *outputs; /* one for each layer */
    size_t samples;
    const char *const *kept; /* the names of each sample's kept cells */
    size_t kept_count;
    bool kept_are_json; /* for sink_json_lines: each is a JSON value already */
    bool with_files, with_loss;
    bool with_errors;         /* a sample may be one; only for a format with lines */
    bool with_folds;          /* each sample was predicted by one fold */
    float threshold;          /* see sink_decide; NaN if none was given */
    const char *const *picks; /* of CSV's columns: see sink_columns_choose */
    size_t pick_count;
    bool on_terminal;           /* names are then made visible, and otherwise left as they are */
    json_t *json;               /* the object that sink_json adds to */
    struct ImageFolder *images; /* for sink_images */
    AtomicFile file;            /* open, for the other formats */

    Text text;             /* not written yet */
    float **probabilities; /* by layer: see sink_decide */
    size_t *decided;       /* by layer: see sink_columns_decide */
    struct SinkColumn *columns;
    size_t column_count;
    struct JsonWords *words;
    Safetensors tensors;
    SafetensorsBuffer buffer;
};

/* The format that a file's name asks for; null with a usage error if there is none. */
const SinkFormat *sink_format_of(const char *path, Error *error);

/* The memory that the results for a sample take until the end. */
size_t sink_bytes_a_sample(const Sink *sink);

bool sink_begin(Sink *sink, Error *error);

/* Writes all that has been put. */
bool sink_flush(Sink *sink, Error *error);

/* Completes the file. */
bool sink_end(Sink *sink, Error *error);

/* Leaves nothing of a file that was not completed. */
void sink_close(Sink *sink);

/* For the formats: the class that a layer's `values` stand for, or CLASS_NONE. It fills the layer's
 * probabilities. Of two classes, the second is chosen if its probability is above the threshold. */
size_t sink_decide(const Sink *sink, size_t layer, const float *values);

/* For the formats: whether a label with this value is above the threshold, by default 0.5. */
bool sink_label_is_on(const Sink *sink, size_t layer, float value);

/* For the formats: writes sink->text once there is enough of it to be worth a system call. */
bool sink_drain(Sink *sink, Error *error);
