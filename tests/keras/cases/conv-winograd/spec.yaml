# Wide enough for Winograd's method, with tiles that overhang the edges.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.25}
model:
  input_shape: [11, 15, 2]
  layers:
    - {type: Conv2D, name: stem, filters: 20, kernel_size: 1, activation: tanh}
    - {type: Conv2D, filters: 20, kernel_size: 3, padding: same}
    - {type: BatchNormalization, name: norm, momentum: 0.5}
    - {type: Add, from: [stem, norm]}
    - ReLU
    - {type: ZeroPadding2D, padding: [[3, 0], [0, 3]]}
    - {type: Conv2D, filters: 21, kernel_size: 3, activation: tanh}
    - GlobalAveragePooling2D
    - {type: Dense, units: 2}
loss: mse
optimizer: {type: SGD, learning_rate: 0.05, momentum: 0.5}
fit: {epochs: 2, batch_size: 12, shuffle: false}
