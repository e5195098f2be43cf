# Ranges of one value make the geometric layers certain, with every way to fill and to interpolate.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  inputs: {x: [4, 7, 1]}
  layers:
    - {name: shift_reflect, from: x, type: RandomTranslation, height_factor: [0.33, 0.33], width_factor: [-0.95, -0.95], fill_mode: reflect}
    - {name: turn_reflect, from: x, type: RandomRotation, factor: [0.11, 0.11], fill_mode: reflect}
    - {name: zoom_reflect, from: x, type: RandomZoom, height_factor: [0.9, 0.9], width_factor: [-0.3, -0.3], fill_mode: reflect}
    - {name: coarse_reflect, from: x, type: RandomRotation, factor: [-0.3, -0.3], interpolation: nearest, fill_mode: reflect}
    - {name: shift_wrap, from: x, type: RandomTranslation, height_factor: [0.33, 0.33], width_factor: [-0.95, -0.95], fill_mode: wrap}
    - {name: turn_wrap, from: x, type: RandomRotation, factor: [0.11, 0.11], fill_mode: wrap}
    - {name: zoom_wrap, from: x, type: RandomZoom, height_factor: [0.9, 0.9], width_factor: [-0.3, -0.3], fill_mode: wrap}
    - {name: coarse_wrap, from: x, type: RandomRotation, factor: [-0.3, -0.3], interpolation: nearest, fill_mode: wrap}
    - {name: shift_nearest, from: x, type: RandomTranslation, height_factor: [0.33, 0.33], width_factor: [-0.95, -0.95], fill_mode: nearest}
    - {name: turn_nearest, from: x, type: RandomRotation, factor: [0.11, 0.11], fill_mode: nearest}
    - {name: zoom_nearest, from: x, type: RandomZoom, height_factor: [0.9, 0.9], width_factor: [-0.3, -0.3], fill_mode: nearest}
    - {name: coarse_nearest, from: x, type: RandomRotation, factor: [-0.3, -0.3], interpolation: nearest, fill_mode: nearest}
    - {name: shift_constant, from: x, type: RandomTranslation, height_factor: [0.33, 0.33], width_factor: [-0.95, -0.95], fill_mode: constant, fill_value: 0.7}
    - {name: turn_constant, from: x, type: RandomRotation, factor: [0.11, 0.11], fill_mode: constant, fill_value: 0.7}
    - {name: zoom_constant, from: x, type: RandomZoom, height_factor: [0.9, 0.9], width_factor: [-0.3, -0.3], fill_mode: constant, fill_value: 0.7}
    - {name: coarse_constant, from: x, type: RandomRotation, factor: [-0.3, -0.3], interpolation: nearest, fill_mode: constant, fill_value: 0.7}
    - {name: even, from: x, type: RandomZoom, height_factor: [0.4, 0.4]}
    - {type: Concatenate, from: [shift_reflect, turn_reflect, zoom_reflect, coarse_reflect, shift_wrap, turn_wrap, zoom_wrap, coarse_wrap, shift_nearest, turn_nearest, zoom_nearest, coarse_nearest, shift_constant, turn_constant, zoom_constant, coarse_constant, even]}
    - {type: RandomCrop, height: 5, width: 5}
    - Flatten
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.01}
fit: {epochs: 3, batch_size: 6, shuffle: false}
