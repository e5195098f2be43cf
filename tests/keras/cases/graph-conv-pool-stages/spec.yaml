# The shape of the MNIST model: one channel, ReLU, pooling that drops an odd row; Dropout at rate 0.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [13, 16, 1]
  layers:
    - {type: Rescaling, scale: 1/255, offset: -0.5}
    - {type: Conv2D, filters: 32, kernel_size: 3, activation: relu}
    - MaxPooling2D
    - {type: Conv2D, filters: 16, kernel_size: 3, activation: relu}
    - MaxPooling2D
    - Flatten
    - {type: Dropout, rate: 0}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.003, epsilon: 1e-04}
fit: {epochs: 3, batch_size: 16, shuffle: false}
