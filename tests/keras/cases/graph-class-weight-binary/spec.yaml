# Class weights on a single sigmoid unit.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  inputs: {x: [7]}
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 1, activation: sigmoid}
loss: bce
metrics: [acc]
optimizer: {type: SGD, learning_rate: 0.05}
fit: {epochs: 3, batch_size: 6, shuffle: false, class_weight: {0: 0.5, 1: 4}}
