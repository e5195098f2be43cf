# Masks that are combined, joined and dropped, on their way to outputs with different reductions.
data:
  train:
    x: {a: a.idx, b: b.idx}
    y: {both: real.idx, joined: binary.idx, summed: real.idx, dropped: real.idx}
  validation_split: 0.4
model:
  inputs: {a: [4, 2], b: [4, 2]}
  layers:
    - {type: Masking, name: ma, from: a, mask_value: -1}
    - {type: Masking, name: mb, from: b}
    - {type: Dense, name: da, from: ma, units: 2}
    - {type: Average, name: mean, from: [a, da, mb]}
    - {type: Dense, name: both, units: 2}
    - {type: Concatenate, from: [da, mb], axis: 1}
    - {type: Dense, name: joined, units: 2, activation: sigmoid}
    - {type: Concatenate, from: [a, mb]}
    - {type: Dense, name: summed, units: 2}
    - {type: Rescaling, from: da, scale: 2}
    - {type: Dense, name: dropped, units: 2}
  outputs: [both, joined, summed, dropped]
loss:
  both: mse
  joined: binary_crossentropy
  summed: {type: Huber, reduction: sum}
  dropped: mse
loss_weights: {both: 2, joined: 1, summed: 0.1, dropped: 0.5}
metrics:
  both: [mae, {type: RootMeanSquaredError}]
  joined: [accuracy, {type: AUC}]
  summed: [mse]
optimizer: {type: SGD, learning_rate: 0.05}
fit: {epochs: 2, batch_size: 5, shuffle: false}
