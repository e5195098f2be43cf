#!/usr/bin/env bats
# Padding counts nowhere. tests/keras/cases/masks-* hold the numbers to Keras's.

load helpers

# Every step is predicted as 1, so its error is its target less 1. The samples have errors of
# (1, 1, 1), (5) and () at the steps that count, and of 99 at the padding.
setup() {
    enter_test_folder
    { idx_header 8 3 3 && bytes 1 2 1 2 0 0 0 0 0; } >x.idx
    { idx_header 8 3 3 1 && bytes 2 2 2 6 100 100 100 100 100; } >y.idx
    cat >spec.yaml <<YAML
data: {train: {x: x.idx, y: y.idx}, validation: {x: x.idx, y: y.idx}, test: {x: x.idx, y: y.idx}}
model: {input_shape: [3], layers: [$WORDS, $ONES]}
loss: mae
metrics: [mae]
optimizer: {type: SGD, learning_rate: 0}
fit: {epochs: 1, batch_size: 3, shuffle: false}
YAML
}

WORDS='{type: Embedding, name: words, input_dim: 3, output_dim: 2, mask_zero: true}'
ONES='{type: Dense, name: out, units: 1, kernel_initializer: zeros, bias_initializer: ones}'

# scores_are LOSS METRIC ARGUMENT...: in training, in validation and in eval.
scores_are() {
    succeeds train spec.yaml --json "${@:3}"
    json_holds ".history | (.loss + .val_loss | length == 2 and all(. - $1 | fabs < 1e-6))
        and .mae + .val_mae == [$2, $2]"
    succeeds eval "$(json .run_dir)" --json
    json_holds ".loss == $1 and .mae == $2"
}

@test "a loss is a mean over its batch's steps, and a metric over all steps" {
    scores_are 2 2
    stderr_lacks warning
    { idx_header 8 3 3 && bytes 1 2 1 2 0 0 1 2 1; } >x.idx
    { idx_header 8 3 3 1 && bytes 1 1 1 22 100 100 1 1 1; } >y.idx
    scores_are 7 3 --set fit.batch_size=1
}

@test "a batch that is all padding changes no weight" {
    { idx_header 8 3 3 && bytes 0 0 0 0 0 0 0 0 0; } >x.idx
    scores_are 0 0 --set optimizer.learning_rate=1 \
        --set "model.layers=[$WORDS, {type: BatchNormalization, momentum: 0}, $ONES]"
    equal "$(tensor "$(json .checkpoint)" out/bias | xargs)" 1
}

@test "predict gives each sample the mean loss of its own steps" {
    succeeds train spec.yaml
    succeeds predict --split test --loss --json
    json_holds '.losses == [1, 5, 0]'
}

@test "standardize and balanced class weights go by the steps that count" {
    # The targets 2, 2, 2 and 6 have a variance of 3 about their mean, which is predicted.
    succeeds train spec.yaml --json --set 'data.train.y={path: y.idx, standardize: true}' \
        --set model.layers.1.bias_initializer=zeros --set 'metrics=[mse]'
    json_holds '.history.mse[0] - 3 | fabs < 1e-5'
    # A row weighs 1 on average, and each has a loss of log 2.
    { idx_header 8 3 3 && bytes 0 1 1 1 0 0 0 0 0; } >y.idx
    succeeds train spec.yaml --json --set fit.class_weight=balanced --set model.layers.1.units=2 \
        --set 'loss={type: SparseCategoricalCrossentropy, from_logits: true}' --set 'metrics=[]'
    json_holds '.history.loss[0] - (2 | log) | fabs < 1e-6'
}

@test "a cached output does not stand in for one that has a mask" {
    succeeds train spec.yaml --set "model.layers=[$WORDS, GlobalAveragePooling1D,
        {type: RepeatVector, n: 3}, {type: Dense, units: 1}]"
    succeeds predict --x x.idx
    local plain=$output
    succeeds predict --x x.idx --fetch words --cache cache
    succeeds predict --x x.idx --cache cache
    equal "$output" "$plain"
}

@test "the mean of folds is scored with the mask" {
    succeeds train spec.yaml --folds 3 --set data.validation=null --json
    succeeds eval "$(json .run_dir)" --json
    json_holds '.loss == 2 and .mae == 2'
}

@test "a mask outlives the cache of frozen layers" {
    scores_are 2 2 --set "model.layers=[$WORDS,
        {type: Dense, units: 2, activation: tanh, trainable: false}, $ONES]" \
        --set model.layers.0.trainable=false
}

@test "a report would count padding, and is refused" {
    succeeds train spec.yaml
    refuses 2 "no mask" -- eval --report report
}

@test "a mask that is dropped before its use draws a warning" {
    local rescaling='{type: Rescaling, scale: 2}'
    succeeds check spec.yaml --set "model.layers=[$WORDS, $rescaling, $ONES]"
    stderr_has "'rescaling' drops the mask" "the loss of 'out'"
    succeeds check spec.yaml --set "model.layers=[$WORDS, $rescaling, Flatten, $ONES]" \
        --set model.layers.3.units=3
    stderr_lacks "drops the mask"
}

# refuses_layer LAYER TEXT
refuses_layer() {
    refuses 2 "$2" -- check spec.yaml --set "model.layers=[$WORDS, $1, $ONES]"
}

@test "layers for sequences refuse what does not fit" {
    refuses_layer '{type: Permute, dims: [1, 1]}' "each axis from 1 to 2 once"
    refuses_layer '{type: RepeatVector, n: 2}' "takes a vector"
    refuses_layer '{type: SpatialDropout2D, rate: 0.5}' "[height, width, channels]"
    refuses_layer '{type: TimeDistributed, layer: Flatten}' "no stepwise layer 'Flatten'"
    refuses_layer '{type: TimeDistributed, layer: {type: LayerNormalization, axis: 1}}' "'axis'"
    refuses_layer 'Flatten, {type: TimeDistributed, layer: ReLU}' "use ReLU by itself"
}

@test "spatial dropout treats all steps of a channel alike" {
    local ones='{type: Embedding, input_dim: 3, output_dim: 1, embeddings_initializer: ones}'
    { idx_header 8 3 3 1 && bytes 0 0 0 0 0 0 0 0 0; } >y.idx
    succeeds train spec.yaml --json --set fit.epochs=20 \
        --set "model.layers=[$ones, {type: SpatialDropout1D, rate: 0.5}]"
    # Each of three samples has an error of 0 or of 2 throughout.
    json_holds '.history.loss | (unique | length > 1) and all(. * 1.5 | . - round | fabs < 1e-5)'
}
