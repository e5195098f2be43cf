# Centered RMSprop with momentum.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: RMSprop, learning_rate: 0.01, centered: true, momentum: 0.6, epsilon: 0.001}
fit: {epochs: 3, batch_size: 8, shuffle: false}
