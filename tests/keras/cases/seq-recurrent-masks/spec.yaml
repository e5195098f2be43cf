# A third of the steps are masked, anywhere, and in some samples all of them.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [4]
  layers:
    - {type: Embedding, name: words, input_dim: 3, output_dim: 3, mask_zero: true, embeddings_initializer: he_normal}
    - {type: LSTM, name: a, units: 3, return_sequences: true, go_backwards: true}
    - {type: GRU, name: b, from: words, units: 2, return_sequences: true, reset_after: false}
    - {type: SimpleRNN, name: c, from: words, units: 2, return_sequences: true, zero_output_for_mask: true}
    - {type: Bidirectional, name: d, from: words, merge_mode: ave,
       layer: {type: GRU, units: 3, return_sequences: true, go_backwards: true}}
    - {type: Bidirectional, name: e, from: b, layer: {type: LSTM, units: 2, return_sequences: true},
       backward_layer: {type: SimpleRNN, units: 3, return_sequences: true, go_backwards: true}}
    - {type: Concatenate, from: [a, b, c, d, e]}
    - {type: Flatten, name: steps}
    - {type: Bidirectional, name: f, from: a, merge_mode: sum, layer: {type: LSTM, units: 3}}
    - {type: GRU, name: g, from: d, units: 2, go_backwards: true, zero_output_for_mask: true}
    - {type: Concatenate, from: [steps, f, g]}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
optimizer: {type: SGD, learning_rate: 0.2, momentum: 0.5}
fit: {epochs: 2, batch_size: 56, shuffle: false}
