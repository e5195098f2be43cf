# Comparing cnet with the cases that tf.keras recorded. Load helpers first.

CASES=$REPO/tests/keras/cases

# matches_keras VARIABLE=VALUE...: with these in the environment.
matches_keras() {
    run env "$@" "$REPO/tests/keras/check" "$CNET" "$CASES"/*/
    # shellcheck disable=SC2154  # `run` sets it.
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
