# Awkward widths for the tiled paths, with the global norm at a small batch.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [150]
  layers:
    - {type: Rescaling, scale: 1/255}
    - &norm {type: BatchNormalization, renorm: true}
    - &hidden {type: Dense, units: 83, activation: relu, kernel_initializer: he_normal, kernel_regularizer: {l2: 0.01}, bias_regularizer: {l2: 0.01}}
    - *norm
    - {<<: *hidden, units: 70}
    - *norm
    - {type: Dense, units: 7, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.002, beta_2: 0.8, epsilon: 0.001, amsgrad: true, global_clipnorm: 1}
fit: {epochs: 3, batch_size: 8, shuffle: false}
