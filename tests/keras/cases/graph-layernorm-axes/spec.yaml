# LayerNormalization over several axes, and with no weights; ReLU with a ceiling or a threshold alone.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  inputs: {x: [3, 4, 2]}
  layers:
    - {type: Dense, units: 5}
    - {type: LayerNormalization, axis: [2, 3], gamma_regularizer: {l2: 0.1}}
    - {type: ReLU, max_value: 1}
    - {type: LayerNormalization, axis: [1, 2, 3], center: false, scale: false}
    - {type: ReLU, threshold: 0.5}
    - Flatten
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.05}
fit: {epochs: 3, batch_size: 6, shuffle: false}
