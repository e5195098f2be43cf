# Same transposed convolutions with even and odd kernels, and uneven upsampling.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [3, 2, 3]
  layers:
    - {type: Conv2DTranspose, filters: 4, kernel_size: 4, strides: 2, padding: same, activation: relu}
    - {type: Conv2DTranspose, filters: 3, kernel_size: [3, 2], padding: same, use_bias: false}
    - {type: UpSampling2D, size: [1, 3]}
    - {type: Conv2D, filters: 1, kernel_size: 2, padding: same}
loss: mae
metrics: [{type: RootMeanSquaredError}]
optimizer: {type: Adam, learning_rate: 0.01, epsilon: 1e-04}
fit: {epochs: 3, batch_size: 8, shuffle: false}
