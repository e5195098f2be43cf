# Both kinds of upsampling with uneven factors, under mean absolute error.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  inputs: {x: [2, 3, 2]}
  layers:
    - {type: Conv2D, filters: 3, kernel_size: 1, activation: tanh}
    - {type: UpSampling2D, size: [2, 3], interpolation: bilinear}
    - {type: Conv2D, filters: 2, kernel_size: 2}
    - {type: UpSampling2D, size: [3, 1]}
loss: MAE
metrics: [MSE, {type: MeanAbsoluteError}]
optimizer: {type: AdamW, learning_rate: 0.01, amsgrad: true}
fit: {epochs: 3, batch_size: 6, shuffle: false}
