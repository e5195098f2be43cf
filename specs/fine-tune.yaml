# A new head on a pretrained ResNet-18, for a folder of photos for each class. It needs
# scripts/fetch-data resnet18, and scripts/make-example-data for these synthetic shapes.
# For photos of your own, cnet init writes a spec like this one: see cnet-vision(7).
name: fine-tune

data:
  dir: ../data/shapes
  train:
    x: {path: train, resize: [128, 128], color_mode: rgb}
  test: test
  validation_split: 0.2
  stratify: true

init_weights:
  path: ../data/resnet18/model.safetensors
  skip_mismatch: true # the file's fc has ImageNet's 1,000 classes

model:
  import: resnet
  input_shape: [128, 128, 3]
  layers:
    - ImageNetScaling
    - {type: ResNet18, name: '', trainable: false} # --set model.layers.layer4.trainable=true thaws a stage
    - GlobalAveragePooling2D
    - {type: Dropout, rate: 0.2}
    - {type: Dense, name: fc, units: 3, activation: softmax}

loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.002}
fit: {batch_size: 32, epochs: 20}
logs: {save_every: 10} # a save takes longer than an epoch of the head
callbacks:
  - {type: EarlyStopping, patience: 4, restore_best_weights: true}
