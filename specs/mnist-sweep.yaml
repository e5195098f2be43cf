# A search for the optimizer, learning rate, width and dropout of a small MLP:
#
#     cnet sweep specs/mnist-sweep.yaml --trials 27 --halving 3 --metric val_accuracy
name: mnist-sweep

data:
  dir: ../data/mnist
  train: {x: train-images-idx3-ubyte.gz, y: train-labels-idx1-ubyte.gz}
  test: {x: t10k-images-idx3-ubyte.gz, y: t10k-labels-idx1-ubyte.gz}
  validation_split: 0.1

model:
  input_shape: [28, 28]
  layers:
    - {type: Rescaling, scale: 1/255}
    - Flatten
    - {type: Dense, units: 128, activation: relu}
    - {type: Dropout, rate: 0.2}
    - {type: Dense, units: 10, activation: softmax}

loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: Adam
fit: {epochs: 9, batch_size: 64}

sweep:
  optimizer: [{type: Adam, amsgrad: true, clipnorm: 5}, {type: SGD, momentum: 0.9}]
  optimizer.learning_rate: {log_uniform: [1e-4, 1e-1]}
  model.layers.2.units: [64, 128, 256]
  model.layers.3.rate: {uniform: [0, 0.5]}
