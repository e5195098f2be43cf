# A frozen layer passes the gradient on and adds its penalty, but is not decayed, constrained or counted in the global norm.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 8, activation: relu, trainable: false, kernel_regularizer: {l2: 0.1}, kernel_constraint: NonNeg}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.1, weight_decay: 0.1, global_clipnorm: 0.3}
fit: {epochs: 3, batch_size: 16, shuffle: false}
