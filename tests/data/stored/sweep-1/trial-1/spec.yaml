name: stored
seed: 1
data:
  dir: /var/tmp/example.bFOd
  train:
    x: {path: train.csv}
    y:
      path: train.csv
      columns: [kind]
  validation: null
  test:
    x: {path: test.csv}
    y:
      path: test.csv
      columns: [kind]
  validation_split: 0.2
  stratify: false
  pipeline:
    stream: false
    threads: null
    shuffle_buffer: null
    capacity: null
    prefetch: null
    cache: null
    skip_corrupt: false
model:
  input_shape: [3]
  inputs: null
  layers:
  - type: Reshape
    target_shape: [1, 3, 1]
    name: reshape
    from: null
    trainable: true
    input_shape: null
  - type: Conv2D
    filters: 2
    kernel_size: [1, 2]
    strides: [1]
    padding: valid
    dilation_rate: [1]
    activation: tanh
    use_bias: true
    kernel_initializer: {type: glorot_uniform, seed: null}
    kernel_regularizer: null
    kernel_constraint: null
    bias_initializer: {type: zeros}
    bias_regularizer: null
    bias_constraint: null
    name: conv2d
    from: null
    trainable: true
    input_shape: null
  - type: Flatten
    name: flatten
    from: null
    trainable: true
    input_shape: null
  - type: BatchNormalization
    axis: [-1]
    momentum: 0.5
    epsilon: 0.001
    center: true
    scale: true
    beta_initializer: {type: zeros}
    beta_regularizer: null
    beta_constraint: null
    gamma_initializer: {type: ones}
    gamma_regularizer: null
    gamma_constraint: null
    moving_mean_initializer: {type: zeros}
    moving_variance_initializer: {type: ones}
    renorm: true
    renorm_clipping: {rmin: null, rmax: null, dmax: null}
    renorm_momentum: 0.99
    fused: true
    name: batch_normalization
    from: null
    trainable: true
    input_shape: null
  - type: Dense
    units: 3
    activation: softmax
    use_bias: true
    kernel_initializer: {type: glorot_uniform, seed: null}
    kernel_regularizer: {type: l2, l2: 0.01}
    kernel_constraint: null
    bias_initializer: {type: zeros}
    bias_regularizer: null
    bias_constraint: null
    name: dense
    from: null
    trainable: true
    input_shape: null
  outputs: null
loss:
  type: sparse_categorical_crossentropy
  from_logits: false
  label_smoothing: 0
  reduction: auto
  name: null
loss_weights: null
metrics:
- {type: accuracy, name: null}
optimizer:
  type: Adam
  learning_rate: 0.05
  beta_1: 0.9
  beta_2: 0.999
  epsilon: 1.0e-07
  amsgrad: true
  weight_decay: null
  clipnorm: 1
  global_clipnorm: null
  clipvalue: null
  name: null
fit: {epochs: 12, batch_size: 6, shuffle: true, class_weight: null}
callbacks:
- type: EarlyStopping
  monitor: val_loss
  mode: auto
  verbose: 0
  min_delta: 0
  patience: 9
  baseline: null
  restore_best_weights: true
  start_from_epoch: 0
- type: ReduceLROnPlateau
  monitor: val_loss
  mode: auto
  verbose: 0
  factor: 0.1
  patience: 9
  min_delta: 0.0001
  cooldown: 0
  min_lr: 0
logs: {dir: logs/fit, save_every: 1, collections: {}}
