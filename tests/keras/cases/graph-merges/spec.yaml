# Multiply and Add of three, a tensor used twice, and Concatenate on each axis.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  inputs: {image: [3, 2, 3]}
  layers:
    - {type: Conv2D, filters: 3, kernel_size: 1, name: a, activation: tanh}
    - {type: Conv2D, filters: 3, kernel_size: 2, name: b, from: image, padding: same, activation: sigmoid}
    - {type: Multiply, name: product, from: [a, b, a]}
    - {type: Add, name: sum, from: [product, b, image]}
    - {type: Concatenate, name: tall, from: [sum, a], axis: 1}
    - {type: Concatenate, name: broad, from: [tall, tall], axis: -2}
    - Flatten
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.03}
fit: {epochs: 3, batch_size: 8, shuffle: false}
