#!/usr/bin/env bats
# Standardized targets, several labels in a cell, autoencoders, and the weights of classes and samples.

load helpers

# write_spec DATA [UNITS=1] [ACTIVATION=linear] [LOSS=mse]: a model whose weights stay 0, so that what
# it gives and scores can be worked out by hand.
write_spec() {
    cat >spec.yaml <<YAML
data: $1
model:
  input_shape: [2]
  layers:
    - {type: Dense, name: out, units: ${2:-1}, activation: ${3:-linear}, kernel_initializer: zeros}
loss: ${4:-mse}
optimizer: {type: SGD, learning_rate: 0}
YAML
}

trains() {
    succeeds train spec.yaml --json "$@"
    run_dir=$(json .run_dir)
}

# near FILTER VALUE
near() {
    json_holds "(($1) - ($2) | fabs) <= 1e-6 * ($2 | fabs)"
}

# The first four rows have means 4000 and 2, and deviations 3000 and 1.
write_prices() {
    printf 'a,b,price,rooms\n1,0,1000,1\n0,1,7000,3\n1,1,1000,1\n0,0,7000,3\n' >t.csv
    printf '2,0,%s,2\n0,2,%s,2\n' "$1" "$1" "$2" "$2" >>t.csv
    write_spec '{train: {x: t.csv, y: {path: t.csv, columns: price..rooms, standardize: true}},
        validation_split: 0.25, test_split: 0.25}' 2
    echo 'metrics: [mae]' >>spec.yaml
}

@test "standardized targets are fitted to the training rows, and only the loss is in their units" {
    write_prices 10000 -5000
    local stream
    for stream in false true; do
        trains --set data.pipeline.stream=$stream
        stderr_lacks warning
        json_holds '[.scores.loss, .scores.mae, .scores.val_loss, .scores.val_mae] == [1, 1500.5, 2, 3000]'
        succeeds predict "$run_dir" --x t.csv --json
        json_holds '.predictions.out | unique == [[4000, 2]]'
        succeeds eval "$run_dir" --json
        json_holds '[.samples, .loss, .mae] == [2, 4.5, 4500]'
    done
}

@test "a resumed run and a fine-tuned one keep the mean and the deviation" {
    write_prices 10000 -5000
    trains --set optimizer.learning_rate=0.1 --epochs 2
    local whole=$run_dir
    trains --set optimizer.learning_rate=0.1
    succeeds train --resume "$run_dir" --epochs 2
    equal "$(tensor_sum "$run_dir/last.safetensors")" "$(tensor_sum "$whole/last.safetensors")"

    trains
    trains --init-weights "$run_dir" --set data.test_split=0
    succeeds predict "$run_dir" --x t.csv --json
    json_holds '.predictions.out | unique == [[4000, 2]]'
}

@test "a layer that reads a standardized output never gets it from the cache in the file's units" {
    write_prices 1 1
    trains --set 'model.layers.1={type: Rescaling, name: after, scale: 1}' --set 'model.outputs=[out]'
    succeeds predict "$run_dir" --x t.csv --cache kept --fetch out --json
    succeeds predict "$run_dir" --x t.csv --cache kept --fetch out,after --json
    json_holds '.predictions | (.out | unique == [[4000, 2]]) and (.after | unique == [[0, 0]])'
}

@test "standardize is refused where it cannot work" {
    write_prices 1 1
    refuses 2 "use a Normalization layer" -- check spec.yaml --set 'data.train.x={path: t.csv, standardize: true}'
    refuses 2 "targets of a regression" -- check spec.yaml --set loss=binary_crossentropy
    refuses 2 "divides by the targets" -- check spec.yaml --set loss=mape
    write_spec '{train: {x: t.csv, y: {path: t.csv, columns: 2..3}},
        validation: {x: t.csv, y: {path: t.csv, standardize: true}}}' 2
    refuses 2 "are not standardized" -- check spec.yaml
}

# learns_bias BIASES ARGUMENT...: where one step of SGD takes them from 0.
learns_bias() {
    trains --set optimizer.learning_rate=1 "${@:2}"
    equal "$(tensor "$run_dir/last.safetensors" out/bias | xargs printf '%.4f ' | sed 's/-0.0000/0.0000/')" "$1 "
}

