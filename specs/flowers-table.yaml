# A table with text labels. scripts/make-example-data writes its synthetic measurements.
name: flowers-table

data:
  dir: ../data/flowers
  train:
    x: {path: train.csv, columns: sepal_length..petal_width}
    y: {path: train.csv, columns: species}
  test: test.csv # read as train.csv was
  validation_split: 0.2
  stratify: true

model:
  input_shape: [4]
  layers:
    - {type: BatchNormalization, momentum: 0.9}
    - {type: Dense, units: 16, activation: relu}
    - {type: Dense, units: 3, activation: softmax}

loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.01}
fit: {epochs: 15}
