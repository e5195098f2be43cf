/* safetensors files: named tensors and text metadata, with a checksum over both. */
#pragma once

#include "base/os/file.h"
#include "base/shape.h"

typedef struct NamedTensor {
    const char *name;
    Shape shape;
    float *data;          /* for writing: row-major */
    const char *unusable; /* set by reading: why it gives no floats ("is of type I64") */
} NamedTensor;

typedef struct Metadatum {
    const char *key, *value;
} Metadatum;

/* Names and keys are unique. The checksum is kept under a key of its own, which is not listed. */
typedef struct Safetensors {
    NamedTensor *tensors;
    size_t tensor_count;
    Metadatum *metadata;
    size_t metadata_count;
    bool verified; /* set by reading: the file had a checksum */
} Safetensors;

/* Null if there is none. */
const NamedTensor *safetensors_tensor(const Safetensors *content, const char *name);
const char *safetensors_metadatum(const Safetensors *content, const char *key);

/* A file being read. Its tensors stay on the disk until they are asked for. Zero is a closed one.
 */
typedef struct SafetensorsFile {
    Safetensors content;
    const char *path;
    int *descriptor; /* null if it is in memory */
    Bytes bytes;     /* all of it, if it is; or else only its size */
    size_t data_offset;
    struct TensorEntry *entries; /* one for each of content.tensors */
} SafetensorsFile;

/* Reads the header into `pool`, and checks all of the file against its checksum, in little memory.
 * Whatever is wrong with the file is a STATUS_DATA error that names it. */
bool safetensors_open(MemoryPool *pool, const char *path, SafetensorsFile *file, Error *error);

/* The same for a file in memory, which must last as long as tensors are read. */
bool safetensors_open_bytes(MemoryPool *pool, const char *name, Bytes bytes, SafetensorsFile *file,
                            Error *error);

/* Freeing the pool closes it too, and this must not come after that. */
void safetensors_close(SafetensorsFile *file);

/* Reads `count` elements of one of the file's usable tensors, from its element `first` on. F64, F16
 * and BF16 become floats. */
bool safetensors_read(const SafetensorsFile *file, const NamedTensor *tensor, size_t first,
                      size_t count, float *floats, Error *error);

/* A file in the making. Zero is an empty one, and its memory is reused from one file to the next:
 *
 *     safetensors_lay_out(&buffer, &content, error);
 *     ... fill each content.tensors[i].data ...
 *     safetensors_seal(&buffer);    and buffer.file is ready
 */
typedef struct SafetensorsBuffer {
    Bytes file;
    struct SafetensorsLayout *layout;
} SafetensorsBuffer;

/* Writes the header and points each tensor's `data` at its place in the file. A tensor whose `data`
 * was not null is copied there, and must lie outside the buffer. The buffer keeps no pointer into
 * `content`. */
bool safetensors_lay_out(SafetensorsBuffer *buffer, Safetensors *content, Error *error);

/* Fills in the checksum of a SafetensorsBuffer, on any thread. It fits WriteJob.prepare. */
void safetensors_seal(void *buffer);

void safetensors_buffer_free(SafetensorsBuffer *buffer);
