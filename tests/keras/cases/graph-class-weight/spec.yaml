# Class weights scale the training loss, but neither the accuracy nor validation.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 5, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [{type: SparseCategoricalAccuracy}, {type: SparseTopKCategoricalAccuracy, k: 2, name: top_2}]
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 3, batch_size: 8, shuffle: false, class_weight: {0: 3, 1: 0.5, 2: 1, 3: 0, 4: 2}}
