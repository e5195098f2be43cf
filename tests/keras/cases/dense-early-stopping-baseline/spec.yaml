# An improvement that misses the baseline does not reset the patience.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 14, batch_size: 16, shuffle: false}
callbacks:
  - {type: EarlyStopping, monitor: loss, baseline: 0.01, min_delta: 0.06, patience: 3}
