# A frozen, deterministic trunk with a penalty, over enough epochs to reuse its outputs.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [9, 8, 1]
  layers:
    - {type: Rescaling, scale: 1/255, offset: -0.5}
    - {type: Conv2D, filters: 8, kernel_size: 3, activation: relu, trainable: false, kernel_regularizer: {l2: 0.01}}
    - {type: BatchNormalization, trainable: false, moving_variance_initializer: {type: Constant, value: 0.1}}
    - MaxPooling2D
    - {type: Conv2D, filters: 6, kernel_size: 2, activation: relu, trainable: false}
    - Flatten
    - {type: Dense, units: 7, activation: tanh}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.01, epsilon: 1e-04}
fit: {epochs: 5, batch_size: 8, shuffle: false}
