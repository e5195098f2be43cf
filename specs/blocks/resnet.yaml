# The ResNets of timm and torchvision up to their last stage, under the same names, so that their
# weights load as published. Padding is explicit wherever there may be a stride, since `same` would
# then pad one side only. cnet-vision(7) shows them in use.
blocks:
  ResNet18:
    layers:
      - {type: ResNetStem, name: ''}
      - {type: BasicBlock, name: layer1, filters: 64, repeat: 2}
      - {type: BasicBlock, name: layer2, filters: 128, repeat: 2, first: {strides: 2, project: true}}
      - {type: BasicBlock, name: layer3, filters: 256, repeat: 2, first: {strides: 2, project: true}}
      - {type: BasicBlock, name: layer4, filters: 512, repeat: 2, first: {strides: 2, project: true}}

  ResNet50:
    layers:
      - {type: ResNetStem, name: ''}
      - {type: Bottleneck, name: layer1, filters: 64, repeat: 3, first: {project: true}}
      - {type: Bottleneck, name: layer2, filters: 128, repeat: 4, first: {strides: 2, project: true}}
      - {type: Bottleneck, name: layer3, filters: 256, repeat: 6, first: {strides: 2, project: true}}
      - {type: Bottleneck, name: layer4, filters: 512, repeat: 3, first: {strides: 2, project: true}}

  # From RGB bytes to what weights that were trained on ImageNet expect: (x / 255 - mean) / deviation.
  ImageNetScaling:
    layers:
      - type: Rescaling
        scale: [1/58.395, 1/57.12, 1/57.375]
        offset: [-0.485/0.229, -0.456/0.224, -0.406/0.225]

  ResNetStem:
    layers:
      - {type: ZeroPadding2D, name: pad1, padding: 3}
      - {type: Conv2D, name: conv1, filters: 64, kernel_size: 7, strides: 2, use_bias: false}
      - {type: BatchNormalization, name: bn1, epsilon: 1e-5, momentum: 0.9}
      - {type: ReLU, name: act1}
      - {type: ZeroPadding2D, name: pad2, padding: 1} # after a ReLU, these zeros change no maximum
      - {type: MaxPooling2D, name: maxpool, pool_size: 3, strides: 2}

  BasicBlock:
    options: {filters: 64, strides: 1, project: false}
    layers:
      - {type: ZeroPadding2D, name: pad1, padding: 1}
      - {type: Conv2D, name: conv1, filters: $filters, kernel_size: 3, strides: $strides, use_bias: false}
      - {type: BatchNormalization, name: bn1, epsilon: 1e-5, momentum: 0.9}
      - {type: ReLU, name: act1}
      - {type: Conv2D, name: conv2, filters: $filters, kernel_size: 3, padding: same, use_bias: false}
      - {type: BatchNormalization, name: bn2, epsilon: 1e-5, momentum: 0.9}
      - {type: Projection, name: downsample, from: input, if: $project, filters: $filters, strides: $strides}
      - {type: Add, name: add, from: [bn2, downsample]}
      - {type: ReLU, name: act2}

  Bottleneck:
    options: {filters: 64, strides: 1, project: false}
    layers:
      - {type: Conv2D, name: conv1, filters: $filters, kernel_size: 1, use_bias: false}
      - {type: BatchNormalization, name: bn1, epsilon: 1e-5, momentum: 0.9}
      - {type: ReLU, name: act1}
      - {type: ZeroPadding2D, name: pad2, padding: 1}
      - {type: Conv2D, name: conv2, filters: $filters, kernel_size: 3, strides: $strides, use_bias: false}
      - {type: BatchNormalization, name: bn2, epsilon: 1e-5, momentum: 0.9}
      - {type: ReLU, name: act2}
      - {type: Conv2D, name: conv3, filters: $filters * 4, kernel_size: 1, use_bias: false}
      - {type: BatchNormalization, name: bn3, epsilon: 1e-5, momentum: 0.9}
      - {type: Projection, name: downsample, from: input, if: $project, filters: $filters * 4, strides: $strides}
      - {type: Add, name: add, from: [bn3, downsample]}
      - {type: ReLU, name: act3}

  # The shortcut of a block that changes the shape.
  Projection:
    options: {filters: 64, strides: 1}
    layers:
      - {type: Conv2D, name: '0', filters: $filters, kernel_size: 1, strides: $strides, use_bias: false}
      - {type: BatchNormalization, name: '1', epsilon: 1e-5, momentum: 0.9}
