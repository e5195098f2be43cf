data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [19, 3]
  layers:
    - {type: Conv1D, filters: 6, kernel_size: 3, dilation_rate: 2, padding: causal, activation: tanh}
    - {type: Conv1D, filters: 5, kernel_size: [4], strides: 2, padding: same}
    - {type: ZeroPadding1D, padding: [1, 2]}
    - {type: MaxPool1D, pool_size: 3, strides: 2, padding: same}
    - {type: Conv1DTranspose, filters: 4, kernel_size: 2, strides: 3, activation: elu}
    - {type: Cropping1D, cropping: [2, 1]}
    - {type: Conv1D, filters: 4, kernel_size: 3, strides: 2, padding: causal, use_bias: false}
    - {type: AvgPool1D, padding: same}
    - {type: UpSampling1D, size: 3, name: long}
    - {type: GlobalMaxPool1D, keepdims: true, name: top}
    - {type: Conv1DTranspose, from: long, filters: 4, kernel_size: 3, strides: 2, padding: same}
    - {type: GlobalAvgPool1D, keepdims: true, name: mean}
    - {type: Concatenate, from: [top, mean]}
    - Flatten
    - {type: Dense, units: 2}
loss: mse
optimizer: {type: SGD, learning_rate: 0.05}
fit: {epochs: 2, batch_size: 7, shuffle: false}
