#include "fusion_examples.h"

#define WIDE "{type: Dense, units: 83, activation: relu, kernel_regularizer: {l2: 0.1}}"
#define NORM "{type: BatchNormalization, renorm: true, beta_initializer: RandomNormal}"
#define NAMED_NORM(name) "{type: BatchNormalization, name: " name ", from: x}"
#define BRANCH(name, from) "{type: Dense, units: 40, name: " name ", from: " from "}"
#define FORK "{type: Rescaling, scale: 2, name: x},"
#define JOIN "{type: Add, from: [a, b]}"
#define CONV(more) "{type: Conv2D, filters: 19, kernel_size: 3, activation: relu" more "}"
#define CONV1D(more) "{type: Conv1D, filters: 19, kernel_size: 3, activation: relu" more "}"
#define WIDE_CONV(size, more) "{type: Conv2D, filters: 35, kernel_size: " size more "}"
#define CONV_NORM(name)                                                                      \
    "{type: Conv2D, filters: 5, kernel_size: 3, padding: same}, {type: BatchNormalization, " \
    "beta_initializer: RandomNormal, name: " name "}"
#define ADAM(more) "{type: Adam, epsilon: 1e-2, amsgrad: true" more "}"

const FusionExample fusion_examples[] = {
    {"matmul+relu", "[50]", WIDE, "SGD"},
    {"feed+rescale", "[5, 9]", "Flatten, {type: Rescaling, scale: 3, offset: 1}," NORM, "SGD"},
    {"matmul_update", "[50]", WIDE "," WIDE, "{type: SGD, momentum: 0.9, clipvalue: 0.01}"},
    {"matmul_update", "[50]", "{type: Dense, units: 33, kernel_regularizer: l1}",
     "{type: RMSprop, epsilon: 1e-2}"},
    {"gram", "[150]", WIDE "," WIDE, ADAM(", clipnorm: 0.1")},
    {"gram", "[150]", "{type: Dense, units: 90, activation: tanh, kernel_regularizer: l2}",
     ADAM(", global_clipnorm: 0.1")},
    {"matmul_input_gradient_part", "[50]", WIDE "," WIDE, "SGD"},
    {"center", "[150]", NORM "," WIDE, ADAM(", clipnorm: 0.1")},
    {"center", "[51]", "{type: BatchNormalization, gamma_initializer: zeros}," WIDE, "SGD"},
    {"split_mean", "[150]", "{type: ReLU, threshold: 0.6}," NORM "," WIDE, "SGD"},
    {"split_mean", "[51]", "{type: Rescaling, scale: 1, offset: 20}, BatchNormalization," WIDE,
     "SGD"},
    {"center", "[51]", "{type: BatchNormalization, center: false}," WIDE, "SGD"},
    {"center", "[51]", "{type: BatchNormalization, scale: false}," WIDE, "SGD"},
    {"center", "[51]", NORM ", {type: Dense, units: 40, use_bias: false}," NORM "," WIDE, "SGD"},
    /* Two products share one gradient, and then one input as well. */
    {"center", "[51]",
     FORK NAMED_NORM("m") "," BRANCH("a", "m") "," NAMED_NORM("n") "," BRANCH("b", "n") "," JOIN,
     ADAM(", clipnorm: 0.1")},
    {"gram", "[200]", FORK NAMED_NORM("n") "," BRANCH("a", "n") "," BRANCH("b", "n") "," JOIN,
     ADAM(", clipnorm: 0.1")},
    /* The norm's output also goes round the product. */
    {"matmul_update", "[40]", FORK NAMED_NORM("a") "," BRANCH("b", "a") "," JOIN, "SGD"},
    {"unfold_kernel_gradient", "[150]", NORM "," WIDE, ADAM(", global_clipnorm: 0.1")},
    {"matmul_update", "[30, 30, 1]", CONV("") ", GlobalAveragePooling2D," WIDE "," WIDE,
     ADAM(", clipnorm: 0.1")},
    {"winograd+relu", "[12, 11, 21]",
     WIDE_CONV("3", ", padding: same, activation: relu") ", Flatten", "SGD"},
    {"winograd_input_gradient", "[10, 9, 2]",
     WIDE_CONV("1", ", activation: tanh") "," WIDE_CONV("[5, 2]", ", padding: same") ", Flatten",
     "SGD"},
    {"winograd_kernel_gradient", "[10, 10, 35]",
     "{type: Conv2DTranspose, filters: 30, kernel_size: 3}, GlobalAveragePooling2D", "SGD"},
    {"winograd", "[8, 4, 90]",
     "{type: Conv2D, filters: 90, kernel_size: 3, padding: same}"
     ", Flatten",
     "SGD"},
    {"winograd", "[47, 71]",
     "{type: Conv1D, filters: 63, kernel_size: 3, padding: causal}, GlobalAveragePooling1D", "SGD"},
    {"embedding_update", "[9]", "{type: Embedding, input_dim: 4, output_dim: 5}, Flatten",
     ADAM(", clipvalue: 0.01")},
    {"embedding_update", "[3]",
     "{type: Embedding, input_dim: 90, output_dim: 100, embeddings_regularizer: l2}, Flatten",
     "SGD"},
    {"-embedding", "[9]", "{type: Embedding, input_dim: 4, output_dim: 21}, GlobalAveragePooling1D",
     ADAM()},
    {"-masked_mean_gradient", "[9]",
     "{type: Embedding, input_dim: 3, output_dim: 5, mask_zero: true}, GlobalAveragePooling1D",
     "SGD"},
    {"embedding_mean", "[2]",
     "{type: Embedding, input_dim: 2, output_dim: 5, mask_zero: true}, GlobalAveragePooling1D",
     ADAM(", clipnorm: 0.1")},
    {"-repeat", "[6]",
     "{type: Embedding, input_dim: 40, output_dim: 16}, {type: Reshape, target_shape: [2, 3, 16]},"
     "GlobalAveragePooling2D",
     "SGD"},
    {"embedding_update", "[6]", /* a mean of half rows, which is not one of embeddings */
     "{type: Embedding, input_dim: 40, output_dim: 32}, {type: Reshape, target_shape: [12, 16]},"
     "GlobalAveragePooling1D",
     "SGD"},
    {"phase_kernel", "[16, 23, 23]", WIDE_CONV("5", ", strides: 2, padding: same") ", Flatten",
     "SGD"},
    {"merge_moments", "[6, 5, 2]",
     CONV_NORM("n") ", ReLU," CONV_NORM("m") ", ReLU, MaxPooling2D, Flatten", "SGD"},
    {"batch_norm+relu", "[6, 5, 2]", CONV_NORM("a") "," CONV_NORM("b") "," JOIN ", ReLU, Flatten",
     ADAM(", clipnorm: 0.1")},
    {"batch_norm+relu6", "[6, 5, 2]",
     CONV_NORM("n") ", {type: BatchNormalization, gamma_initializer: {type: Constant, value: 6}},"
                    "{type: ReLU, max_value: 6}, Flatten",
     "SGD"},
    {"matmul+relu6", "[9]",
     "{type: Rescaling, scale: 20}, {type: Dense, units: 40, activation: relu6}", "SGD"},
    {"matmul_input_gradient+relu_gradient", "[50]", WIDE, "SGD"},
    {"winograd_input_gradient+relu_gradient", "[10, 9, 2]",
     WIDE_CONV("1", ", activation: relu") "," WIDE_CONV("3", ", padding: same") ", Flatten", "SGD"},
    {"winograd+add+relu", "[10, 9, 2]",
     WIDE_CONV("1", ", activation: relu, name: a") "," WIDE_CONV(
         "3", ", padding: same, name: b") "," JOIN ", ReLU, Flatten",
     "SGD"},
    {"convolution+add", "[4, 3, 2]",
     WIDE_CONV("1", ", name: a") "," WIDE_CONV("1", ", groups: 5, name: b") "," JOIN ", Flatten",
     "SGD"},
    {"matmul+add", "[9]",
     "{type: Dense, units: 40, activation: relu, name: a}," BRANCH("b", "a") "," JOIN, "SGD"},
    {"batch_norm_gradient_sums", "[20]", "{type: Dense, units: 40}," NORM ", ReLU", "SGD"},
    {"convolution+relu", "[9, 7, 2]", CONV("") ", MaxPooling2D, Flatten", "SGD"},
    {"sparse_input_gradient", "[9, 8, 2]", CONV("") "," CONV("") ", MaxPooling2D, Flatten", "SGD"},
    {"sparse_kernel_gradient", "[9, 8, 13]",
     CONV(", padding: same, strides: 2") ", {type: MaxPooling2D, padding: same}, Flatten",
     ADAM("")},
    {"sparse_input_gradient", "[9, 9, 2]",
     CONV("") "," CONV(
         ", padding: same, dilation_rate: [2, 1]") ", {type: MaxPooling2D, strides: 3}, Flatten",
     "SGD"},
    /* The copies of a step tie. */
    {"sparse_kernel_gradient", "[5, 23]",
     "{type: UpSampling1D, size: 4}," CONV1D(", padding: causal") ", GlobalMaxPooling1D", "SGD"},
    /* Some windows lie wholly in the padding. */
    {"-pad", "[6, 5, 2]",
     CONV("") ", {type: ZeroPadding2D, padding: [[4, 0], [1, 5]]}," CONV(
         ", strides: 2") ", Flatten",
     "SGD"},
    {"-pad", "[6, 5, 2]",
     CONV("") ", {type: ZeroPadding2D, padding: [[4, 0], [1, 5]]},"
              "{type: DepthwiseConv2D, kernel_size: 3, strides: 2, depth_multiplier: 2}, Flatten",
     "SGD"},
    {"-crop", "[7, 2]",
     CONV1D("") ", {type: ZeroPadding1D, padding: [7, 2]},"
                "{type: DepthwiseConv1D, kernel_size: 3, dilation_rate: 2}, Flatten",
     "SGD"},
    {"depthwise+relu", "[10, 3, 35]",
     "{type: DepthwiseConv2D, kernel_size: 3, padding: same, activation: relu}, Flatten", "SGD"},
    {"-crop", "[9, 8, 2]",
     CONV("") ", ZeroPadding2D, {type: MaxPooling2D, pool_size: 3, strides: 2}, Flatten", "SGD"},
    /* Here the zeros win, and must stay. */
    {"convolution+relu", "[9, 2]",
     CONV1D("") ", {type: ZeroPadding1D, padding: 2}, MaxPooling1D, {type: Rescaling, scale: -1},"
                "ZeroPadding1D, MaxPooling1D, Flatten",
     "SGD"},
    {"-crop", "[7, 2]",
     CONV1D("") ", {type: Conv1DTranspose, filters: 5, kernel_size: 4, strides: 3},"
                "{type: Cropping1D, cropping: [5, 1]}, Flatten",
     "SGD"},
};

const size_t fusion_example_count = COUNT_OF(fusion_examples);

const char *fusion_example_spec(MemoryPool *pool, const FusionExample *example)
{
    return pool_printf(
        pool,
        "{model: {input_shape: %s, layers: [%s, {type: Dense, units: 3}]}, loss: mse, "
        "optimizer: %s}",
        example->shape, example->layers, example->optimizer);
}
