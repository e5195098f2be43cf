# MeanIoU with class numbers, and Lion.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.3}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 19, activation: tanh}
    - {type: Dense, units: 4}
loss: {type: SparseCategoricalCrossentropy, from_logits: true}
metrics: [{type: MeanIoU, num_classes: 5, sparse_y_pred: false, ignore_class: 2}]
optimizer: {type: Lion, learning_rate: 0.01, beta_2: 0.7, weight_decay: 0.3}
fit: {epochs: 3, batch_size: 8, shuffle: false}
