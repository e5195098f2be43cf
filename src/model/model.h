/* A spec's `model` section as a graph of layers with shapes, and the memory of their weights. */
#pragma once

#include "layers/layer.h"

enum {
    MODEL_MAX_LAYERS = 2000,
    MODEL_MAX_NAME_BYTES = 200,
    MODEL_MAX_ELEMENTS = INT32_MAX, /* of a weight, or of one sample's output from a layer */
};

/* The name of the input of a model that lists none. */
#define MODEL_ONLY_INPUT "input"

/* A shape has rank 0 while it is left to the data. */
typedef struct ModelSpec {
    Place place;
    Shape input_shape;
    List inputs;                /* of Shape, by name */
    List layers;                /* of Component */
    List outputs;               /* of names */
    List groups;                /* of the type of each use of a block, by name */
    List blocks, import, set;   /* empty, since blocks/blocks.h has dealt with them */
    const size_t *index_counts; /* each input's Layer.index_count, if the data was asked */
} ModelSpec;

extern const Record model_record;

typedef struct Model {
    Layer **layers; /* the inputs first, and each layer after those that it reads */
    size_t layer_count, input_count;
    Layer **outputs;
    size_t output_count;
    Weight **weights;
    size_t weight_count;
    List groups; /* as in ModelSpec; a group has the layers whose names start with its own and a dot
                  */
} Model;

/* Weights get their layouts, packed if the kernels want that, but no memory. */
bool model_build(MemoryPool *pool, const ModelSpec *spec, bool packed, Model *model, Error *error);

/* Null if there is none. */
Layer *model_layer(const Model *model, const char *name);

/* The same, but with a spec error at `place` that suggests the nearest name. */
Layer *model_find(const Model *model, const char *name, Place place, Error *error);

/* Whether `name` is that of a layer or a use inside the use called `outer`. */
bool model_name_is_within(const char *name, const char *outer);

/* Whether the model has such an output. If not, the spec error blames `section`. */
bool model_check_output(const Model *model, const char *name, const char *section, Place place,
                        Error *error);

/* Whether the optimizer changes this weight. */
static inline bool weight_is_trained(const Weight *weight)
{
    return weight->trainable && weight->layer->used;
}

/* `slots` has a bit for each of the optimizer's slots that trained weights need. */
size_t model_bytes(const Model *model, unsigned slots);

/* Gives every weight, and those slots, zeroed memory. */
bool model_allocate(MemoryPool *pool, Model *model, unsigned slots, Error *error);

void model_initialize(const Model *model, uint64_t seed);

/* For the weights that have a moving average: starts it from their values, or exchanges the two. */
void model_start_averages(const Model *model);
void model_swap_averages(const Model *model);

/* The penalty on the weights as they are: on all, or only on those that are not trained. */
double model_penalty(const Model *model, const Kernels *kernels, bool only_fixed);

/* The first weight with an element that is not finite, or null. */
const Weight *model_find_non_finite(const Model *model, const Kernels *kernels);
