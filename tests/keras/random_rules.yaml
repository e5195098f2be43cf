# What random_specs.py draws from. Every layer, loss, metric and optimizer belongs here.
#
# A list is a choice, {all: [...]} a list, A..B a whole number and $name another rule. A key that
# ends in _ is there three times in ten, and the value of + or ++ is merged into its map.

small: {width: 1..19, depth: 1..7, side: 3..11, batch: 1..13, input: [$row, $rows, $steps, $image, $ids]}
wide: {width: 100..600, depth: 2..20, batch: [1..64, 1..300], input: [$row, $row, $rows]}
deep: {width: 16..70, depth: 16..70, side: 6..14, batch: [1..8, 1..40], input: [$image],
  opening: {all: [$conv, [$pool, {type: MaxPool2D}], $conv, {type: MaxPool2D}]}}
opening: {all: [$bn, $dense]}  # these and deep's are what cnet fuses
# An input with a large mean goes first through a layer that takes it away, or that is then clipped.
mean: [100, -1000, 10000]
centring: [{type: BatchNormalization, fused: false, momentum: 0}, {type: Dense, units: 32..70,
  kernel_regularizer_: l2}]
row: {all: [$width]}
rows: {all: [1..4, $width]}
steps: {all: [5..40, [1..3, $depth]]}
image: {all: [$side, $side, [1..3, $depth]]}
ids: [{all: [1..6]}, {all: [3..5, 3..5]}]
pair: [1..3, 2..3, {all: [1..4, 1..4]}]
act: [relu, relu, relu, relu, linear, sigmoid, tanh, softmax, elu, gelu, swish, selu, softplus,
  [relu6, hard_sigmoid, hard_swish]]
reg: [l2, l1, {l2: 0.003}, {l2: 0.03}, {l1: 0.001, l2: 0.002}]
limit: [non_neg, {type: UnitNorm}, {type: MaxNorm, max_value: [0.3, 1], axis_: -1}]
learnt: [{}, {}, {trainable_: false, use_bias_: false, kernel_regularizer_: $reg}, {
  kernel_regularizer_: $reg, bias_regularizer_: $reg, kernel_constraint_: $limit,
  bias_constraint_: $limit}]
norm: [{}, {center_: false, scale_: false, epsilon_: [0.00001, 0.1], trainable_: false},
  {gamma_regularizer_: $reg, beta_regularizer_: $reg, gamma_constraint_: $limit}]
dense: {type: Dense, units: $width, activation: $act, +: $learnt}
conv: {type: [Conv2D, Conv2D, Conv2D, Conv2DTranspose], filters: $depth, kernel_size: [3, 5, $pair],
  activation: $act, padding: [valid, same], +: [{strides_: $pair}, {dilation_rate_: $pair}],
  ++: $learnt}
factored: {activation: $act, depth_multiplier_: 2..3, use_bias_: false, trainable_: false,
  depthwise_regularizer_: $reg, depthwise_constraint_: $limit, padding: [valid, same],
  +: [{strides_: 2..3}, {dilation_rate_: 2..3}]}
depthwise: [{type: DepthwiseConv2D, kernel_size: [3, 5, $pair], +: $factored},
  {type: SeparableConv2D, filters: $depth, kernel_size: [3, $pair], pointwise_regularizer_: $reg, +: $factored},
  {type: Conv2D, groups: 2..3, filters: [6, 18, 42], kernel_size: $pair, padding_: same, strides_: 2}]
pool: {type: [MaxPool2D, MaxPool2D, AvgPool2D], pool_size_: $pair, strides_: $pair, padding_: same}
bn: {type: BatchNormalization, momentum_: [0, 0.6], fused_: false, training_: false, +: $norm, ++: [{}, {},
  {renorm: true, renorm_momentum_: 0.5, renorm_clipping_: {rmin: 0.8, rmax: 1.2, dmax: 0.1}}]}
join: [{type: [Add, Add, Subtract, Average]}, {type: Multiply}, {type: Concatenate, axis_: 1..2},
  {type: Dot, axes: [-1, 1], normalize_: true}]
