#!/usr/bin/env bats
# The recorded Keras cases, in the ways that tests/cli has no time for.

load ../cli/helpers
load ../cli/keras

@test "every kernel set matches Keras, fused, on 1 thread" {
    every_kernel_set_matches_keras CNET_FUSE=1 CNET_THREADS=1
}

@test "every kernel set matches Keras, unfused, on 2 threads" {
    every_kernel_set_matches_keras CNET_FUSE=0 CNET_THREADS=2
}

@test "the default kernels match Keras on 3 threads, unfused" {
    matches_keras CNET_FUSE=0 CNET_THREADS=3
}

@test "the default kernels match Keras on 4 and 16 threads" {
    matches_keras CNET_THREADS=4
    matches_keras CNET_THREADS=16
}
