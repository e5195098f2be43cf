# Building and running programs under ThreadSanitizer. Load cli/helpers first.

# build_sanitized PROGRAM...: each is a path within the build folder.
build_sanitized() {
    # Two test files that share the folder may run at once.
    mkdir -p "$REPO/build/thread"
    flock "$REPO/build/thread" make -s -C "$REPO" -j "${JOBS:-$(nproc)}" SANITIZE=thread \
        BUILD=build/thread CFLAGS='-O1 -g1' "${@/#/build/thread/}"
}

# has_no_race PROGRAM ARGUMENT...
has_no_race() {
    # gcc 12's runtime cannot start where the kernel spreads addresses widely. Some containers do not
    # allow turning that off, and there the program runs as it is.
    local launcher=(setarch --addr-no-randomize)
    "${launcher[@]}" true 2>/dev/null || launcher=()
    TSAN_OPTIONS=exitcode=99:halt_on_error=1 \
        expect_exit 0 "${launcher[@]}" "$REPO/build/thread/$1" "${@:2}"
    stderr_lacks ThreadSanitizer
}
