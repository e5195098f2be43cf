# Penalties, a constraint and clipnorm on a convolution.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [6, 5, 2]
  layers:
    - {type: Rescaling, scale: 1/255, offset: -0.5}
    - {type: Conv2D, filters: 5, kernel_size: 3, activation: relu, kernel_regularizer: {l1: 0.002, l2: 0.02}, bias_regularizer: {l2: 0.5}, kernel_constraint: {type: MaxNorm, max_value: 0.25}}
    - Flatten
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.1, clipnorm: 0.2}
fit: {epochs: 3, batch_size: 8, shuffle: false}
