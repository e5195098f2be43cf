# Several binary targets from logits, smoothed, with a threshold on the accuracy.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 4}
loss: {type: BinaryCrossentropy, from_logits: true, label_smoothing: 0.2}
metrics: [{type: BinaryAccuracy, threshold: 0}]
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 3, batch_size: 8, shuffle: false}
