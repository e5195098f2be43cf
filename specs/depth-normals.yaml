# Depth and surface normals from one picture: an encoder-decoder with two heads.
# scripts/render-synthetic draws its synthetic scenes.
#
# From the table of PNG paths that `scripts/render-synthetic --format encoded` writes:
#   cnet train specs/depth-normals.yaml --set data.test=null --set 'data.train={
#     x: {path: train.csv, columns: photo},
#     y: {depth: {path: train.csv, columns: depth, scale: 1/10000},
#         normals: {path: train.csv, columns: normals, scale: 2/255, offset: -1}}}'
name: depth-normals
seed: 1

data:
  dir: ../data/synthetic-depth-normals
  train:
    x: train-photo.npy
    y: {depth: train-depth.npy, normals: train-normals.npy}
  test:
    x: test-photo.npy
    y: {depth: test-depth.npy, normals: test-normals.npy}
  validation_split: 0.125

model:
  input_shape: [48, 64, 3]
  layers:
    - {type: Rescaling, scale: 1/127.5, offset: -1}
    - &conv {type: Conv2D, name: full, filters: 16, kernel_size: 3, padding: same, activation: relu}
    - {<<: *conv, name: half, filters: 32, strides: 2}
    - {<<: *conv, name: quarter, filters: 32, strides: 2}
    - {<<: *conv, name: context, filters: 32, dilation_rate: 2}
    - {<<: *conv, type: Conv2DTranspose, name: up, filters: 32, strides: 2}
    - {type: Add, from: [up, half]}
    - {<<: *conv, name: refined}
    - {type: UpSampling2D, name: enlarged}
    - {type: Concatenate, from: [enlarged, full]}
    - {<<: *conv, name: features}
    - {type: Conv2D, name: depth, from: features, filters: 1, kernel_size: 1}
    - {type: Conv2D, name: normals, from: features, filters: 3, kernel_size: 1}
  outputs: [depth, normals]

loss: {depth: mae, normals: mse}
loss_weights: {depth: 0.8, normals: 1}
optimizer:
  type: Adam
  learning_rate: {type: CosineDecay, initial_learning_rate: 0.004, decay_steps: 840} # 15 epochs
fit: {epochs: 15, batch_size: 16}
