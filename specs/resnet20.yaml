# ResNet-20 (He et al. 2016) for CIFAR-10 in folders of classes. Where the shape changes, a shortcut
# is a 1x1 convolution. BasicBlock is in blocks/resnet.yaml.
data: {dir: ../data/cifar10, train: train, test: test, validation_split: 0.1, stratify: true}
model:
  import: resnet
  input_shape: [32, 32, 3]
  layers:
    - Normalization
    - {type: RandomFlip, mode: horizontal}
    - {type: RandomTranslation, height_factor: 1/8, width_factor: 1/8, interpolation: nearest}
    - {type: Conv2D, name: conv1, filters: 16, kernel_size: 3, padding: same, use_bias: false}
    - {type: BatchNormalization, name: bn1, momentum: 0.9}
    - ReLU
    - {type: BasicBlock, name: layer1, filters: 16, repeat: 3}
    - {type: BasicBlock, name: layer2, filters: 32, repeat: 3, first: {strides: 2, project: true}}
    - {type: BasicBlock, name: layer3, filters: 64, repeat: 3, first: {strides: 2, project: true}}
    - GlobalAveragePooling2D
    - {type: Dense, name: fc, units: 10, activation: softmax}
  set: {'*.kernel_initializer': he_normal, '*.kernel_regularizer.l2': 5e-05}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer:
  type: SGD
  momentum: 0.9
  learning_rate: {type: PiecewiseConstantDecay, boundaries: [32000, 48000], values: [0.1, 0.01, 0.001]}
fit: {epochs: 182, batch_size: 128}
