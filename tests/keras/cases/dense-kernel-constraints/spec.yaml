# Constraints on kernels and biases, along either axis.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh, kernel_constraint: {type: MaxNorm, max_value: 0.9}, bias_constraint: non_neg}
    - {type: Dense, units: 8, activation: tanh, kernel_constraint: {type: UnitNorm, axis: 1}}
    - {type: Dense, units: 6, activation: tanh, kernel_constraint: unit_norm}
    - {type: Dense, units: 3, activation: softmax, kernel_constraint: NonNeg}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.01, epsilon: 1e-04}
fit: {epochs: 3, batch_size: 16, shuffle: false}
