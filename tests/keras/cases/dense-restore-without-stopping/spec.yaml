# The best weights come back even though the patience never runs out.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [20]
  layers:
    - {type: Dense, units: 16, activation: tanh}
    - {type: BatchNormalization, momentum: 0.5}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.05, epsilon: 1e-04}
fit: {epochs: 6, batch_size: 16, shuffle: false}
callbacks:
  - {type: EarlyStopping, patience: 20, restore_best_weights: true}
