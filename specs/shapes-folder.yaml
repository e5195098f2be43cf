# A folder of images for each class. scripts/make-example-data draws its synthetic shapes.
name: shapes-folder

data:
  dir: ../data/shapes
  train:
    x: {path: train, resize: [24, 24]}
  test: test # resized as train was
  validation_split: 0.2
  stratify: true # a folder's images are sorted by class

model:
  input_shape: [24, 24, 3]
  layers:
    - {type: Rescaling, scale: 1/255}
    - {type: Conv2D, filters: 16, kernel_size: 3, activation: relu}
    - MaxPooling2D
    - {type: Conv2D, filters: 32, kernel_size: 3, activation: relu}
    - MaxPooling2D
    - Flatten
    - {type: Dense, units: 3, activation: softmax}

loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.003}
fit: {epochs: 10}
