data: {train: {x: x.idx, y: y.idx}}
model:
  input_shape: [3, 2]
  layers:
    - {type: LSTM, units: 2, return_sequences: true, kernel_initializer: ones, recurrent_initializer: zeros,
       bias_initializer: {type: Constant, value: 0.3}}
    - {type: LSTM, units: 2, unit_forget_bias: false, kernel_initializer: ones, recurrent_initializer: ones}
loss: mse
optimizer: {type: SGD, learning_rate: 0.1}
fit: {epochs: 2, batch_size: 5, shuffle: false}