other: [{type: LayerNormalization, axis_: [{all: [1, 2, 3]}, {all: [2, 3]}, {all: [-1, -2]}], +: $norm},
  {type: Activation, activation: $act}, {type: LeakyReLU, alpha_: [0, -0.5, 1.5]},
  {type: ReLU, max_value_: [0.7, 6], negative_slope_: 0.2, threshold_: 0.3},
  [{type: [Softmax, Flatten]}, {type: Dropout, rate: 0}, {type: GaussianNoise, stddev: 0}],
  {type: Reshape, target_shape: [{all: [-1, 1..4]}, {all: [1..4, -1]}, {all: [2..5, 2..5, -1]}]},
  [{type: Rescaling, scale: [0.5, -2], offset_: 0.4},
   {type: Normalization, mean: 0.3, variance: 2, axis_: null, invert_: true}]]
reshaping: [{type: Permute, dims: [{all: [2, 1]}, {all: [2, 3, 1]}, {all: [1, 3, 2]}]},
  {type: RepeatVector, n: 1..5}, {type: [SpatialDropout1D, SpatialDropout2D], rate: 0},
  {type: TimeDistributed, layer: [$dense, $dense, {type: [LayerNormalization, ReLU]}]}]
any: [$dense, $dense, $dense, $bn, $join, $other, $other, $reshaping, {type: Shared}]
on_images: [$conv, $conv, $conv, $depthwise, $pool, $pool, $bn, $join, $any, [{type: [GlobalAvgPool2D,
  GlobalMaxPool2D], keepdims_: true}, {type: UpSampling2D, size_: $pair, interpolation: [nearest,
  bilinear]}], [{type: ZeroPadding2D, padding_: $margins}, {type: Cropping2D, cropping: $margins}], $photo]
photo: [{type: Resizing, height: 2..12, width: 2..12, interpolation: [nearest, bilinear],
  crop_to_aspect_ratio_: true}, [{type: Rescaling, scale: {all: [0.5, -2, 1]}, offset_: {all: [0, 1, -1]}},
  {type: RandomBrightness, factor: {all: [0.1, 0.1]}, value_range: {all: [-1, 2]}}]]
ends: [0..2, {all: [0..3, 0..3]}]
margins: [$ends, {all: [{all: [0..3, 0..2]}, {all: [0..2, 0..3]}]}]
conv1d: {filters: $depth, kernel_size: 1..5, activation: $act, ++: $learnt, +: [
  {type: Conv1D, padding: [valid, same, causal], +: [{strides_: 2..4}, {dilation_rate: 1..3}]},
  {type: Conv1DTranspose, padding: [valid, same], strides_: 2..3}]}
cell: {units: [1..19, $width], return_sequences: [true, true, false], go_backwards_: true, use_bias_: false,
  activation_: [relu, linear, elu, swish], kernel_regularizer_: $reg, recurrent_regularizer_: $reg,
  recurrent_constraint_: $limit, +: [{type: SimpleRNN}, {type: LSTM, recurrent_activation_: tanh},
  {type: GRU, reset_after: [true, false]}]}
recurrent: {trainable_: [true, false], +: [$cell, {+: $cell, zero_output_for_mask_: true},
  {type: Bidirectional, layer: $cell, merge_mode_: [sum, mul, ave]}]}
attention: {type: MultiHeadAttention, num_heads: 1..4, key_dim: 1..20, value_dim_: 1..20,
  output_shape_: $width, use_causal_mask: [true, false], +: $learnt}
depthwise1d: [{type: DepthwiseConv1D, kernel_size: 1..5, +: $factored},
  {type: SeparableConv1D, filters: $depth, kernel_size: 1..5, +: $factored},
  {type: Conv1D, groups: 2..3, filters: [6, 18], kernel_size: 1..5, padding_: causal}]
along_steps: [$depthwise1d, $conv1d, $conv1d, $conv1d, $attention, $attention, $recurrent, $recurrent, $recurrent,
  {type: PositionEmbedding, sequence_length: 30..50},
  {type: [MaxPool1D, AvgPool1D], pool_size_: 1..5, strides_: 1..4, padding_: same},
  {type: [GlobalAvgPool1D, GlobalMaxPool1D], keepdims_: true}, [{type: UpSampling1D, size_: 1..3},
  {type: ZeroPadding1D, padding_: $ends}, {type: Cropping1D, cropping_: $ends}]]
