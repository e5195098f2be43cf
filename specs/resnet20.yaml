# He et al.'s ResNet-20 for CIFAR-10, in folders of classes. Its shortcuts subsample and add zeros.
data: {dir: ../data/cifar10, train: train, test: test, validation_split: 0.1, stratify: true}
model:
  input_shape: [32, 32, 3]
  blocks:
    Residual:
      options: {filters: 16, strides: 1, widen: false}
      layers:
        - {<<: &conv {type: Conv2D, kernel_size: 3, padding: same, use_bias: false, kernel_initializer: he_normal,
            kernel_regularizer: {l2: 5e-05}}, name: conv1, filters: $filters, strides: $strides}
        - {<<: &norm {type: BatchNormalization, momentum: 0.9}, name: bn1}
        - ReLU
        - {<<: *conv, name: conv2, filters: $filters}
        - {<<: *norm, name: bn2}
        - {type: MaxPooling2D, name: half, from: input, pool_size: 1, strides: $strides, if: $widen}
        - {type: Rescaling, name: zeros, scale: 0, if: $widen}
        - {type: Concatenate, name: shortcut, from: [half, zeros], if: $widen}
        - {type: Add, from: [bn2, shortcut]}
        - ReLU
  layers: [Normalization, {type: RandomFlip, mode: horizontal},
    {type: RandomTranslation, height_factor: 1/8, width_factor: 1/8, fill_mode: constant, interpolation: nearest},
    {<<: *conv, name: conv1, filters: 16}, {<<: *norm, name: bn1}, ReLU, {type: Residual, name: layer1, repeat: 3},
    {type: Residual, name: layer2, repeat: 3, filters: 32, first: {strides: 2, widen: true}},
    {type: Residual, name: layer3, repeat: 3, filters: 64, first: {strides: 2, widen: true}},
    GlobalAveragePooling2D, {type: Dense, name: fc, units: 10, activation: softmax, kernel_regularizer: {l2: 5e-05}}]
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, momentum: 0.9, learning_rate: {type: PiecewiseConstantDecay, boundaries: [32000, 48000], values: [0.1, 0.01, 0.001]}}
fit: {epochs: 182, batch_size: 128}
