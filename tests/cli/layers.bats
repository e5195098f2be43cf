#!/usr/bin/env bats
# What layers, losses, metrics and schedules refuse, and what a run keeps of them.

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

@test "unnamed layers get Keras's names" {
    with_layers '[4, 4, 1]' 'RandomFlip, Normalization, UpSampling2D, ReLU, LeakyReLU, ReLU,
        GlobalAvgPool2D, LayerNormalization, Softmax'
    succeeds graph model.yaml
    stdout_has random_flip up_sampling2d leaky_re_lu re_lu_1 global_average_pooling2d \
        layer_normalization softmax
}

@test "a layer for images says what shape it needs" {
    refuses_layers '[28, 28]' UpSampling2D "'x' gives [28, 28]" '[28, 28, 1]'
    refuses_layers '[9]' GlobalAveragePooling2D '[height, width, channels]' Reshape
    refuses_layers '[28, 28]' RandomFlip RandomFlip '[28, 28, 1]'
}

@test "Reshape refuses a shape that does not hold the sample" {
    refuses_layers '[3, 4]' '{type: Reshape, target_shape: [5, 2]}' '12 elements' 'holds 10'
    refuses_layers '[3, 4]' '{type: Reshape, target_shape: [5, -1]}' 'a multiple of 5'
    refuses_layers '[3, 4]' '{type: Reshape, target_shape: [-1, -1]}' 'one may be -1'
    refuses_layers '[3, 4]' '{type: Reshape, target_shape: [0, 12]}' positive
}

@test "merges name the inputs that do not fit" {
    local a='{type: Dense, units: 5, name: a}'
    refuses_layers '[3, 4]' "$a, {type: Add, from: [x, a]}" "'x' is [3, 4]" "'a' is [3, 5]"
    refuses_layers '[3, 4]' "$a, {type: Concatenate, from: [x, a], axis: 1}" 'only on axis 1'
    refuses_layers '[3, 4]' "$a, {type: Concatenate, from: [x, a], axis: 0}" '0 is the batch'
    refuses_layers '[3, 4]' "$a, Multiply" 'from: [a, b]'
}

@test "axes other than the last are refused" {
    refuses_layers '[3, 4]' '{type: LayerNormalization, axis: 1}' 'the last ones'
    refuses_layers '[3, 4]' '{type: Normalization, axis: [-1, 2]}' 'each once'
    refuses_layers '[3, 4]' '{type: Normalization, axis: 3}' 'no axis 3'
    refuses_layers '[3, 4]' '{type: Softmax, axis: 1}' 'use -1'
}

@test "random layers refuse ranges that make no sense" {
    refuses_layers '[4]' '{type: Dropout, rate: 1}' rate
    refuses_layers '[4]' '{type: Dropout, rate: 0.1, noise_shape: [1, 4]}' 'null for the batch'
    refuses_layers '[4, 4, 1]' '{type: RandomRotation, factor: [0.2, 0.1]}' '[low, high]'
    refuses_layers '[4, 4, 1]' '{type: RandomZoom, height_factor: []}' height_factor
    refuses_layers '[4, 4, 1]' '{type: RandomTranslation, height_factor: 2, width_factor: 0}' height_factor
    refuses_layers '[4, 4, 1]' '{type: RandomContrast, factor: 1.5}' 'up to 1'
}

@test "targets must name an image output that depends on the layer" {
    local y='{type: Dense, units: 2, name: depth}'
    refuses_layers '[4, 4, 1]' "{type: RandomFlip, targets: dept}, $y" "did you mean 'depth'"
    refuses_layers '[4, 4, 1]' "{type: RandomFlip, targets: depth}, Flatten, $y" 'is [2]' proportions
    refuses_layers '[4, 4, 1]' "{type: RandomCrop, height: 2, width: 2, targets: depth}, UpSampling2D, $y" \
        'same height and width'
    refuses_layers '[4, 4, 1]' '{type: RandomFlip, targets: y}, {type: ReLU, from: x, name: y}' \
        'does not depend'
}

@test "a cropped target is read at its full size" {
    write_images x.idx 12
    with_layers '[4, 4, 1]' '{type: RandomCrop, height: 3, width: 2, targets: y}, {type: ReLU, name: y}'
    echo 'data: {train: {x: x.idx, y: x.idx}, validation_split: 0.25}' >>model.yaml
    succeeds train model.yaml --json
    json_holds '.history.loss == [0] and .history.val_loss == [0]'
}

@test "Normalization takes both statistics or neither" {
    refuses_layers '[3]' '{type: Normalization, mean: 1}' 'no variance'
    refuses_layers '[3]' '{type: Normalization, invert: true}' 'no mean'
    refuses_layers '[3]' '{type: Normalization, mean: [1, 2], variance: 1}' 'has 2 numbers' '(3)'
}

