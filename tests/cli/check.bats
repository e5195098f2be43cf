#!/usr/bin/env bats
# cnet check, and the advice that it shares with cnet train.

load helpers

setup() {
    enter_test_folder
    write_tiny_spec
}

SOFTMAX='{type: Dense, name: out, units: 3, activation: softmax}'

# warns TEXT... -- ARGUMENT...: one warning has them all, and only --strict fails.
warns() {
    local texts=()
    while [[ $1 != -- ]]; do
        texts+=("$1")
        shift
    done
    succeeds check tiny.yaml --json "${@:2}"
    json_holds '.warnings == 1'
    refuses 1 "warning:" "${texts[@]}" -- check tiny.yaml --strict "${@:2}"
}

is_clean() {
    succeeds check tiny.yaml --strict "$@"
}

@test "it gives shapes, parameters, FLOPs and memory, and makes no run" {
    succeeds check tiny.yaml --json --strict
    json_holds '.parameters == 163 and .layers[3].shape == [8] and .layers[3].flops == 256'
    json_holds '.samples == {train: 48, validation: 12, test: 30} and .flops.forward == 304'
    json_holds '.flops.epoch == 6 * .flops.step and .flops.step >= 2 * 8 * 304'
    json_holds '.memory | .data == 60 * 17 and .optimizer == 2 * .weights and add == 2 * .total'
    succeeds check tiny.yaml
    stdout_has "[4, 4]" "163 parameters" FLOPs memory
    stderr_lacks cnet:
    [[ ! -e logs ]]
}

@test "it refuses what training would, and a test split that does not fit" {
    refuses 3 dense_1 y.idx "[3]" -- check tiny.yaml --set loss=mse --set 'metrics=[]'
    refuses 2 cycle -- check tiny.yaml --set model.layers.2.from=dense_1
    write_images test-x.idx 30 5 5
    refuses 3 test-x.idx "[5, 5]" "[4, 4]" -- check tiny.yaml
}

@test "products with nothing non-linear between them" {
    warns tiny.yaml:10: "'dense' and 'dense_1'" "one linear map" relu -- \
        --set model.layers.2.activation=linear
    warns "'conv2d', 'dense' and 'out'" -- --set 'model.input_shape=[4, 4, 1]' --set "model.layers=[
        {type: Conv2D, filters: 2, kernel_size: 2}, AveragePooling2D, Flatten,
        {type: Dense, units: 4}, {type: Dropout, rate: 0.1}, $SOFTMAX]"
    is_clean --set "model.layers=[Flatten, {type: Dense, units: 4}, LeakyReLU, $SOFTMAX]"
    is_clean --set 'model.input_shape=[4, 4, 1]' --set "model.layers=[
        {type: Conv2D, filters: 2, kernel_size: 2}, MaxPooling2D, Flatten, $SOFTMAX]"
    is_clean --set "model.layers=[Flatten, {type: Dense, units: 4, activation: relu},
        {type: Dense, units: 4}, {type: Add, from: [dense_1, dense]}, $SOFTMAX]"
}

@test "a summed loss, with its factor" {
    warns "is a sum" "8 times" reduction -- \
        --set 'loss={type: SparseCategoricalCrossentropy, reduction: sum}'
    warns "is a sum" "64 times" mse -- --set loss=l2_loss --set 'metrics=[]' --set data.test=null \
        --set data.train.y=x.idx --set 'model.layers.3={type: Dense, units: 16}'
}

@test "softmax twice" {
    warns "softmax is applied twice" "'out'" "'softmax'" -- \
        --set "model.layers=[Flatten, $SOFTMAX, Softmax]"
    warns softmax twice from_logits -- \
        --set 'loss={type: SparseCategoricalCrossentropy, from_logits: true}'
    is_clean --set 'loss={type: SparseCategoricalCrossentropy, from_logits: true}' \
        --set model.layers.3.activation=linear
}

@test "a layer that reaches no output" {
    warns tiny.yaml:10: "'dense' reaches no output" -- --set model.layers.3.from=flatten
}

@test "a frozen batch norm, until it has trained statistics" {
    local layers="model.layers=[Flatten, {type: BatchNormalization, momentum: 0.5}, $SOFTMAX]"
    local frozen=(--set "$layers" --set model.layers.1.trainable=false)
    warns batch_normalization "initial statistics" --init-weights -- "${frozen[@]}"
    succeeds train tiny.yaml --set "$layers" --json
    is_clean "${frozen[@]}" --init-weights "$(json .run_dir)"
}

@test "a dwarfing penalty is a note" {
    is_clean --set model.layers.2.kernel_regularizer.l2=10
    stderr_has note: penalty "times the data loss"
    is_clean --set model.layers.2.kernel_regularizer.l2=0.01
    stderr_lacks penalty
}

@test "train warns before its first epoch" {
    succeeds train tiny.yaml --set model.layers.2.activation=linear
    # shellcheck disable=SC2154
    [[ ${stderr%%$'\n'*} == *"one linear map"* ]] || fail "the warning is not first"
}

@test "the MNIST specs draw no warning" {
    write_images train-images-idx3-ubyte.gz 200 28 28 10
    write_labels train-labels-idx1-ubyte.gz 200 10
    for name in mlp cnn; do
        succeeds check "$REPO/specs/mnist-$name.yaml" --strict --data-dir . --set data.test=null
    done
}
