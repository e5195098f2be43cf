data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
# Only the first mean heeds the mask: the maximum ignores it, and a convolution drops it.
model:
  input_shape: [12]
  layers:
    - {type: Embedding, name: words, input_dim: 4, output_dim: 5, mask_zero: true}
    - {type: GlobalAveragePooling1D, name: mean}
    - {type: GlobalMaxPooling1D, name: top, from: words}
    - {type: Conv1D, from: words, filters: 3, kernel_size: 2, padding: same}
    - {type: GlobalAveragePooling1D, name: unmasked}
    - {type: Concatenate, from: [mean, top, unmasked]}
    - {type: Dense, units: 2}
loss: mse
optimizer: {type: SGD, learning_rate: 0.2}
fit: {epochs: 2, batch_size: 7, shuffle: false}
