# A step on a boundary keeps the earlier rate.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer:
  type: SGD
  momentum: 0.8
  learning_rate: {type: PiecewiseConstantDecay, boundaries: [3, 9], values: [0.1, 0.03, 0.005]}
fit: {epochs: 3, batch_size: 8, shuffle: false}
