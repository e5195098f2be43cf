#!/usr/bin/env bats
# Shared layers and blocks. tests/keras/cases/shared-* compare their training with Keras's.

load helpers

setup() {
    enter_test_folder
    write_tiny_spec
}

START='{type: Rescaling, scale: 1/255}, {type: Flatten, name: pixels}'
HEAD='{type: Dense, name: head, units: 3, activation: softmax}'

@test "a shared block trains as its layers do when they are shared one by one" {
    succeeds train tiny.yaml --json --set "model.layers=[$START,
        {type: Dense, name: tower.dense, units: 16}, {type: Add, name: tower.add, from: [pixels, tower.dense]},
        {type: Shared, name: twin.dense, layer: tower.dense}, {type: Add, from: [tower.add, twin.dense]}, $HEAD]"
    local by_hand
    by_hand=$(tensor_sum "$(json .run_dir)/last.safetensors")
    succeeds train tiny.yaml --json --epochs 2 \
        --set 'model.blocks.Tower.layers=[{type: Dense, units: 16}, {type: Add, from: [input, dense]}]' \
        --set "model.layers=[$START, Tower, {type: Shared, name: twin, layer: tower}, $HEAD]"
    local run
    run=$(json .run_dir)
    succeeds train --resume "$run" --epochs 3
    equal "$(tensor_sum "$run/last.safetensors")" "$by_hand"
    succeeds graph "$run" --json
    json_holds '.parameters == 272 + 51 and ([.layers[].parameters] | add) == .parameters'
    json_holds '[.layers[] | select(.shares) | [.name, .shares]] == [["twin.dense", "tower.dense"], ["twin.add", "tower.add"]]'
}

@test "each call drops other units, even with a seed" {
    # If both calls dropped the same units, the model would give back its input in training too.
    local seed
    for seed in null 7; do
        succeeds train tiny.yaml --json --set loss=mae --set metrics=null --set data.train.y=x --set data.test=null \
            --set "model.layers=[{type: Dropout, name: once, rate: 0.5, seed: $seed},
                {type: Shared, layer: once, from: input}, {type: Subtract, from: [once, shared]},
                {type: Add, from: [input, subtract]}, {type: Dense, units: 4, kernel_initializer: zeros, name: none},
                {type: Add, from: [add, none]}]" \
            --set optimizer.learning_rate=0
        json_holds '.history.loss[0] > 10 and .history.val_loss[0] == 0'
    done
}

@test "what cannot be shared is refused" {
    local dense='{type: Dense, name: a, units: 3}' text layers
    while IFS='|' read -r text layers; do
        refuses 2 "$text" -- graph tiny.yaml --set "model.layers=[$layers]"
    done <<CASES
the weights of 'a' were made for [4, 4], and do not fit 'a', which is [4, 3]|$dense, {type: Shared, layer: a}
'a' is no earlier layer|{type: Shared, layer: a}, $dense
'input' is no earlier layer|{type: Shared, layer: input}
there is no layer 'b'|$dense, {type: Shared, layer: b}
there is no earlier layer or block 'b'|$dense, {type: Shared, layer: b, repeat: 2}
freeze that instead|$dense, {type: Shared, layer: a, from: input, trainable: false}
freeze that instead|$dense, {type: Shared, layer: a, from: input, trainable: false, if: true}
CASES
}
