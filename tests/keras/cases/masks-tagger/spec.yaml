# A class at each step, with padding that the batch norm, the loss and the metrics all skip.
data: {train: {x: x.idx, y: y.idx, sample_weight: w.idx}, validation_split: 0.4}
model:
  input_shape: [18]
  layers:
    - {type: Embedding, input_dim: 12, output_dim: 5, mask_zero: true}
    - {type: SpatialDropout1D, rate: 0}
    - {type: Dense, units: 6, use_bias: false}
    - {type: BatchNormalization, momentum: 0.5}
    - LeakyReLU
    - LayerNormalization
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy, {type: MeanIoU, num_classes: 3, sparse_y_pred: false}]
optimizer: {type: SGD, learning_rate: 0.1}
fit: {epochs: 2, batch_size: 5, shuffle: false}
