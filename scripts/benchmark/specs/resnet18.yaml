# ResNet-18 for ImageNet, which the benchmark times with random weights. Unlike the block ResNet18,
# its stem has no ZeroPadding2D, which ONNX Runtime would run there as ops of their own.
data:
  train: {x: x.npy, y: y.npy}
model:
  import: resnet
  input_shape: [224, 224, 3]
  layers:
    - {type: Conv2D, name: conv1, filters: 64, kernel_size: 7, strides: 2, padding: same, use_bias: false}
    - {type: BatchNormalization, name: bn1}
    - ReLU
    - {type: MaxPooling2D, pool_size: 3, strides: 2, padding: same}
    - {type: BasicBlock, name: layer1, filters: 64, repeat: 2}
    - {type: BasicBlock, name: layer2, filters: 128, repeat: 2, first: {strides: 2, project: true}}
    - {type: BasicBlock, name: layer3, filters: 256, repeat: 2, first: {strides: 2, project: true}}
    - {type: BasicBlock, name: layer4, filters: 512, repeat: 2, first: {strides: 2, project: true}}
    - GlobalAveragePooling2D
    - {type: Dense, name: fc, units: 1000}
loss: {type: sparse_categorical_crossentropy, from_logits: true}
optimizer: {type: SGD, momentum: 0.9}
fit: {batch_size: 256}
