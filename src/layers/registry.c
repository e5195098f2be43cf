#include "layers/registry.h"

#include "layers/layer.h"
#include "layers/losses/loss.h"
#include "layers/metrics/metric.h"

/* clang-format off */
#define LAYERS(X) \
    X(layer_dense) \
    X(layer_conv2d_transpose) \
    X(layer_conv2d) \
    X(layer_conv1d_transpose) \
    X(layer_conv1d) \
    X(layer_depthwise_conv2d) \
    X(layer_depthwise_conv1d) \
    X(layer_separable_conv2d) \
    X(layer_separable_conv1d) \
    X(layer_average_pooling2d) \
    X(layer_max_pooling2d) \
    X(layer_average_pooling1d) \
    X(layer_max_pooling1d) \
    X(layer_batch_normalization) \
    X(layer_layer_normalization) \
    X(layer_up_sampling2d) \
    X(layer_up_sampling1d) \
    X(layer_zero_padding2d) \
    X(layer_zero_padding1d) \
    X(layer_cropping2d) \
    X(layer_cropping1d) \
    X(layer_global_average_pooling2d) \
    X(layer_global_max_pooling2d) \
    X(layer_global_average_pooling1d) \
    X(layer_global_max_pooling1d) \
    X(layer_dropout) \
    X(layer_spatial_dropout1d) \
    X(layer_spatial_dropout2d) \
    X(layer_gaussian_noise) \
    X(layer_embedding) \
    X(layer_masking) \
    X(layer_time_distributed) \
    X(layer_shared) \
    X(layer_position_embedding) \
    X(layer_multi_head_attention) \
    X(layer_simple_rnn) \
    X(layer_gru) \
    X(layer_lstm) \
    X(layer_bidirectional) \
    X(layer_activation) \
    X(layer_relu) \
    X(layer_leaky_relu) \
    X(layer_softmax) \
    X(layer_add) \
    X(layer_subtract) \
    X(layer_average) \
    X(layer_multiply) \
    X(layer_dot) \
    X(layer_concatenate) \
    X(layer_reshape) \
    X(layer_flatten) \
    X(layer_permute) \
    X(layer_repeat_vector) \
    X(layer_resizing) \
    X(layer_rescaling) \
    X(layer_normalization) \
    X(layer_random_flip) \
    X(layer_random_translation) \
    X(layer_random_rotation) \
    X(layer_random_zoom) \
    X(layer_random_crop) \
    X(layer_random_brightness) \
    X(layer_random_contrast)

#define LOSSES(X) \
    X(loss_sparse_categorical_crossentropy) \
    X(loss_categorical_crossentropy) \
    X(loss_binary_crossentropy) \
    X(loss_categorical_focal_crossentropy) \
    X(loss_binary_focal_crossentropy) \
    X(loss_mean_squared_error) \
    X(loss_mean_absolute_error) \
    X(loss_mean_absolute_percentage_error) \
    X(loss_huber) \
    X(loss_l2)

#define METRICS(X) \
    X(metric_accuracy) \
    X(metric_sparse_categorical_accuracy) \
    X(metric_categorical_accuracy) \
    X(metric_binary_accuracy) \
    X(metric_sparse_top_k_categorical_accuracy) \
    X(metric_top_k_categorical_accuracy) \
    X(metric_auc) \
    X(metric_precision) \
    X(metric_recall) \
    X(metric_f1_score) \
    X(metric_true_positives) \
    X(metric_true_negatives) \
    X(metric_false_positives) \
    X(metric_false_negatives) \
    X(metric_mean_iou) \
    X(metric_mean_squared_error) \
    X(metric_mean_absolute_error) \
    X(metric_root_mean_squared_error) \
    X(metric_mean_absolute_percentage_error) \
    X(metric_r2_score)

#define DECLARE_LAYER(name) extern const LayerType name;
#define DECLARE_LOSS(name) extern const LossType name;
#define DECLARE_METRIC(name) extern const MetricType name;
#define COMPONENT_OF(name) &(name).component,

LAYERS(DECLARE_LAYER)
LOSSES(DECLARE_LOSS)
METRICS(DECLARE_METRIC)

static const ComponentType *const layers[] = {LAYERS(COMPONENT_OF) NULL};
static const ComponentType *const losses[] = {LOSSES(COMPONENT_OF) NULL};
static const ComponentType *const metrics[] = {METRICS(COMPONENT_OF) NULL};
/* clang-format on */

static const Field layer_common_fields[] = {
    {FIELD(LayerCommon, name, TEXT), .fallback = "null",
     .help = "what weights, logs and other layers call it; by default, Keras's name"},
    {FIELD(LayerCommon, from, LIST), .fallback = "null", .item = &(const Field){.kind = FIELD_TEXT},
     .help = "the layers or inputs that it reads; by default, the one before"},
    {FIELD(LayerCommon, trainable, BOOL), .fallback = "true", .help = "let its weights change"},
    {FIELD(LayerCommon, input_shape, SHAPE), .fallback = "null",
     .help = "on the first layer, in place of the model's"},
    {0},
};

static const Misnomer layer_misnomers[] = {
    {"Input", "give its shape as model.input_shape, or several as model.inputs"},
    {"InputLayer", "give its shape as model.input_shape, or several as model.inputs"},
    {0},
};

const Family layer_family = {
    .noun = "layer",
    .types = layers,
    .common = {.size = sizeof(LayerCommon), .fields = layer_common_fields},
    .misnomers = layer_misnomers,
};

const Family loss_family = {
    .noun = "loss",
    .types = losses,
    .common = {.size = sizeof(LossCommon), .fields = loss_common_fields},
};

const Family metric_family = {
    .noun = "metric",
    .types = metrics,
    .common = {.size = sizeof(MetricCommon), .fields = metric_common_fields},
};
