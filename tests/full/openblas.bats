#!/usr/bin/env bats
# Debian has three builds of OpenBLAS. Each is unpacked here, so the machine keeps the one that it has.

load ../cli/helpers

@test "no build of OpenBLAS starts threads of its own, and all give the same weights" {
    local build sums=()
    write_tiny_spec
    # Products large enough for OpenBLAS to want to share them.
    local wide=(--set 'model.layers=[Flatten, {type: Dense, units: 1024}, {type: Dense, units: 1024},
        {type: Dense, units: 3, activation: softmax}]' --set fit.batch_size=48)
    for build in serial pthread openmp; do
        apt-get download -qq "libopenblas0-$build"
        dpkg-deb --extract "libopenblas0-$build"_*.deb "$build"
        expect_exit 0 env OMP_NUM_THREADS=8 OPENBLAS_NUM_THREADS=8 CNET_KERNELS=blas \
            LD_LIBRARY_PATH="$(echo "$PWD/$build"/usr/lib/*/openblas-*)" \
            strace -f -e trace=clone,clone3,openat -o "$build.trace" \
            "$CNET" train tiny.yaml "${wide[@]}" --threads 2 --json
        grep -q "openblas-$build/libopenblas.so.0.* = [0-9]" "$build.trace"
        equal "$(grep -c CLONE_THREAD "$build.trace")" "$(grep -c CLONE_THREAD serial.trace)"
        sums+=("$(tensor_sum "$(json .run_dir)/last.safetensors")")
    done
    equal "${sums[1]}" "${sums[0]}"
    equal "${sums[2]}" "${sums[0]}"
}
