#!/usr/bin/env bats
# What takes too long under AddressSanitizer and UndefinedBehaviorSanitizer for .ci/run.

load ../cli/helpers

@test "the files that are slow when sanitized" {
    local files
    mapfile -t files <"$BATS_TEST_DIRNAME/slow-when-sanitized"
    # The inner bats must see nothing of this one.
    expect_exit 0 env -i HOME="$HOME" PATH="${PATH#"$BATS_LIBEXEC":}" \
        SANITIZE=address,undefined CFLAGS='-O1 -g1' \
        "$REPO/scripts/test" "${files[@]/#/$REPO/}"
    stdout_has " passed, 0 failed"
}
