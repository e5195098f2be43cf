# Activations as layers, and a softmax layer whose logits the loss recovers.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9}
    - {type: Activation, activation: swish}
    - {type: Dense, units: 9, activation: elu}
    - {type: Dense, units: 9}
    - {type: LeakyReLU, alpha: 0.1}
    - {type: Dense, units: 9, activation: gelu}
    - {type: Dense, units: 9}
    - {type: ReLU, max_value: 0.3, negative_slope: 0.2, threshold: 0.05}
    - {type: Dense, units: 3}
    - {type: Activation, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.01, epsilon: 1e-04}
fit: {epochs: 3, batch_size: 8, shuffle: false}
