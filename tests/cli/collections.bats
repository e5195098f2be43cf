#!/usr/bin/env bats
# logs.collections, the TensorBoard callback and --profile. TensorBoard itself judges what they
# write in tests/readers.

load helpers

setup() {
    enter_test_folder
    write_tiny_spec
}

# refuses_collection COLLECTION TEXT...: before anything is written.
refuses_collection() {
    refuses 2 "${@:2}" -- train tiny.yaml --set "logs.collections.c=$1"
    [[ ! -e logs ]]
}

@test "a mistake in a collection is named with its place and the nearest name" {
    printf 'logs:\n  collections:\n    c: {log: [loss, wieghts]}\n' >>tiny.yaml
    refuses 2 "tiny.yaml:18:21:" "'wieghts'" "did you mean 'weights'" -- train tiny.yaml
    [[ ! -e logs ]]
}

@test "a cadence is batch, epoch, or a positive number of them" {
    local every
    for every in 5 '0 batches' '-1 epochs' '1.5 epochs' '3 steps' daily; do
        refuses_collection "{every: $every, log: loss}" "'every' must be" "not '$every'"
    done
    for every in batch epoch '1 batch' '2 epochs'; do
        succeeds train tiny.yaml --set "logs.collections.c={every: $every, log: loss}"
    done
}

@test "what would log nothing is refused" {
    refuses_collection '{log: []}' "'log' is empty"
    refuses_collection '{every: batch}' "log"
    refuses_collection '{log: weights, layers: []}' "'layers' is empty"
    refuses_collection '{log: weights, layers: [dense, conv*]}' "'conv*' matches no layer"
    refuses_collection '{log: weights, layers: flatten}' "a layer with weights among 'layers'"
    refuses_collection '{log: dead_relus, layers: dense_1}' "ends in a ReLU"
    refuses_collection '{log: loss, layers: dense}' "'layers' has no effect"
    refuses_collection '{log: clipped}' "clipnorm"
    refuses_collection '{every: batch, log: val_loss}' "no 'val_loss'"
    refuses 2 "validation data" -- train tiny.yaml --set data.validation_split=0 \
        --set 'logs.collections.c={every: batch, log: pr_curves}'
    refuses 2 "a layer that is trained" -- train tiny.yaml --set model.layers.2.trainable=false \
        --set 'logs.collections.c={log: gradients, layers: dense}'
    refuses 2 "an image" -- train tiny.yaml --set 'model.input_shape=[16]' \
        --set 'logs.collections.c={log: inputs}'
}

@test "a collection's folder stays in the run and takes no other's place" {
    local name
    for name in ../up a/b . train run.json best.safetensors; do
        refuses 2 "cannot be called '$name'" -- train tiny.yaml \
            --set "logs.collections={'$name': {every: batch, log: loss}}"
    done
    succeeds train tiny.yaml --json \
        --set 'logs.collections={fast: {every: batch, log: loss}, slow: {log: weights}}'
    equal "$(cd "$(json .run_dir)" && echo */)" "fast/ train/ validation/"
}

@test "the callback's log_dir places the run, and --log-dir wins, also on replay" {
    echo 'callbacks: [{type: TensorBoard, log_dir: board}]' >>tiny.yaml
    succeeds train tiny.yaml --json
    json_holds '.run_dir | startswith("board/")'
    local first second
    first=$(json .run_dir)
    succeeds eval tiny.yaml
    succeeds train "$first/spec.yaml" --log-dir other --json
    json_holds '.run_dir | startswith("other/")'
    second=$(json .run_dir)
    succeeds train "$second/spec.yaml" --json
    json_holds '.run_dir | startswith("other/")'
    succeeds train --resume "$second" --epochs 4
    echo 'logs: {dir: third}' >>tiny.yaml
    refuses 2 "log_dir is 'board', but logs.dir is 'third'" -- train tiny.yaml
}

@test "the callback's options are checked" {
    refuses 2 "update_freq must be" -- train tiny.yaml \
        --set 'callbacks={type: TensorBoard, update_freq: often}'
    refuses 2 "the first step before the last" -- train tiny.yaml \
        --set 'callbacks={type: TensorBoard, profile_batch: [5, 2]}'
    refuses 2 "one TensorBoard" -- train tiny.yaml --set 'callbacks=[TensorBoard, TensorBoard]'
}

@test "--profile gives each op's time and speed" {
    succeeds train tiny.yaml --profile
    stdout_has GFLOP/s matmul total
    succeeds train tiny.yaml --profile --json
    json_holds '.profile | .steps == 18 and (([.ops[].seconds] | add) - .seconds | fabs) < 1e-9'
    json_holds '[.profile.ops[] | select(.phase == "forward" and .of == "dense" and .flops > 0)]
        | length == 1 and .[0].flops == 2 * 8 * 16 * 8 and .[0].gflops > 0'
}

@test "on a terminal, the bar is wiped before anything else is printed" {
    local command
    printf -v command '%q train tiny.yaml --set optimizer.learning_rate=1e30' "$CNET"
    TERM=xterm NO_COLOR=1 expect_exit 4 script -qec "$command" /dev/null
    stdout_has "samples/s" $'\r\e[Kcnet: error: training diverged'
}
