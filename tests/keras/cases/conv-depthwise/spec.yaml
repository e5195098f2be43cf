# Depthwise, separable and grouped convolutions, with windows that hang far over the image.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [19, 8, 3]
  layers:
    - {type: Conv2D, filters: 18, kernel_size: 2, groups: 3, padding: same, activation: tanh}
    - {type: ZeroPadding2D, padding: [[0, 1], [4, 0]]}
    - {type: DepthwiseConv2D, kernel_size: 3, strides: 2, use_bias: false, depthwise_initializer: he_normal}
    - {type: BatchNormalization, momentum: 0.5}
    - ReLU
    - {type: SeparableConv2D, filters: 12, kernel_size: [5, 2], depth_multiplier: 2, padding: same,
       depthwise_regularizer: l2, pointwise_constraint: {type: MaxNorm, max_value: 0.5, axis: 2}}
    - {type: DepthwiseConv2D, kernel_size: [3, 4], dilation_rate: 2, depth_multiplier: 3, padding: same,
       activation: swish, depthwise_constraint: {type: UnitNorm, axis: [0, 1]}}
    - {type: Conv2D, filters: 20, kernel_size: 3, groups: 2, padding: same, activation: tanh}
    - MaxPooling2D
    - Flatten
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
optimizer: {type: SGD, learning_rate: 0.05, momentum: 0.5}
fit: {epochs: 2, batch_size: 7, shuffle: false}
