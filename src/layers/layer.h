/* Layers: the model as the user wrote it, with shapes and weights. */
#pragma once

#include "formats/onnx/builder.h"
#include "layers/expectations.h"
#include "ops/elementwise/standardize.h"

enum { LAYER_MAX_OUTPUTS = 4 };

/* One use of a layer in a graph. A layer may be called any number of times, with the same weights,
 * whose gradients then add up. A mask is a batch of 1 and 0, shaped like its value without the last
 * axis, that says which positions count; null means all. */
typedef struct LayerCall {
    const char *name; /* of this use, which draws random numbers of its own */
    Value *const *inputs;
    Value *const *masks; /* one for each input */

    /* The results. */
    Value *outputs[LAYER_MAX_OUTPUTS];
    Value *mask; /* of the first */
} LayerCall;

/* Everything about one kind of layer. */
typedef struct LayerType {
    ComponentType component;
    const char *prefix; /* of the names that Keras makes up: "dense", "dense_1" */
    bool merges;        /* takes two or more inputs rather than one */
    bool keeps_mask;    /* its output has its first input's mask, unless `lower` sets another */
    bool uses_mask;     /* it skips what its input's mask calls padding */
    bool keeps_range;   /* it only moves, picks or averages values, so they keep their meaning */
    /* For the layers in conv/: 1 if it reads sequences, and 2 if images. */
    size_t spatial_axes;
    size_t optional_inputs; /* if it does not merge: how many may follow the first */
    /* Sets the shape, which starts as that of the first input, and adds the weights; or says why
     * it cannot. May be null. */
    bool (*build)(Layer *layer, Error *error);
    /* Adds the ops that compute one call to a graph, and returns its first output. Any further
     * outputs, and any new mask, go in `call`. */
    Value *(*lower)(Graph *graph, const Layer *layer, LayerCall *call);
    /* The same for an ONNX model, as at inference: see layers/onnx.h. */
    OnnxValue *(*onnx)(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs);
    /* For a layer with `moved_targets`: adds the ops that move a target as it moves its input. */
    Value *(*move_target)(Graph *graph, const Layer *layer, Value *target, bool labels);
} LayerType;

struct Layer {
    MemoryPool *pool;
    const LayerType *type; /* null for an input of the model */
    const char *name;
    size_t index; /* in the model, where every layer comes after its inputs */
    Component spec;
    Place place;
    bool trainable;
    bool used;       /* some output depends on it */
    Layer *original; /* of a Shared: the layer whose type, options and weights it has */
    Layer **inputs;
    size_t input_count;

    /* Set by `build`. */
    Shape shape;
    Weight **weights;
    size_t weight_count;
    bool varies; /* in training, a sample's output also depends on the step or on its batch */
    double state_momentum; /* how much of its moving statistics a step keeps, if it has any */
    bool affine;           /* at inference, its output is an affine function of its inputs */
    bool projects;         /* it multiplies by a kernel, as Dense and the convolutions do */
    bool factored;         /* its kernel is sparse by design, so no neighbour should absorb it */
    Activation activation; /* the one that it ends with; linear if none of these */
    bool is_identity;      /* its output is the very tensor that it was given */
    bool forgets_logits;   /* see layer_keeps_logits */
    bool masked;           /* its output has a mask; it starts as `keeps_mask` implies */
    Interval range;        /* of its output at inference */
    size_t index_limit;    /* of an input: if not 0, it must hold whole numbers below this */
    bool adapts;           /* its weights mean, variance and count are measured before training */
    List moved_targets;    /* the names of the outputs whose targets it moves with its input */

    const char *not_in_onnx; /* if set, the part of it that has no form in ONNX */

    /* Of an input, once the data or a checkpoint has said so. */
    size_t index_count; /* the rows of an Embedding that its features need; 0 if not known */
    bool is_sparse;     /* it is a bag of tokens, and so nearly all zeros */

    /* Of an output that learns standardized targets, once the data or a checkpoint has said how. */
    const Standardization *standardization;
};

/* Adds the layer's ops to the graph, and fills in the call's results. */
void layer_call(Graph *graph, const Layer *layer, LayerCall *call);

/* Adds a weight, of which the first group of members is given. */
void layer_add_weight(Layer *layer, Weight weight);

/* Sets the traits of a layer that is an affine function followed by `activation`. */
void layer_ends_with(Layer *layer, Activation activation);

/* Whether its output comes straight from a softmax or a sigmoid. Keras keeps the logits with such a
 * tensor, and any layer that makes another tensor of it loses them. */
bool layer_keeps_logits(const Layer *layer);

/* The range that a layer has until its `build` says better. */
Interval layer_default_range(const Layer *layer);

/* The layer that lists the weights which this one computes with: itself, unless it is a Shared. */
static inline const Layer *layer_owner(const Layer *layer)
{
    return layer->original ? layer->original : layer;
}

/* Each is null if the layer's owner has no such weight. */
Weight *layer_weight(const Layer *layer, const char *role);
Value *layer_weight_value(Graph *graph, const Layer *layer, const char *role);

size_t layer_parameters(const Layer *layer);

/* "Dense", or "Input". */
const char *layer_type_name(const Layer *layer);

/* Sets a spec error about `layer`, at its option `key` if that is not null and was written. */
void layer_error(Error *error, const Layer *layer, const char *key, const char *format, ...)
    PRINTF_LIKE(4);
#define fail_layer(error, layer, key, ...) (layer_error(error, layer, key, __VA_ARGS__), false)
