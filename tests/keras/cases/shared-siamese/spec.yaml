# Two towers with one set of weights, on images of two sizes, and a layer that is applied three times.
data: {train: {x: {left: left.idx, right: right.idx}, y: y.idx}, validation_split: 0.2}
model:
  inputs: {left: [5, 5, 2], right: [4, 6, 2]}
  layers:
    - {type: Conv2D, name: conv, from: left, filters: 3, kernel_size: 2, use_bias: false, kernel_regularizer: {l2: 0.05}}
    - {type: BatchNormalization, name: norm, momentum: 0.8}
    - {type: Dropout, name: drop, rate: 0}
    - {type: GlobalMaxPooling2D, name: pool}
    - {type: Dense, name: code, units: 4, activation: tanh, kernel_constraint: {type: MaxNorm, max_value: 0.9}}
    - {type: Shared, name: conv_b, layer: conv, from: right}
    - {type: Shared, name: norm_b, layer: norm}
    - {type: Shared, name: drop_b, layer: drop}
    - {type: Shared, name: pool_b, layer: pool}
    - {type: Shared, name: code_b, layer: code}
    - {type: Subtract, from: [code, code_b]}
    - {type: Dense, name: mix, units: 4, activation: relu}
    - {type: Shared, name: mix_b, layer: mix}
    - {type: Shared, name: mix_c, layer: mix_b}
    - {type: Dense, name: same, units: 1, activation: sigmoid}
loss: binary_crossentropy
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5, clipnorm: 0.3}
fit: {epochs: 3, batch_size: 8, shuffle: false}
