# mode: max makes a falling loss the worse one; nothing counts before start_from_epoch.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 9, batch_size: 16, shuffle: false}
callbacks:
  - {type: EarlyStopping, monitor: loss, mode: max, start_from_epoch: 3, patience: 2, restore_best_weights: true}
