# Awkward widths for the tiled paths, with Nesterov momentum, weight decay and no batch norm.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [101]
  layers:
    - {type: Rescaling, scale: 1/255, offset: -0.5}
    - {type: Dense, units: 67, activation: relu, use_bias: false, kernel_regularizer: {l2: 0.01}}
    - {type: Dense, units: 35, activation: sigmoid}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.05, momentum: 0.9, nesterov: true, weight_decay: 0.05}
fit: {epochs: 3, batch_size: 17, shuffle: false}
