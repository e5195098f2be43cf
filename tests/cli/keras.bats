#!/usr/bin/env bats
# Every case in tests/keras/cases, trained by cnet and compared with what tf.keras recorded.
# A sanitized binary is slow to start, and takes only enough settings to reach every kernel and op.

load helpers

CASES=$REPO/tests/keras/cases

# matches_keras VARIABLE=VALUE...: with these in the environment.
matches_keras() {
    run env "$@" "$REPO/tests/keras/check" "$CNET" "$CASES"/*/
    ((status == 0)) && return
    output=$(grep -v '^ok ' <<<"$output")
    fail "differs from Keras with $*"
}

every_kernel_set_matches_keras() {
    local sets kernels failed=0
    succeeds --version
    sets=$(sed -n 's/^kernels: .*(available: \(.*\))$/\1/p' <<<"$output")
    [[ $sets == *reference* ]] || fail "--version lists no kernel sets"
    for kernels in $sets; do
        matches_keras CNET_KERNELS="$kernels" "$@" || failed=1
    done
    return "$failed"
}

@test "every kernel set matches Keras, fused, on 1 thread" {
    skip_if_sanitized
    every_kernel_set_matches_keras CNET_FUSE=1 CNET_THREADS=1
}

@test "every kernel set matches Keras, fused, on 2 threads" {
    every_kernel_set_matches_keras CNET_FUSE=1 CNET_THREADS=2
}

@test "every kernel set matches Keras, unfused, on 1 thread" {
    skip_if_sanitized
    every_kernel_set_matches_keras CNET_FUSE=0 CNET_THREADS=1
}

@test "every kernel set matches Keras, unfused, on 2 threads" {
    skip_if_sanitized
    every_kernel_set_matches_keras CNET_FUSE=0 CNET_THREADS=2
}

@test "the default kernels match Keras on 3 threads, fused and not" {
    matches_keras CNET_FUSE=1 CNET_THREADS=3
    matches_keras CNET_FUSE=0 CNET_THREADS=3
}

@test "the default kernels match Keras on 4 threads" {
    skip_if_sanitized
    matches_keras CNET_THREADS=4
}

@test "the default kernels match Keras on 16 threads" {
    skip_if_sanitized
    matches_keras CNET_THREADS=16
}

@test "the comparison notices a learning rate that is 5% off" {
    cp -r "$CASES/dense-one-hot" case
    sed -i 's/learning_rate: 0.01,/learning_rate: 0.0105,/' case/spec.yaml
    expect_exit 1 "$REPO/tests/keras/check" "env '$CNET'" case "$CASES/dense-one-hot"
    stdout_has "FAIL case" "1 passed, 1 failed"
}
