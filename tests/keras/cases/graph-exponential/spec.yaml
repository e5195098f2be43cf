# Smooth exponential decay.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer:
  type: adam
  learning_rate: {type: ExponentialDecay, initial_learning_rate: 0.03, decay_steps: 4, decay_rate: 0.5}
fit: {epochs: 3, batch_size: 8, shuffle: false}
