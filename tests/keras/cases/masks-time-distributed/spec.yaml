# Wrapped layers with and without a mask, between Permute and RepeatVector.
data: {train: {x: x.idx, y: {tags: tags.idx, repeated: real.idx}}, validation_split: 0.2}
model:
  input_shape: [4, 3]
  layers:
    - Masking
    - {type: TimeDistributed, layer: {type: Dense, units: 6, activation: tanh}}
    - {type: TimeDistributed, name: norm, layer: {type: BatchNormalization, momentum: 0.5}}
    - {type: TimeDistributed, name: tags, layer: {type: Dense, units: 3, activation: softmax}}
    - {type: Reshape, from: norm, target_shape: [4, 2, 3]}
    - {type: SpatialDropout2D, rate: 0}
    - {type: Permute, dims: [3, 1, 2]}
    - Flatten
    - {type: RepeatVector, n: 2}
    - {type: TimeDistributed, layer: {type: LayerNormalization, trainable: false}}
    - {type: Dense, name: repeated, units: 2}
  outputs: [tags, repeated]
loss: {tags: categorical_crossentropy, repeated: mse}
metrics: {tags: [accuracy]}
optimizer: {type: SGD, learning_rate: 0.05}
fit: {epochs: 2, batch_size: 6, shuffle: false}
