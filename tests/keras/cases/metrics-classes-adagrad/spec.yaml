# Counts over one-hot classes, the categorical focal loss, and Adagrad.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.3}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 19, activation: softplus}
    - {type: Dense, units: 4, activation: softmax}
loss: {type: CategoricalFocalCrossentropy, alpha: [0.5, 1, 2, 1], gamma: 1.5}
metrics:
  - {type: F1Score, average: macro}
  - {type: F1Score, name: micro, average: micro, threshold: 0.3}
  - {type: Precision, top_k: 2}
  - {type: Recall, top_k: 1, class_id: 1}
  - {type: MeanIoU, num_classes: 4, sparse_y_true: false, sparse_y_pred: false}
optimizer: {type: Adagrad, learning_rate: 0.1, initial_accumulator_value: 0.02}
fit: {epochs: 3, batch_size: 8, shuffle: false}
