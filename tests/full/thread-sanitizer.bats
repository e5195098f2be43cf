#!/usr/bin/env bats
# Whatever has threads, under ThreadSanitizer.

load ../cli/helpers

setup_file() {
    make -s -C "$REPO" -j "${JOBS:-$(nproc)}" SANITIZE=thread BUILD=build/thread CFLAGS='-O1 -g1' \
        build/thread/cnet build/thread/tests/unit/{exec/test_team,data/test_queue,runs/test_runs,model/test_random_models}
}

setup() {
    enter_test_folder
    export TSAN_OPTIONS=exitcode=99:halt_on_error=1
}

# clean PROGRAM ARGUMENT...: gcc 12's runtime cannot start where the kernel spreads addresses widely.
clean() {
    expect_exit 0 setarch --addr-no-randomize "$REPO/build/thread/$1" "${@:2}"
    stderr_lacks ThreadSanitizer
}

@test "the thread team" {
    clean tests/unit/exec/test_team
}

@test "the shuffle queue" {
    clean tests/unit/data/test_queue
}

@test "the writer of run directories" {
    clean tests/unit/runs/test_runs
}

@test "the stages of random models" {
    clean tests/unit/model/test_random_models
}

@test "a streamed and logged run, resumed, evaluated and used" {
    write_tiny_spec
    clean cnet train tiny.yaml --threads 3 --profile --json \
        --set 'data.pipeline={stream: true, threads: 2, shuffle_buffer: 16}' \
        --set 'callbacks=[{type: TensorBoard, histogram_freq: 1}, {type: ModelCheckpoint, save_freq: 2}]' \
        --set 'logs.collections.c={every: 2 batches, log: [loss, queue, weights, gradients, activations, inputs]}'
    clean cnet train --resume "$(json .run_dir)" --epochs 4 --threads 2
    clean cnet eval --threads 3 --report report
    clean cnet predict --threads 3 --x test-x.idx -o predictions.csv
}
