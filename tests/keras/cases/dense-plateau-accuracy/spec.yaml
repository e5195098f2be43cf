# Both callbacks maximise an accuracy, and a tie is no improvement.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.03, epsilon: 1e-04}
fit: {epochs: 16, batch_size: 16, shuffle: false}
callbacks:
  - {type: ReduceLROnPlateau, monitor: val_accuracy, factor: 0.5, patience: 2}
  - {type: EarlyStopping, monitor: val_accuracy, patience: 5}
