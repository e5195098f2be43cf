#!/usr/bin/env bats
# A run has one budget of memory: check foretells its peak, what does not fit is refused at once, and
# how much there is changes no result.

load helpers

setup_file() {
    # shellcheck disable=SC2086  # CC may be several words.
    ${CC:-cc} -D_GNU_SOURCE -shared -fPIC -o "$BATS_FILE_TMPDIR/cgroup.so" \
        "$BATS_TEST_DIRNAME/cgroup.c" -ldl
}

setup() {
    skip_if_sanitized
    enter_test_folder
    write_tiny_spec
    export CNET_THREADS=2
}

MB=1000000
HEAD='{type: Dense, name: head, units: 3, activation: softmax}'
# 38 MB of weights.
EMBEDDING="model.layers=[{type: Embedding, input_dim: 300000, output_dim: 32}, Flatten, $HEAD]"
RESTORE='callbacks=[{type: EarlyStopping, restore_best_weights: true}]'

# with_left MB STATUS ARGUMENT...: cnet exits with STATUS in a control group that has so much left of
# a far larger limit. Sets PEAK, in bytes.
with_left() {
    local group=root/sys/fs/cgroup/job
    mkdir -p root/proc/self "$group"
    echo 0::/job >root/proc/self/cgroup
    echo $((9000 * MB)) >"$group/memory.max"
    echo $(((9000 - $1) * MB)) >"$group/memory.current"
    expect_exit "$2" env LD_PRELOAD="$BATS_FILE_TMPDIR/cgroup.so" CGROUP_ROOT="$PWD/root" \
        PEAK_FILE="$PWD/peak" "$CNET" "${@:3}"
    PEAK=$(($(cat peak) * 1024))
}

peak_is_below() {
    ((PEAK < $1 * MB)) || fail "the peak was $PEAK"
}

# foretells ARGUMENT...: check's total is within 15% or 20 MB of the peak of training.
foretells() {
    with_left 4000 0 check tiny.yaml --json "$@"
    local total miss
    total=$(json .memory.total)
    with_left 4000 0 train tiny.yaml --epochs 1 "$@"
    miss=$((total > PEAK ? total - PEAK : PEAK - total))
    ((miss <= 20 * MB || miss * 100 <= PEAK * 15)) || fail "check said $total, the peak was $PEAK"
}

# write_noise NAME ROWS: NAME-x.idx, of random 100x100 images, and NAME-y.idx.
write_noise() {
    { idx_header 8 "$2" 100 100 && head -c $(($2 * 10000)) /dev/urandom; } >"$1-x.idx"
    write_labels "$1-y.idx" "$2"
}

# 60 MB of samples for tiny.yaml.
use_large_data() {
    write_noise large 6000
    sed -i 's/x: x.idx, y: y.idx/x: large-x.idx, y: large-y.idx/; /test:/d; s/\[4, 4\]/[100, 100]/
        s/activation: relu/activation: tanh/; s/0\.05/0.0001/; s/batch_size: 8/batch_size: 32/' tiny.yaml
}

last_sum() {
    tensor_sum "$(json .run_dir)/last.safetensors"
}

@test "check foretells the peak of large weights, their slots, snapshots and histograms" {
    foretells --set "$EMBEDDING" --set "$RESTORE" \
        --set 'logs.collections={all: {log: [weights, gradients]}}'
}

@test "check foretells the peak of a convolution with batch norm" {
    write_images x.idx 200 32 32
    write_labels y.idx 200
    foretells --set 'model.input_shape=[32, 32, 1]' --set data.test=null --set fit.batch_size=160 \
        --set "model.layers=[{type: Conv2D, filters: 64, kernel_size: 3}, BatchNormalization, ReLU,
               GlobalAveragePooling2D, $HEAD]"
}

@test "check foretells the peak of data, held or streamed" {
    use_large_data
    foretells
    foretells --set data.pipeline.stream=true
}

