data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
# Global max pooling meets ties: between copies of a pixel, and with the padding's zeros.
model:
  input_shape: [7, 6, 2]
  layers:
    - {type: ZeroPadding2D, padding: [[0, 1], [2, 1]]}
    - {type: Conv2D, filters: 5, kernel_size: 3, activation: relu}
    - ZeroPadding2D
    - {type: MaxPooling2D, pool_size: 3, strides: 2}
    - {type: Conv2D, filters: 4, kernel_size: 1}
    - {type: ZeroPadding2D, padding: [1, 0]}
    - MaxPooling2D
    - {type: UpSampling2D, size: 3}
    - {type: Cropping2D, cropping: [[1, 0], [0, 2]]}
    - {type: ZeroPadding2D, padding: [0, 1]}
    - GlobalMaxPool2D
    - {type: Dense, units: 2}
loss: mse
optimizer: {type: SGD, learning_rate: 0.05}
fit: {epochs: 2, batch_size: 7, shuffle: false}
