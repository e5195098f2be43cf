#!/usr/bin/env bats
# The recorded Keras cases on several ranks. tests/full/cluster.bats has more ways to divide them.

load helpers
load cluster

@test "three ranks match Keras" {
    skip_if_sanitized
    ranks_match_keras 3
}
