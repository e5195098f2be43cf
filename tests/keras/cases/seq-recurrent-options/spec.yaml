data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [19, 2]
  layers:
    - {type: GRU, units: 9, return_sequences: true, reset_after: false, activation: elu,
       recurrent_regularizer: {l2: 0.01}, kernel_constraint: {type: MaxNorm, max_value: 0.4}}
    - {type: LSTM, units: 5, return_sequences: true, use_bias: false,
       recurrent_activation: tanh, recurrent_constraint: unit_norm}
    - {type: SimpleRNN, units: 3, return_sequences: true, activation: softplus, trainable: false,
       recurrent_initializer: {type: Orthogonal, gain: 0.5}}
    - {type: SimpleRNN, units: 3, return_sequences: true, activation: null, recurrent_initializer: uniform}
    - {type: Bidirectional, merge_mode: mul,
       layer: {type: GRU, units: 4, activation: relu, bias_initializer: ones, bias_regularizer: {l1: 0.01}}}
    - {type: Dense, units: 2}
loss: mse
optimizer: {type: SGD, learning_rate: 0.01}
fit: {epochs: 2, batch_size: 24, shuffle: false}
