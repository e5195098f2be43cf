#!/usr/bin/env bats
# What the layers for photos refuse. tests/keras/cases/vision-fine-tuning holds their numbers to Keras's.

load helpers

# model SHAPE LAYER
model() {
    echo "{model: {input_shape: $1, layers: [$2]}, loss: mse}" >model.yaml
}

@test "numbers for each channel fit the channels, or make colours of grey" {
    model '[4, 4, 1]' '{type: Rescaling, scale: [1, 2, 3]}'
    succeeds graph model.yaml
    stdout_has '[4, 4, 3]'
    model '[4, 4, 2]' '{type: Rescaling, scale: 1, offset: [1, 2, 3]}'
    expect_exit 2 "$CNET" graph model.yaml
    stderr_has 'offset has 3 numbers; give one, or one for each channel (2)'
    model '[4, 4, 1]' '{type: Rescaling, scale: [], offset: []}'
    expect_exit 2 "$CNET" graph model.yaml
    stderr_has 'scale has 0 numbers'
}

@test "Resizing and RandomBrightness take images, and pairs are pairs" {
    model '[4, 4]' '{type: Resizing, height: 2, width: 2}'
    expect_exit 2 "$CNET" graph model.yaml
    stderr_has Resizing '[4, 4]'
    model '[4, 4, 3]' '{type: RandomBrightness, factor: 0.1, value_range: 1}'
    expect_exit 2 "$CNET" graph model.yaml
    stderr_has 'value_range is a pair'
}

@test "a batch norm that keeps statistics which it never had draws a warning" {
    write_tiny_spec
    succeeds train tiny.yaml --epochs 1 --set 'model.layers.2={type: BatchNormalization, training: false}'
    stderr_has 'normalizes nothing' 'remove training: false'
}
