#!/usr/bin/env bats
# The shapes that the 1D layers, padding and cropping give, and what they refuse.

load helpers

# with_layers SHAPE LAYERS: writes model.yaml, whose input is `x`.
with_layers() {
    printf 'model:\n  inputs: {x: %s}\n  layers: [%s]\nloss: mse\n' "$1" "$2" >model.yaml
}

# refuses_layers SHAPE LAYERS TEXT...
refuses_layers() {
    with_layers "$1" "$2"
    refuses 2 model.yaml:3: "${@:3}" -- graph model.yaml
}

@test "a layer for sequences says what shape it needs" {
    refuses_layers '[96]' MaxPool1D '[steps, channels]' '[96, 1]' Embedding
    refuses_layers '[8, 8, 3]' GlobalMaxPool1D "'x' gives [8, 8, 3]" Reshape
    refuses_layers '[4, 7]' '{type: Conv1D, filters: 1, kernel_size: 3, dilation_rate: 2}' \
        'window of 5 steps' 'padding: same'
}

@test "an option of one rank is refused by the other" {
    refuses_layers '[9, 2]' '{type: Conv1D, filters: 1, kernel_size: [3, 3]}' \
        'kernel_size must be a whole number'
    refuses_layers '[9, 9, 2]' '{type: Conv2D, filters: 1, kernel_size: 3, padding: causal}' causal
    refuses_layers '[9, 2]' '{type: Conv1DTranspose, filters: 1, kernel_size: 3, padding: causal}' \
        causal
}

@test "margins are refused unless Keras would take them" {
    refuses_layers '[5, 2]' '{type: Cropping1D, cropping: [2, 3]}' 'leaves nothing'
    refuses_layers '[5, 5, 2]' '{type: ZeroPadding2D, padding: [1, 2, 3, 4]}' '[[top, bottom]'
    refuses_layers '[5, 5, 2]' '{type: ZeroPadding2D, padding: [[1, 2]]}' '[[top, bottom]'
    refuses_layers '[5, 2]' '{type: ZeroPadding1D, padding: -1}' 'from 0'
}

@test "the mean of a sequence that is all masked is zero" {
    with_layers '[2, 1]' '{type: Masking, mask_value: 7}, GlobalAvgPool1D,
        {type: Dense, units: 1, kernel_initializer: ones, name: y}'
    printf 'a,b,y\n7,7,0\n7,4,0\n1,2,0\n' >rows.csv
    echo 'data: {train: {x: {path: rows.csv, columns: [a, b]}, y: {path: rows.csv, columns: y}}}' \
        >>model.yaml
    succeeds train model.yaml --epochs 1 --set optimizer.learning_rate=0
    succeeds predict --x rows.csv --json
    json_holds '.predictions.y == [[0], [4], [1.5]]'
}
