# Nadam's steps depend on the order of the weights, which in Keras is by depth and not as written.
# No loss reaches `behind`, yet its penalty moves its kernel, which therefore takes a turn.
data: {train: {x: x.idx, y: y.idx}}
model:
  input_shape: [3, 4]
  layers:
    - {type: Dense, name: near, units: 2}
    - {type: Dense, name: behind, from: input, units: 2, kernel_regularizer: {l2: 0.1},
       kernel_constraint: {type: MaxNorm, max_value: 0.8}}
    - {type: PositionEmbedding, name: places, sequence_length: 3}
    - {type: Dense, name: far, from: input, units: 3, activation: tanh}
    - {type: Dense, name: after, units: 2}
    - {type: Add, from: [after, near, places]}
    - Flatten
    - {type: Dense, units: 2}
loss: mse
optimizer: {type: Nadam, learning_rate: 0.02, beta_1: 0.99}
fit: {epochs: 2, batch_size: 10, shuffle: false}
