#!/usr/bin/env bats
# A frozen trunk runs once a sample, and training comes out as it would otherwise.

load helpers

setup() {
    enter_test_folder
    write_tiny_spec
}

FROZEN='{type: Dense, name: frozen, units: 8, activation: tanh, trainable: false,
         kernel_regularizer: {l2: 0.01}}'
START='{type: Rescaling, scale: 1/255}, Flatten'
DROPOUT='{type: Dropout, rate: 0.2}'
HEAD='{type: Dense, name: head, units: 3, activation: softmax}'
USUAL="model.layers=[$START, $FROZEN, $DROPOUT, $HEAD]"

# cuts_at LAYERS ARGUMENT...: that is the trunk's end, and the losses are those without a trunk.
cuts_at() {
    CNET_FUSE=0 succeeds train tiny.yaml --json "${@:2}"
    stderr_lacks "once a sample"
    local plain=$output
    CNET_FUSE=1 succeeds train tiny.yaml --json "${@:2}"
    RUN=$(json .run_dir)
    equal "$(jq -r '.trunk | join(" ")' "$RUN/run.json")" "$1"
    # shellcheck disable=SC2016
    json_holds --argjson plain "$plain" '[., $plain | .history | .loss + .val_loss + .penalty]
        | transpose | length == 9 and all(.[0] - .[1] | fabs < 1e-5)'
}

@test "the trunk ends before a random layer, and keeps its penalty" {
    cuts_at frozen --set "$USUAL"
    stderr_has "'frozen' run once a sample"
    json_holds '.history.penalty[2] > 0.01'
}

@test "there is none without a product, or behind a trained or a random layer" {
    cuts_at ""
    cuts_at "" --set "model.layers=[$START, $DROPOUT, $FROZEN, $HEAD]"
    cuts_at "" --set "model.layers=[$START, {type: Dense, units: 4, activation: relu}, $FROZEN, $HEAD]"
}

@test "a further call of a trained layer is no part of a trunk" {
    cuts_at "" --set "model.layers=[$START, {type: Dense, units: 8, activation: tanh},
        {type: Shared, layer: dense, from: flatten}, {type: Multiply, from: [dense, shared]}, $HEAD]"
}

@test "a branch around the trunk still gets the inputs" {
    cuts_at frozen --set "model.layers=[$START, $FROZEN,
        {type: Dense, units: 4, activation: relu, from: flatten},
        {type: Concatenate, from: [frozen, dense]}, $HEAD]"
}

@test "a frozen softmax stays with its loss" {
    cuts_at frozen --set "model.layers=[$START, $FROZEN, $HEAD]" --set model.layers.3.trainable=false
}

@test "streamed and stratified data find their rows" {
    cuts_at frozen --set "$USUAL" --set data.stratify=true \
        --set 'data.pipeline={stream: true, shuffle_buffer: 40}'
}

@test "logging the trunk works and changes nothing, and resume is exact" {
    cuts_at frozen --set "$USUAL"
    local first=$RUN
    succeeds train tiny.yaml --json --set "$USUAL" --epochs 1 \
        --set 'logs.collections={all: {log: [activations, inputs, gradients, confusion_matrix]}}'
    RUN=$(json .run_dir)
    succeeds train --resume "$RUN" --epochs 3
    stderr_has "once a sample"
    grep -q frozen/activations "$RUN"/train/*
    grep -q inputs/input "$RUN"/train/*
    "$CNET" predict "$first" --x x.idx -o first.npy
    "$CNET" predict "$RUN" --x x.idx -o second.npy
    cmp first.npy second.npy
}

@test "a run that began without the trunk's outputs resumes without them" {
    CNET_FUSE=0 succeeds train tiny.yaml --json --set "$USUAL" --epochs 1
    succeeds train --resume "$(json .run_dir)" --epochs 2
    stderr_lacks "once a sample"
}

@test "outputs that would not fit are computed every epoch" {
    skip_if_sanitized
    write_images x.idx 2000
    write_labels y.idx 2000
    ulimit -v 700000
    succeeds check tiny.yaml --json --threads 1 --set "$USUAL" --set model.layers.2.units=100000
    stderr_has "run in every epoch"
    json_holds '.memory.trunk == 0'
}
