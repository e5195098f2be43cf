#!/usr/bin/env bats
# cnet eval: splits, what MODEL may be, and gates.
# shellcheck disable=SC2154  # bats's `run` sets output.

load helpers

setup() {
    enter_test_folder
    write_tiny_spec
    "$CNET" train tiny.yaml --json --quiet >trained.json
    first=$(jq -r .run_dir trained.json)
}

# means CHECKPOINT [MODEL]
means() {
    succeeds eval "${@:2}" --json
    equal "$(json .checkpoint)" "$1"
}

@test "it scores the test split, another split, or files" {
    succeeds eval
    stdout_has samples 30 loss accuracy
    succeeds eval --split train --json
    json_holds '.samples == 48'
    succeeds eval --split validation --json
    json_holds ".samples == 12 and (.loss - $(jq '.history.val_loss[2]' trained.json) | fabs < 1e-6)"
    succeeds eval --x x.idx --y y.idx --json
    json_holds '.samples == 60 and .accuracy > 0.9'
}

@test "a split that is not there is refused" {
    refuses 2 "did you mean 'validation'" -- eval --split val
    refuses 2 --split --x -- eval --split test --x x.idx --y y.idx
    succeeds train tiny.yaml --set data.test=null
    refuses 2 "no test data" -- eval
}

@test "MODEL is a checkpoint, a run, a log directory, a spec, or left out" {
    succeeds train tiny.yaml --json --set name=other
    local second
    second=$(json .run_dir)
    means "$first/best.safetensors" "$first/best.safetensors"
    means "$first/last.safetensors" "$first"
    means "$second/last.safetensors" logs/fit
    means "$second/last.safetensors"
    means "$first/last.safetensors" tiny.yaml
}

@test "a checkpoint needs neither its run nor its spec" {
    mkdir moved
    mv "$first/last.safetensors" moved/model
    mv ./*.idx moved
    rm -r logs tiny.yaml
    refuses 3 test-x.idx -- eval moved/model
    succeeds eval moved/model --data-dir moved --min accuracy=0.9
}

@test "a gate never passes on an older model when the newest run did not finish" {
    refuses 4 -- train tiny.yaml --json --set optimizer.learning_rate=1e30
    local newest
    newest=$(json .run_dir)
    refuses 3 "$newest" diverged -- eval --min accuracy=0
    refuses 3 "$newest" -- eval logs/fit
    refuses 3 "$newest" -- eval tiny.yaml
    means "$first/last.safetensors" "$first"
}

@test "a killed run counts as unfinished, but may be named" {
    sed -i 's/"finished"/"running"/' "$first/run.json"
    refuses 3 "$first" killed -- eval
    succeeds eval "$first"
    stderr_has warning "did not finish"
}

@test "a MODEL that names no model is refused" {
    refuses 3 absent -- eval absent
    cp tiny.yaml untrained.yaml
    refuses 3 untrained -- eval untrained.yaml
    rm -r logs
    refuses 3 logs/fit -- eval
}

@test "gates include their bound, and every one that fails is named" {
    succeeds eval --json
    local loss
    loss=$(json .loss)
    succeeds eval --min "loss=$loss" --max "loss=$loss" --min accuracy=9/10
    refuses 1 "at least 1.01" "at most 0" -- eval --min accuracy=1.01 --max loss=0 --min loss=0
    stdout_has samples
    refuses 1 -- eval --max loss=0 --json
    json_holds ".loss == $loss"
}

@test "a mistyped gate is a usage error, not a pass" {
    refuses 2 "loss, accuracy" -- eval --min val_accuracy=0.5
    refuses 2 METRIC=NUMBER -- eval --min accuracy
    refuses 2 METRIC=NUMBER -- eval --min accuracy=97%
    refuses 2 METRIC=NUMBER -- eval --min accuracy=0,97
    refuses 2 METRIC=NUMBER -- eval --max loss=nan
}
