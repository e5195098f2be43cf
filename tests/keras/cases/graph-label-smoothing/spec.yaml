# Label smoothing, and top-k on one-hot targets.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 6, activation: softmax}
loss: {type: CategoricalCrossentropy, label_smoothing: 0.2}
metrics: [categorical_accuracy, {type: TopKCategoricalAccuracy, k: 2}]
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 3, batch_size: 8, shuffle: false}
