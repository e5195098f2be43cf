#!/usr/bin/env bats
# Whatever has threads, under ThreadSanitizer. tests/full/thread-sanitizer.bats has the slow part.

load ../cli/helpers
load sanitizer

setup_file() {
    build_sanitized cnet tests/unit/{exec/test_team,data/test_queue,runs/test_runs,model/test_random_models} \
        tests/unit/library/test_library
}

@test "the thread team" {
    has_no_race tests/unit/exec/test_team
}

@test "the shuffle queue" {
    has_no_race tests/unit/data/test_queue
}

@test "the writer of run directories" {
    has_no_race tests/unit/runs/test_runs
}

@test "the stages of a few random models" {
    has_no_race tests/unit/model/test_random_models 0 5
}

@test "the sessions that share a model of the library" {
    ln -s "$REPO/tests" tests # It reads the stored runs.
    has_no_race tests/unit/library/test_library
}

@test "a streamed and logged run, resumed, evaluated and used" {
    write_tiny_spec
    has_no_race cnet train tiny.yaml --threads 3 --profile --json \
        --set 'data.pipeline={stream: true, threads: 2, shuffle_buffer: 16}' \
        --set 'callbacks=[{type: TensorBoard, histogram_freq: 1}, {type: ModelCheckpoint, save_freq: 2}]' \
        --set 'logs.collections.c={every: 2 batches, log: [loss, queue, weights, gradients, activations, inputs]}'
    has_no_race cnet train --resume "$(json .run_dir)" --epochs 4 --threads 2
    has_no_race cnet eval --threads 3 --report report
    has_no_race cnet predict --threads 3 --x test-x.idx -o predictions.csv
}
