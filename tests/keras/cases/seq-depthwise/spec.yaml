# The same layers along a sequence, which is longer than one call of the depthwise kernel takes.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [140, 2]
  layers:
    - {type: SeparableConv1D, filters: 9, kernel_size: 3, dilation_rate: 4, padding: causal, activation: tanh}
    - {type: DepthwiseConv1D, kernel_size: 5, strides: 2, depth_multiplier: 2, padding: same, activation: elu}
    - {type: Conv1D, filters: 6, kernel_size: 2, strides: 2, groups: 3, activation: tanh}
    - {type: DepthwiseConv1D, kernel_size: 2, strides: 3}
    - Flatten
    - {type: Dense, units: 2}
loss: mse
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 2, batch_size: 6, shuffle: false}
