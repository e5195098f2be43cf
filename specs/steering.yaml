# A steering angle from a camera frame. scripts/render-synthetic draws its synthetic roads.
#
# From the JPEG shards that `scripts/render-synthetic --format encoded` writes:
#   cnet train specs/steering.yaml --set 'data.train=train-*.tfrecord' --set 'data.test=test-*.tfrecord'
name: steering
seed: 1

data:
  dir: ../data/synthetic-steering
  train: {x: train-frames.npy, y: train-angle.npy}
  test: {x: test-frames.npy, y: test-angle.npy}
  validation_split: 0.125

model:
  input_shape: [66, 200, 3]
  layers:
    - {type: Rescaling, scale: 1/127.5, offset: -1}
    - &wide
      type: Conv2D
      filters: 24
      kernel_size: 5
      strides: 2
      activation: relu
      kernel_initializer: &start {type: TruncatedNormal, stddev: 0.1}
    - {<<: *wide, filters: 36}
    - {<<: *wide, filters: 48}
    - &narrow {type: Conv2D, filters: 64, kernel_size: 3, activation: relu, kernel_initializer: *start}
    - *narrow
    - Flatten
    - &hidden {type: Dense, units: 100, activation: relu, kernel_initializer: *start}
    - {<<: *hidden, units: 50}
    - {<<: *hidden, units: 10}
    - {type: Dense, name: angle, units: 1, kernel_initializer: *start}

loss: mse
metrics: [mae]
optimizer:
  type: Adam
  learning_rate:
    type: ExponentialDecay
    initial_learning_rate: 0.001
    decay_rate: 0.7
    decay_steps: 56 # an epoch: 3,584 frames in batches of 64
    staircase: true
fit: {epochs: 6, batch_size: 64}