embedding: {type: Embedding, input_dim: 9..30, output_dim: $width, embeddings_regularizer_: $reg,
  embeddings_constraint_: $limit, mask_zero: [true, false]}
masking: {type: Masking, mask_value_: -1}
entropy: {reduction_: [sum, sum_over_batch_size], from_logits_: true}
loss: [{type: SparseCategoricalCrossentropy, +: $entropy},
  {type: CategoricalCrossentropy, label_smoothing_: 0.2, +: $entropy},
  {type: BinaryCrossentropy, label_smoothing_: 0.2, +: $entropy},
  [{type: BinaryFocalCrossentropy, apply_class_balancing_: true, +: $focus, ++: $entropy},
   {type: CategoricalFocalCrossentropy, +: $focus, ++: $entropy}],
  [{type: [MeanSquaredError, MeanAbsoluteError], reduction_: sum}, {type: Huber, delta_: 0.3},
   {type: MeanAbsolutePercentageError}]]
focus: {alpha_: 0.6, gamma_: [1.5, 3], label_smoothing_: 0.2}
SparseCategoricalCrossentropy: [accuracy, {type: SparseTopKCategoricalAccuracy, k: 1..3},
  {type: MeanIoU, num_classes: 11, sparse_y_pred: false, ignore_class_: 1}]
CategoricalCrossentropy: [accuracy, {type: TopKCategoricalAccuracy, k: 1..3}, $errors,
  {type: [Precision, Recall], top_k: 1..2, class_id_: 0..1}]
BinaryCrossentropy: [accuracy, {type: BinaryAccuracy, threshold_: 0.3}, $errors, $counts, $counts]
CategoricalFocalCrossentropy: $CategoricalCrossentropy
BinaryFocalCrossentropy: $BinaryCrossentropy
counts: [{type: AUC, curve: [ROC, PR], num_thresholds_: 3..40, summation_method_: [minoring, majoring]},
  {type: [Precision, Recall, TruePositives, TrueNegatives, FalsePositives, FalseNegatives],
   thresholds_: 0.3}]
errors: [mae, mse, mape, {type: RootMeanSquaredError}]
schedule: [{type: ExponentialDecay, initial_learning_rate: 0.01, decay_steps: 1..4, decay_rate: 0.6,
  staircase_: true}, {type: CosineDecay, initial_learning_rate: 0.004, decay_steps: 1..9,
  alpha_: 0.2, +: [{}, {warmup_target: 0.01, warmup_steps: 1..4}]}, {type: PiecewiseConstantDecay,
  boundaries: {all: [0..2, 3..5]}, values: {all: [0.01, 0.002, 0.005]}}]
epsilon: [0.001, 0.001, 0.0001, 0.0000001]
optimizer: {learning_rate: [0.001, 0.003, 0.01, $schedule], weight_decay_: [0.01, 0.5], ++: $clip,
  +: [{type: SGD, momentum: [0, 0.9], nesterov_: true},
  {type: [Adam, AdamW], epsilon: $epsilon, amsgrad_: true, beta_1_: 0.5, beta_2_: 0.8},
  {type: RMSprop, epsilon: $epsilon, rho_: 0.7, momentum_: 0.5, centered_: true},
  [{type: Nadam, epsilon: $epsilon, beta_1_: 0.5, beta_2_: 0.8}, {type: Lion, beta_1_: 0.5},
   {type: Adagrad, initial_accumulator_value_: 0.01}, {type: Adadelta, epsilon: 0.001, rho_: 0.7}]]}
average: {use_ema: true, ema_momentum: [0.5, 0.9], ema_overwrite_frequency_: 2..4}
clip: [{}, {}, {clipnorm: [0.05, 1]}, {global_clipnorm: [0.1, 2]}, {clipvalue: [0.003, 0.1]}]
watch: {monitor: [loss, val_loss], patience: 0..2, min_delta_: [0.02, 1], mode_: [min, max]}
stop: {type: EarlyStopping, +: $watch, restore_best_weights: [true, false], baseline_: [0.5, 2],
  start_from_epoch_: 1..2}
plateau: {type: ReduceLROnPlateau, +: $watch, factor: 0.5, cooldown_: 1..2, min_lr_: 0.002}
