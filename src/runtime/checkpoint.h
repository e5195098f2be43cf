/* Reading checkpoints: safetensors files that hold a network's weights in Keras's layouts, and its
 * spec. train/save/train_checkpoint.c writes them, and reads the state/ tensors.
 *
 *   <layer>/<weight>               the weights that Keras would end with
 *   state/<layer>/<weight>/<slot>  the optimizer's slots
 *   state/<layer>/<weight>/live    the weights being trained, if Keras would end with others
 *
 * The metadata holds format_version, spec, network, decoding and, with the state/ tensors, state.
 */
#pragma once

#include "features/decoding.h"
#include "formats/safetensors/safetensors.h"
#include "model/model.h"

#define CHECKPOINT_LAST "last.safetensors"
#define CHECKPOINT_BEST "best.safetensors"
#define CHECKPOINT_STATE_PREFIX "state/"

/* Version 2 has more keys in its spec and its decoding, and may leave a long run's history to
 * history.csv. Version 1 is read as it is. */
enum { CHECKPOINT_FORMAT_VERSION = 2 };

/* A file that has been checked, and whose tensors can be read. Zero is a closed one. */
typedef struct Checkpoint {
    MemoryPool pool;
    const char *path;
    SafetensorsFile file;
} Checkpoint;

/* Accepts any safetensors file, but not one of a newer format than ours. Close it even if this
 * fails. */
bool checkpoint_open(Checkpoint *checkpoint, const char *path, Error *error);

/* The same for bytes, which must last until it is closed. Errors call them `name`. */
bool checkpoint_open_bytes(Checkpoint *checkpoint, const char *name, Bytes bytes, Error *error);

void checkpoint_close(Checkpoint *checkpoint);

/* Whether a file begins as a safetensors file does, or is named as one. */
bool checkpoint_recognize(const char *path);

/* "" if the file has no such metadata. */
const char *checkpoint_metadata(const Checkpoint *checkpoint, const char *key);

/* The spec that it was trained with, in `pool`; null on failure. */
const Tree *checkpoint_spec_tree(const Checkpoint *checkpoint, MemoryPool *pool, Error *error);

/* At least those parts of it that run the model. They are stored again as JSON, because reading the
 * YAML is half the work of loading a small model. Only a checksum vouches that the two agree. */
const Tree *checkpoint_network_tree(const Checkpoint *checkpoint, MemoryPool *pool, Error *error);

/* The tensor `name`, if it has floats in the shape of `weight`; or else null, with an error. */
const NamedTensor *checkpoint_find_tensor(const Checkpoint *checkpoint, const char *name,
                                          const Weight *weight, Error *error);

/* Reads a tensor that checkpoint_find_tensor gave into `data`, which has its weight's `layout`. */
bool checkpoint_read_tensor(const Checkpoint *checkpoint, const NamedTensor *tensor,
                            const Layout *layout, float *data, Error *error);

/* Sets the model's weights, which must have memory, from a file of ours or of PyTorch's. If
 * `only_matching`, layers that the file lacks or has in other shapes are left as they are, and
 * listed in a note. */
bool checkpoint_load_weights(const Checkpoint *checkpoint, const Model *model, bool only_matching,
                             Notices *notices, Error *error);

/* Adds the record of how the training data was read to `decoding`. */
bool checkpoint_load_decoding(const Checkpoint *checkpoint, Decoding *decoding, Error *error);
