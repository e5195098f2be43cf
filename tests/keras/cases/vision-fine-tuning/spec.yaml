# What fine-tuning needs. From 14 to 23 and from 4 to 6, some pixels lie halfway between two.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  inputs: {x: [14, 4, 3]}
  layers:
    - {type: Rescaling, scale: [2, -1, 3], offset: [0.5, 0, -1]}
    - {type: Conv2D, filters: 3, kernel_size: 1, activation: hard_swish}
    - {type: Resizing, height: 23, width: 6, interpolation: nearest}
    - {type: RandomBrightness, factor: [0.1, 0.1], value_range: [0, 5]}
    - {type: Resizing, height: 5, width: 4, crop_to_aspect_ratio: true}
    - {type: BatchNormalization, training: false, momentum: 0.5,
       moving_mean_initializer: {type: Constant, value: 0.4},
       moving_variance_initializer: {type: Constant, value: 0.05}}
    - {type: Conv2D, filters: 4, kernel_size: 2, activation: relu6}
    - {type: Resizing, height: 2, width: 3, interpolation: nearest, crop_to_aspect_ratio: true}
    - {type: Rescaling, scale: 0.8, offset: [-1, 0, -2, -3]}
    - {type: Activation, activation: hard_sigmoid}
    - Flatten
    - {type: Dense, units: 2}
loss: mse
optimizer: {type: SGD, learning_rate: 0.02}
fit: {epochs: 3, batch_size: 6, shuffle: false}
