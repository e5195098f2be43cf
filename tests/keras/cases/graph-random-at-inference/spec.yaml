# Outside training, random layers do nothing, but for RandomCrop, which resizes the centre.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  inputs: {x: [7, 10, 2]}
  layers:
    - RandomFlip
    - {type: RandomTranslation, height_factor: 0.3, width_factor: 0.3}
    - {type: RandomRotation, factor: 0.2}
    - {type: RandomZoom, height_factor: 0.3}
    - {type: RandomCrop, height: 4, width: 3}
    - {type: RandomContrast, factor: 0.5}
    - {type: Dropout, rate: 0.5, noise_shape: [null, 1, 1, null]}
    - Flatten
    - {type: Dropout, rate: 0.5}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0}
fit: {epochs: 3, batch_size: 6, shuffle: false}
