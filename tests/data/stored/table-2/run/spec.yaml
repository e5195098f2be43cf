name: table
seed: 1
data:
  dir: /tmp/stored.7buD
  train:
    x:
      path: table.csv
      features:
        area: {type: Number, bins: 2, unit: m2}
        rooms: {type: Number}
        town: {type: Category, min_count: 2}
        sold: {type: Date}
      missing: ["-"]
    y:
      path: table.csv
      columns: [price]
      standardize: true
    sample_weight: null
  validation: null
  test: null
  validation_split: 0.25
  test_split: 0
  random_split: false
  stratify: false
  fold: null
  split_seed: null
  pipeline:
    stream: false
    threads: null
    shuffle_buffer: null
    capacity: null
    prefetch: null
    cache: null
    skip_corrupt: false
model:
  input_shape: [14]
  inputs: null
  layers:
  - type: Dense
    units: 1
    activation: linear
    use_bias: true
    kernel_initializer: {type: glorot_uniform, seed: null}
    kernel_regularizer: null
    kernel_constraint: null
    bias_initializer: {type: zeros}
    bias_regularizer: null
    bias_constraint: null
    name: price
    from: null
    trainable: true
    input_shape: null
  outputs: null
loss: {type: mse, reduction: auto, name: null}
loss_weights: null
metrics:
- {type: rmse, name: null}
optimizer:
  type: AdamW
  learning_rate: 0.05
  beta_1: 0.9
  beta_2: 0.999
  epsilon: 1.0e-07
  amsgrad: false
  weight_decay: 0.004
  clipnorm: null
  global_clipnorm: null
  clipvalue: null
  use_ema: true
  ema_momentum: 0.99
  ema_overwrite_frequency: null
  name: null
fit: {epochs: 3, batch_size: 4, shuffle: true, class_weight: null}
callbacks: []
logs: {dir: l, save_every: 1, collections: {}}
