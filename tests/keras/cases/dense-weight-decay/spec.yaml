# Weight decay covers biases, beta and gamma, and stays out of the loss.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - BatchNormalization
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.01, beta_1: 0.7, epsilon: 1e-04, weight_decay: 0.5}
fit: {epochs: 3, batch_size: 16, shuffle: false}