@test "blocks that fit one by one, but not together, are refused before any is filled" {
    with_left 200 5 train tiny.yaml --set "$EMBEDDING"
    stderr_has "for writing checkpoints" "for the optimizer" "make the layers smaller"
    peak_is_below 30
    [[ ! -e logs ]]
    with_left 200 0 train tiny.yaml --set "$EMBEDDING" --set optimizer=sgd --epochs 1
    peak_is_below 200
}

@test "so are they under a limit on the address space" {
    ulimit -v 250000
    refuses 5 ulimit -- train tiny.yaml --set "$EMBEDDING"
    stderr_lacks "epoch 1"
}

@test "a sweep's workers share the memory" {
    (($(nproc) > 1)) || skip "one CPU"
    echo 'sweep: {optimizer.learning_rate: [0.1, 0.2]}' >>tiny.yaml
    with_left 400 5 sweep tiny.yaml --set "$EMBEDDING" --jobs 2
    stderr_has "fewer --jobs"
}

@test "data streams if only that fits, and gives the same weights, also after a resume" {
    use_large_data
    with_left 100 0 train tiny.yaml --json --epochs 2
    stderr_lacks streaming
    local held
    held=$(last_sum)
    with_left 45 0 train tiny.yaml --json --epochs 1
    stderr_has streaming "reads the data"
    peak_is_below 55
    succeeds train --resume "$(json .run_dir)" --json --epochs 2
    equal "$(last_sum)" "$held"
}

@test "if the validation data finds no room, both splits stream, and the run can be resumed" {
    use_large_data
    write_noise small 500
    with_left 60 0 train tiny.yaml --json --epochs 1 --set data.validation_split=0 \
        --set 'data.train={x: small-x.idx, y: small-y.idx}' \
        --set 'data.validation={x: large-x.idx, y: large-y.idx}'
    peak_is_below 70
    succeeds train --resume "$(json .run_dir)" --epochs 2
}

@test "eval and predict stream what training could hold" {
    use_large_data
    succeeds train tiny.yaml --json --epochs 1
    local run held
    run=$(json .run_dir)
    succeeds eval "$run" --split train --json
    held=$(json .loss)
    with_left 40 0 eval "$run" --split train --json
    equal "$(json .loss)" "$held"
    peak_is_below 40
    with_left 40 0 predict "$run" --x large-x.idx -o out.npy
    peak_is_below 40
}

@test "a frozen trunk gives the same weights whether or not its outputs fit" {
    write_images x.idx 600
    write_labels y.idx 600
    # With that bias, the kernels would take some batches of the first layer's outputs for sparse.
    local model="model.layers=[{type: Rescaling, scale: 1/255}, Flatten,
        {type: Dense, units: 600, activation: relu, trainable: false,
         bias_initializer: {type: Constant, value: -0.03}},
        {type: Dense, units: 48, activation: relu, trainable: false},
        {type: Dense, units: 20000, activation: relu, trainable: false}, $HEAD]"
    with_left 4000 0 train tiny.yaml --json --epochs 2 --set "$model"
    stderr_has "once a sample"
    local kept losses
    kept=$(last_sum)
    losses=$(json -c .history.val_loss)
    with_left 85 0 train tiny.yaml --json --epochs 2 --set "$model"
    stderr_has "in every epoch"
    equal "$(last_sum)" "$kept"
    equal "$(json -c .history.val_loss)" "$losses"
}

@test "only the tensors that are needed are read into memory, yet damage to the others is found" {
    succeeds train tiny.yaml --json --epochs 1 --set "$EMBEDDING" --set model.layers.0.name=wide
    local file
    file=$(json .run_dir)/last.safetensors
    with_left 70 0 eval "$file"
    peak_is_below 70
    with_left 30 5 eval "$file"
    stderr_has "for weights"

    local start=(check tiny.yaml --set "${EMBEDDING/300000/256}" --init-weights "$file" --skip-mismatch)
    with_left 30 0 "${start[@]}"
    peak_is_below 30
    printf damage | dd of="$file" bs=1 seek=$((60 * MB)) conv=notrunc status=none
    refuses 3 checksum -- "${start[@]}"
}
