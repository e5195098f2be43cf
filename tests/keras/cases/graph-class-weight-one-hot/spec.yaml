# Class weights on one-hot targets, in a summed loss.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  inputs: {x: [7]}
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 3, activation: softmax}
loss: {type: CategoricalCrossentropy, reduction: sum}
optimizer: {type: SGD, learning_rate: 0.01}
fit: {epochs: 3, batch_size: 6, shuffle: false, class_weight: {0: 0.5, 1: 4, 2: 1}}
