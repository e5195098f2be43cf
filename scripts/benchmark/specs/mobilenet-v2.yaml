# MobileNetV2 (Sandler et al. 2018) for ImageNet, which the benchmark times with random weights.
data:
  train: {x: x.npy, y: y.npy}
model:
  blocks:
    ConvUnit:
      options: {filters: 32, size: 1, strides: 1}
      layers:
        - {type: Conv2D, name: conv, filters: $filters, kernel_size: $size, strides: $strides, padding: same, use_bias: false}
        - {type: BatchNormalization, name: bn}
        - {type: ReLU, name: act, max_value: 6}

    InvertedResidual:
      options: {filters: 16, channels: $filters, strides: 1, expand: true, residual: true}
      layers:
        - {type: ConvUnit, name: expand, filters: $channels * 6, if: $expand}
        - {type: DepthwiseConv2D, name: depthwise, kernel_size: 3, strides: $strides, padding: same, use_bias: false}
        - {type: BatchNormalization, name: bn1}
        - {type: ReLU, name: act, max_value: 6}
        - {type: Conv2D, name: project, filters: $filters, kernel_size: 1, use_bias: false}
        - {type: BatchNormalization, name: bn2}
        - {type: Add, name: add, from: [bn2, input], if: $residual}

  input_shape: [224, 224, 3]
  layers:
    - {type: ConvUnit, name: stem, filters: 32, size: 3, strides: 2}
    - {type: InvertedResidual, name: stage1, filters: 16, expand: false, residual: false}
    - {type: InvertedResidual, name: stage2, filters: 24, repeat: 2, first: {channels: 16, strides: 2, residual: false}}
    - {type: InvertedResidual, name: stage3, filters: 32, repeat: 3, first: {channels: 24, strides: 2, residual: false}}
    - {type: InvertedResidual, name: stage4, filters: 64, repeat: 4, first: {channels: 32, strides: 2, residual: false}}
    - {type: InvertedResidual, name: stage5, filters: 96, repeat: 3, first: {channels: 64, residual: false}}
    - {type: InvertedResidual, name: stage6, filters: 160, repeat: 3, first: {channels: 96, strides: 2, residual: false}}
    - {type: InvertedResidual, name: stage7, filters: 320, channels: 160, residual: false}
    - {type: ConvUnit, name: head, filters: 1280}
    - GlobalAveragePooling2D
    - {type: Dense, name: fc, units: 1000}
loss: {type: sparse_categorical_crossentropy, from_logits: true}
optimizer: {type: SGD, momentum: 0.9}
fit: {batch_size: 256}
