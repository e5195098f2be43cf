#!/usr/bin/env bats
# Random specs, trained in tf.keras and in cnet.

load ../cli/helpers

@test "random specs train, score and predict as in Keras" {
    # shellcheck source=scripts/lib/common.bash
    source "$REPO/scripts/lib/common.bash"
    need_venv "$CACHE/venv-tf" "$REPO/scripts/requirements/tf.txt"
    expect_exit 0 "$CACHE/venv-tf/bin/python" "$REPO/tests/keras/random_specs.py" "$CNET" 0 100
}
