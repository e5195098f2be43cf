# null is None, short names work, and the first layer may give the input's shape.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  layers:
    - {type: Dense, input_shape: [7], units: 9, activation: null, kernel_initializer: lecun_uniform, kernel_regularizer: null, bias_constraint: null}
    - {type: BatchNormalization, center: false, renorm: true, renorm_clipping: null, gamma_regularizer: null}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: sgd, name: plain, clipnorm: null, weight_decay: null}
fit: {epochs: 3, batch_size: 16, shuffle: false}
