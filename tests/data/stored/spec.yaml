# Synthetic data, and a model with every kind of stored state. Each version-N beside this file is a
# run of it by a cnet of that format version, less the event files and the report, which nothing
# reads again. Never change one: when a format changes, train this again and add a folder.
# Version 2 is that of features, so its runs were given three Numbers with --set; see run.json. Of
# the two, version-2-network has the optional key `network`. folds-1 is the same for --folds 2, and
# sweep-1 for a sweep, which was interrupted in the second of its three trials.
name: stored
data:
  train: {x: train.csv, y: {path: train.csv, columns: kind}}
  test: {x: test.csv, y: {path: test.csv, columns: kind}}
  validation_split: 0.2
model:
  input_shape: [3]
  layers:
    - {type: Reshape, target_shape: [1, 3, 1]}
    - {type: Conv2D, filters: 2, kernel_size: [1, 2], activation: tanh}
    - Flatten
    - {type: BatchNormalization, momentum: 0.5, renorm: true}
    - {type: Dense, units: 3, activation: softmax, kernel_regularizer: l2}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.05, amsgrad: true, clipnorm: 1}
callbacks:
  - {type: EarlyStopping, patience: 9, restore_best_weights: true}
  - {type: ReduceLROnPlateau, patience: 9}
fit: {epochs: 3, batch_size: 6}
