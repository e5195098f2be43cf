#!/usr/bin/env bats
# libFuzzer, briefly. scripts/fuzz alone gives each target ten minutes.

load ../cli/helpers

@test "no fuzz target breaks in ten seconds" {
    local corpus
    expect_exit 0 "$REPO/scripts/fuzz" --seconds 10
    for corpus in "$REPO"/tests/fuzz/corpus/*; do
        stdout_has "ok   ${corpus##*/} ("
    done
}