@test "class weights go by name, and balanced ones by the training rows alone" {
    printf 'a,b,label\n' >t.csv
    printf '0,0,%s\n' ham ham ham spam spam spam spam spam >>t.csv
    write_spec '{train: t.csv, validation_split: 0.25, test_split: 0.25}' 1 sigmoid binary_crossentropy
    learns_bias -0.2500
    learns_bias 0.5000 --set 'fit.class_weight={spam: 7}'
    learns_bias 0.5000 --set 'fit.class_weight={1: 7}'
    learns_bias 0.0000 --set fit.class_weight=balanced
    near .scores.loss '2 | log'
    learns_bias 0.0000 --set fit.class_weight=balanced --set data.pipeline.stream=true
    refuses 2 "no class 'spum'" spam -- check spec.yaml --set 'fit.class_weight={spum: 7}'
    refuses 2 "must be balanced" -- check spec.yaml --set fit.class_weight=even
    refuses 2 "at least 0" -- check spec.yaml --set 'fit.class_weight={spam: -1}'

    sed -i 's/ham/1/; s/spam/2/' t.csv
    learns_bias -2.5000 --set 'fit.class_weight={1: 7}' --set 'data.train={x: t.csv, y: {path: t.csv, classes: true}}'
}

@test "sample weights multiply the loss of their own split, and no metric" {
    printf 'a,w,b,y\n0,3,0,1\n0,0,0,3\n0,0.5,0,2\n0,2,0,4\n' >t.csv
    write_spec '{train: {x: t.csv, sample_weight: {path: t.csv, columns: w}}, test: t.csv, validation_split: 0.5}'
    echo 'metrics: [mae]' >>spec.yaml
    local frozen='model.layers=[{type: Dense, units: 64, trainable: false}, {type: Dense, units: 1, kernel_initializer: zeros}]' setting
    for setting in data.pipeline.stream=false data.pipeline.cache=kept "$frozen"; do
        trains --epochs 3 --set "$setting"
        json_holds '[.scores.loss, .scores.mae, .scores.val_loss, .scores.val_mae] == [1.5, 2, 17, 3]'
    done
    stderr_has "run once a sample"
    succeeds eval "$run_dir" --json
    json_holds '.loss == 7.5'
    succeeds check spec.yaml --set 'data.train.x={path: t.csv, columns: a..w}'
    stderr_lacks "also an input"
    sed -i 's/0.5/-0.5/' t.csv
    refuses 3 "t.csv: row 4" "must not be negative" -- check spec.yaml
}

@test "a separator gives a cell any number of labels" {
    printf 'a,b,label\n0,0,scab\n0,0,scab; rust\n0,0,\n0,0,rot;scab;rust;\n' >t.csv
    write_spec '{train: {x: t.csv, y: {path: t.csv, separator: ";"}}}' 3 sigmoid binary_crossentropy
    learns_bias '-0.0833 0.0000 0.0833'
    printf 'a,b,label\n0,0,rust;mould\n' >later.csv
    refuses 3 "later.csv: row 2" "'mould' is not a class" -- eval "$run_dir" --x later.csv
    refuses 3 "has 3 classes" -- check spec.yaml --set model.layers.0.units=2
    refuses 2 "separator needs" -- check spec.yaml --set loss=mse
    refuses 3 "separator:" -- check spec.yaml --set data.train=t.csv

    sed -i 's/rot/2/; s/rust/1/; s/scab/0/' t.csv
    learns_bias '0.0833 0.0000 -0.0833'
}

@test "y: x makes the input its own target, in later files too" {
    printf 'id,a,b\n7,10,30\n8,30,50\n' >t.csv
    printf 'b,a\n20,0\n' >later.csv
    write_spec '{train: {x: {path: t.csv, columns: a..b}, y: {path: x, scale: 0.1}}}' 2
    learns_bias '2.0000 4.0000'
    trains
    succeeds eval "$run_dir" --x later.csv --json
    json_holds '.loss == 2'
    refuses 2 "not features" -- check spec.yaml --set 'data.train.x={path: t.csv, features: {a: Number, b: Number}}'

    write_images x.idx 5 1 2
    write_spec '{train: {x: {path: x.idx, rows: 1..3}, y: {path: x.idx}}}' 2
    trains
    local loss
    loss=$(json .scores.loss)
    trains --set data.train.y=x
    json_holds ".scores.loss == $loss and $loss > 0"
}