@test "Normalization adapts to the training split alone, and a resume keeps what it found" {
    printf 'a,b,y\n1,10,0\n3,30,1\n5,20,0\n7,20,1\n900,900,0\n' >rows.csv
    with_layers '[2]' 'Normalization, {type: Dense, units: 1}'
    echo 'data: {train: {x: {path: rows.csv, columns: [a, b]}, y: {path: rows.csv, columns: y}},
        validation_split: 0.2}' >>model.yaml
    succeeds train model.yaml --epochs 1
    succeeds train --resume logs/fit/*-model --epochs 2
    equal "$(tensor logs/fit/*-model/last.safetensors normalization/mean | xargs)" "4 20"
    equal "$(tensor logs/fit/*-model/last.safetensors normalization/variance | xargs)" "5 50"
}

@test "an index outside an Embedding is refused, in training and in prediction" {
    write_labels three.idx 12 3
    write_labels four.idx 12 4
    with_layers '[1]' '{type: Embedding, input_dim: 3, output_dim: 1}'
    echo 'data: {train: {x: three.idx, y: three.idx}}' >>model.yaml
    refuses 3 four.idx -- train model.yaml --set data.train.x=four.idx
    succeeds train model.yaml
    refuses 3 four.idx -- predict --x four.idx
    refuses_layers '[1]' 'ReLU, {type: Embedding, input_dim: 3, output_dim: 1}' "not from 're_lu'"
}

@test "label smoothing is the same for class numbers as for one-hot rows" {
    printf 'x,class,a,b,c\n1,0,1,0,0\n2,2,0,0,1\n3,1,0,1,0\n' >rows.csv
    with_layers '[1]' '{type: Dense, units: 3, activation: softmax}'
    echo 'data: {train: {x: {path: rows.csv, columns: x}, y: {path: rows.csv}}}' >>model.yaml
    losses() {
        succeeds train model.yaml --epochs 3 --json --set "data.train.y.columns=$1" --set "loss=$2"
        json .history.loss
    }
    local one_hot
    one_hot=$(losses '[a, b, c]' '{type: CategoricalCrossentropy, label_smoothing: 0.3}')
    equal "$(losses class '{type: SparseCategoricalCrossentropy, label_smoothing: 0.3}')" "$one_hot"
    [[ $(losses class SparseCategoricalCrossentropy) != "$one_hot" ]]
}

@test "class_weight refuses what it cannot weigh" {
    write_tiny_spec
    refuses 2 "no class '3'" '0 to 2' -- train tiny.yaml --set 'fit.class_weight={3: 1}'
    refuses 2 "no class 'cat'" -- train tiny.yaml --set 'fit.class_weight={cat: 1}'
    refuses 2 cross-entropy -- train tiny.yaml --set 'fit.class_weight={0: 2}' --set loss=mse
}

@test "a metric of values is refused for class numbers" {
    write_tiny_spec
    refuses 2 'mae needs a target for each unit' -- train tiny.yaml --set metrics=mae
}

@test "schedules refuse options that contradict each other" {
    write_tiny_spec
    local rate=optimizer.learning_rate
    refuses 2 '3, not 2' -- train tiny.yaml \
        --set "$rate={type: PiecewiseConstantDecay, boundaries: [1, 2], values: [1, 2]}"
    refuses 2 'above the one before' -- train tiny.yaml \
        --set "$rate={type: PiecewiseConstantDecay, boundaries: [2, 2], values: [1, 2, 3]}"
    refuses 2 warmup_target -- train tiny.yaml \
        --set "$rate={type: CosineDecay, initial_learning_rate: 1, decay_steps: 9, warmup_steps: 2}"
}

@test "random layers and schedules resume to the same history" {
    write_tiny_spec
    local whole options=(
        --set 'model.layers=[{type: Reshape, target_shape: [4, 4, 1]}, Normalization,
            {type: RandomRotation, factor: 0.05}, Flatten, {type: Dropout, rate: 0.2},
            {type: Dense, units: 3, activation: softmax}]'
        --set 'optimizer.learning_rate={type: CosineDecay, initial_learning_rate: 0.01, decay_steps: 9}'
    )
    succeeds train tiny.yaml "${options[@]}" --epochs 3 --json
    whole=$(json '.history | [.loss, .val_loss, .lr]')
    succeeds train tiny.yaml "${options[@]}" --epochs 1 --json
    succeeds train --resume "$(json .run_dir)" --epochs 3 --json
    equal "$(json '.history | [.loss, .val_loss, .lr]')" "$whole"
}

@test "a sweep is accepted, and is no part of a run's spec" {
    write_tiny_spec
    echo 'sweep: {seed: [1, 2]}' >>tiny.yaml
    succeeds train tiny.yaml --json
    expect_exit 1 grep '^sweep' "$(json .run_dir)/spec.yaml"
}

@test "a LayerNormalization loads weights that are shaped by its axes in either order" {
    write_tiny_spec
    layers() {
        echo "model.layers=[{type: Reshape, target_shape: [2, 8]}, {type: LayerNormalization, axis: $1},
            Flatten, {type: Dense, units: 3, activation: softmax}]"
    }
    succeeds train tiny.yaml --json --set "$(layers '[1, 2]')"
    local weights loss
    weights=$(json .run_dir)/last.safetensors
    succeeds eval "$weights" --json
    loss=$(json .loss)
    succeeds train tiny.yaml --json --set "$(layers '[2, 1]')" --init-weights "$weights" \
        --set optimizer.learning_rate=0
    succeeds eval "$(json .run_dir)/last.safetensors" --json
    json_holds ".loss == $loss"
}
