# Global pooling, merges that stretch axes of length 1 or missing ones, and a Softmax layer.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  inputs: {x: [3, 4, 2]}
  layers:
    - {type: Conv2D, name: map, filters: 5, kernel_size: 2, padding: same, activation: silu}
    - GlobalAveragePooling2D
    - {type: Dense, name: gate, units: 5, activation: sigmoid}
    - {type: Conv2D, name: spot, from: map, filters: 1, kernel_size: 1}
    - {type: GlobalAveragePooling2D, name: mean, from: map, keepdims: true}
    - {type: AveragePooling2D, name: rows, from: map, pool_size: [1, 4]}
    - {type: Multiply, name: gated, from: [gate, map, spot]}
    - {type: Add, from: [mean, rows, gated]}
    - Flatten
    - {type: Dense, units: 3}
    - Softmax
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.05}
fit: {epochs: 3, batch_size: 6, shuffle: false}
