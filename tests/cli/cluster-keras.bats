#!/usr/bin/env bats
# Recorded Keras cases on several ranks. mpirun is slow to start, so tests/full/cluster.bats has the rest.

load helpers
load cluster

@test "three ranks match Keras in a quarter of the cases" {
    ranks_match_keras 3 4
}
