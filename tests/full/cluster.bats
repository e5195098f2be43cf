#!/usr/bin/env bats
# The recorded Keras cases on several ranks, in the ways that tests/cli has no time for.

load ../cli/helpers
load ../cli/cluster

@test "two ranks match Keras" {
    ranks_match_keras 2
}

@test "two ranks of two threads match Keras" {
    CNET_THREADS=2 ranks_match_keras 2
}

@test "three ranks of three threads match Keras, unfused" {
    CNET_THREADS=3 CNET_FUSE=0 ranks_match_keras 3
}

@test "nine ranks, more than most batches have rows, match Keras" {
    ranks_match_keras 9
}

@test "every kernel set matches Keras on three ranks" {
    local sets kernels
    succeeds --version
    sets=$(sed -n 's/^kernels: .*(available: \(.*\))$/\1/p' <<<"$output")
    [[ $sets == *reference* ]] || fail "--version lists no kernel sets"
    for kernels in $sets; do
        CNET_KERNELS=$kernels ranks_match_keras 3
    done
}
