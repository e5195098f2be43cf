/* Checkpoints: safetensors files that hold a network's weights in Keras's layouts, and its spec.
 *
 *   <layer>/<weight>               the weights that Keras would end with
 *   state/<layer>/<weight>/<slot>  the optimizer's slots
 *   state/<layer>/<weight>/live    the weights being trained, if the best ones are to be restored
 *
 * The metadata holds format_version, spec, decoding and, with the state/ tensors, state.
 */
#pragma once

#include "formats/safetensors/safetensors.h"
#include "train/state.h"

#define CHECKPOINT_LAST "last.safetensors"
#define CHECKPOINT_BEST "best.safetensors"

enum { CHECKPOINT_FORMAT_VERSION = 1 };

/* Fills `buffer`, but for sealing it. With a null `state` it has the live weights and no more. */
bool checkpoint_encode(SafetensorsBuffer *buffer, const Network *network, const TrainState *state,
                       Error *error);

/* A file that has been read. Zero is a closed one. */
typedef struct Checkpoint {
    MemoryPool pool;
    const char *path;
    Safetensors content;
} Checkpoint;

/* Accepts any safetensors file, but not one of a newer format than ours. */
bool checkpoint_open(Checkpoint *checkpoint, const char *path, Error *error);
void checkpoint_close(Checkpoint *checkpoint);

/* Whether a file begins as a safetensors file does, or is named as one. */
bool checkpoint_recognize(const char *path);

/* Reads the spec that it was trained with. */
bool checkpoint_read_spec(const Checkpoint *checkpoint, MemoryPool *pool, Overrides overrides,
                          Spec *spec, Error *error);

/* Sets the network's weights, which must have memory. If `only_matching`, layers that the file
 * lacks or has in other shapes are left as they are, and listed in a note. */
bool checkpoint_load_weights(const Checkpoint *checkpoint, const Network *network,
                             bool only_matching, Notices *notices, Error *error);

/* Sets the network's decoding. */
bool checkpoint_load_decoding(const Checkpoint *checkpoint, Network *network, Error *error);

/* Sets the weights, the slots and a started state to what they were. */
bool checkpoint_load_state(const Checkpoint *checkpoint, Network *network, TrainState *state,
                           Error *error);

/* All that using a trained model takes: fills a zeroed network from the file at `path`. */
bool checkpoint_load_network(const char *path, Overrides overrides, long threads, Network *network,
                             Error *error);
