#!/usr/bin/env bats
# What takes too long under AddressSanitizer and UndefinedBehaviorSanitizer for .ci/run.

load ../cli/helpers

@test "the Keras cases, and training on several ranks" {
    # The inner bats must see nothing of this one.
    expect_exit 0 env -i HOME="$HOME" PATH="${PATH#"$BATS_LIBEXEC":}" \
        SANITIZE=address,undefined CFLAGS='-O1 -g1' \
        "$REPO/scripts/test" "$REPO"/tests/cli/{keras,cluster,cluster-sweep}.bats
    stdout_has " passed, 0 failed"
}
