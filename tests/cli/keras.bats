#!/usr/bin/env bats
# Every case in tests/keras/cases, trained by cnet and compared with what tf.keras recorded.
# tests/full/keras.bats has the other pairings of kernels, fusion and threads.

load helpers
load keras

@test "every kernel set matches Keras, fused, on 2 threads" {
    every_kernel_set_matches_keras CNET_FUSE=1 CNET_THREADS=2
}

@test "every kernel set matches Keras, unfused, on 1 thread" {
    every_kernel_set_matches_keras CNET_FUSE=0 CNET_THREADS=1
}

@test "the default kernels match Keras on 3 threads" {
    matches_keras CNET_THREADS=3
}

@test "the comparison notices a learning rate that is 5% off" {
    cp -r "$CASES/dense-one-hot" case
    sed -i 's/learning_rate: 0.01,/learning_rate: 0.0105,/' case/spec.yaml
    expect_exit 1 "$REPO/tests/keras/check" "env '$CNET'" case "$CASES/dense-one-hot"
    stdout_has "FAIL case" "1 passed, 1 failed"
}
