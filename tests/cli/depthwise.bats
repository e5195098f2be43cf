#!/usr/bin/env bats
# What depthwise, separable and grouped convolutions refuse, and that they draw no false warning.

load helpers

with_layers() {
    printf 'model:\n  inputs: {x: [1, 1, 4]}\n  layers: [%s]\nloss: mse\n' "$1" >model.yaml
    echo 'data: {train: {x: {path: t.csv, columns: 0..3}, y: x}}' >>model.yaml
}

@test "groups must divide the channels and the filters" {
    with_layers '{type: Conv2D, filters: 6, kernel_size: 1, groups: 3}'
    refuses 2 model.yaml:3: "groups is 3" "'x' (4)" -- graph model.yaml
    with_layers '{type: Conv2D, filters: 6, kernel_size: 1, groups: 4}'
    refuses 2 model.yaml:3: "groups is 4" "filters (6)" -- graph model.yaml
}

@test "a depthwise convolution between linear ones is not called redundant" {
    printf '%s\n' 1,0,1,0 0,1,1,0 1,1,0,1 0,0,1,1 >t.csv
    local plain='{type: Conv2D, filters: 4, kernel_size: 1}'
    with_layers "$plain, $plain"
    succeeds check model.yaml
    stderr_has "one linear map"
    with_layers "$plain, {type: DepthwiseConv2D, kernel_size: 3, padding: same}, $plain"
    succeeds check model.yaml
    stderr_lacks "one linear map"
}
