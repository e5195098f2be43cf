# No initializer is random, so cnet must start where Keras does; renorm's deviations follow the variance.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - type: BatchNormalization
      renorm: true
      momentum: 0.9
      beta_initializer: {type: Constant, value: 0.3}
      gamma_initializer: {type: Constant, value: 1.5}
      moving_mean_initializer: ones
      moving_variance_initializer: {type: Constant, value: 4}
    - {type: Dense, units: 4, activation: tanh, kernel_initializer: {type: Constant, value: 0.1}}
    - {type: BatchNormalization, momentum: 0.5, beta_initializer: ones, moving_variance_initializer: zeros}
    - {type: Dense, units: 3, activation: softmax, kernel_initializer: zeros}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 3, batch_size: 16, shuffle: false}
