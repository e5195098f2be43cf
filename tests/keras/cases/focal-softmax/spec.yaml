# The binary focal loss after a softmax, which its focus sees and its cross-entropy does not.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.3}
model:
  input_shape: [5]
  layers:
    - {type: Dense, units: 6, activation: tanh}
    - {type: Dense, units: 3, activation: softmax}
loss: {type: BinaryFocalCrossentropy, apply_class_balancing: true}
optimizer: {type: SGD, learning_rate: 0.5}
fit: {epochs: 2, batch_size: 8, shuffle: false}
