# On images the moving variance is unbiased, unless renorm is on.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [3, 4, 2]
  layers:
    - {type: Conv2D, filters: 5, kernel_size: 2, use_bias: false}
    - {type: BatchNormalization, momentum: 0.5}
    - ReLU
    - {type: Conv2D, filters: 4, kernel_size: 2, use_bias: false}
    - {type: BatchNormalization, momentum: 0.5, renorm: true, renorm_momentum: 0.7, renorm_clipping: {rmax: 1.1, rmin: 0.9, dmax: 0.1}}
    - Flatten
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.02}
fit: {epochs: 3, batch_size: 3, shuffle: false}
