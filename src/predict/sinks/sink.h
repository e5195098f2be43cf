/* Where predictions go, a chunk of samples at a time. A new format is a file here and a line in
 * registry.c. */
#pragma once

#include "base/os/atomic_file.h"
#include "features/classes.h"
#include "formats/safetensors/safetensors.h"
#include "model/program.h"

/* The results for some consecutive samples. */
typedef struct SinkChunk {
    size_t first, rows;
    const char *const *files; /* that the samples came from; null if they have none of their own */
    const Matrix *values;     /* one for each layer, with a row a sample */
} SinkChunk;

typedef struct Sink Sink;

typedef struct SinkFormat {
    /* The first and the last may be null. */
    bool (*begin)(Sink *sink, Error *error);
    bool (*put)(Sink *sink, const SinkChunk *chunk, Error *error);
    bool (*end)(Sink *sink, Error *error);
    size_t bytes_a_number; /* that it holds until the end */
} SinkFormat;

/* CSV and .npy take the same memory for any number of samples, and .npy holds one layer. */
extern const SinkFormat sink_csv, sink_npy, sink_safetensors, sink_json;

/* The caller sets the first group of members, and zeroes the rest. */
struct Sink {
    MemoryPool *pool;
    const SinkFormat *format;
    Layers layers;
    const Classes *classes; /* one for each layer */
    size_t samples;
    bool on_terminal; /* names are then made visible, and otherwise left as they are */
    json_t *json;     /* the object that sink_json adds to */
    AtomicFile file;  /* open, for the other formats */

    Text text;            /* not written yet */
    float *probabilities; /* room for one sample's */
    Safetensors tensors;
    SafetensorsBuffer buffer;
};

/* The format that a file's name asks for; null with a usage error if there is none. */
const SinkFormat *sink_format_of(const char *path, Error *error);

/* The memory that the results for so many samples take until the end. */
size_t sink_bytes(const Sink *sink, size_t samples);

bool sink_begin(Sink *sink, Error *error);

/* Completes the file. */
bool sink_end(Sink *sink, Error *error);

/* Leaves nothing of a file that was not completed. */
void sink_close(Sink *sink);

/* For the formats: writes sink->text once there is enough of it to be worth a system call. */
bool sink_drain(Sink *sink, Error *error);
