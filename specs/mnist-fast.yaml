# The quickest recipe found for 99.0% on MNIST: one epoch of a small network, in one cycle of the
# learning rate. It was chosen with `--set data.validation_split=0.1`, and trains on all the rows.
name: mnist-fast
seed: 1

data:
  dir: ../data/mnist
  train: {x: train-images-idx3-ubyte.gz, y: train-labels-idx1-ubyte.gz}
  test: {x: t10k-images-idx3-ubyte.gz, y: t10k-labels-idx1-ubyte.gz}

model:
  input_shape: [28, 28, 1]
  layers:
    - {type: Rescaling, scale: 1/255}
    - {type: Conv2D, filters: 16, kernel_size: 5, activation: relu}
    - {type: MaxPooling2D, pool_size: 3}
    - {type: Conv2D, filters: 64, kernel_size: 3, activation: relu}
    - MaxPooling2D
    - Flatten
    - &norm {type: BatchNormalization, momentum: 0.9}
    - {type: Dense, units: 128, activation: relu}
    - *norm
    - {type: Dense, units: 10, activation: softmax}

loss: {type: SparseCategoricalCrossentropy, label_smoothing: 0.1}
metrics: [accuracy]
optimizer:
  type: Adam
  beta_2: 0.99
  learning_rate: # over 938 steps
    type: CosineDecay
    initial_learning_rate: 0.00032
    warmup_target: 0.008
    warmup_steps: 188
    decay_steps: 750
fit: {epochs: 1, batch_size: 64}
