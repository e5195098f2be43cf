#!/usr/bin/env bats
# The kernel sets that this CPU may lack: each against the reference kernels, and against Keras.

load ../cli/helpers

setup_file() {
    [[ $(uname -m) == x86_64 ]] || skip "the emulators are set up for an x86 host"
}

# all_agree SET KERNEL_TEST FUSION_TEST CNET [EMULATOR...]
all_agree() {
    local emulator=("${@:5}")
    expect_exit 0 "${emulator[@]}" "$4" --version
    stdout_has "$1"
    expect_exit 0 "${emulator[@]}" "$2"
    expect_exit 0 "${emulator[@]}" "$3"
    expect_exit 0 env CNET_KERNELS="$1" CNET_THREADS=2 "$REPO/tests/keras/check" \
        "${emulator[*]} $4" "$REPO"/tests/keras/cases/*/
}

@test "the AVX-512 kernels are right under SIMDe" {
    grep -qw avx2 /proc/cpuinfo || skip "they take the place of AVX2, which this CPU lacks"
    ! grep -qw avx512vl /proc/cpuinfo || skip "this CPU runs them itself in the other tests"
    expect_exit 0 make -s -C "$REPO" -f Makefile -f tests/full/emulated/avx512.mk OUT="$PWD" \
        "$PWD"/{cnet,kernels/test_kernels,passes/test_fusions}
    all_agree avx512 kernels/test_kernels passes/test_fusions "$PWD/cnet"
}

@test "the NEON kernels are right under qemu" {
    local root=$PWD/arm64 sources
    local libraries=libc6-dev,libyaml-dev,libopenblas-dev,libprotobuf-c-dev,zlib1g-dev,libdeflate-dev
    libraries+=,libpng-dev,libjpeg-dev,libjansson-dev,libxxhash-dev,libzip-dev,libutf8proc-dev
    libraries+=,libexif-dev,libcmocka-dev
    # shellcheck disable=SC2016  # These are apt's variables.
    sources=$(apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' | sort -u)
    # Only unpacks: nothing is mounted, and nothing from the packages is run.
    expect_exit 0 mmdebstrap --mode=chrootless --variant=extract --architectures=arm64 \
        --include="$libraries" "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$root" "$sources"
    local folder=$root/usr/lib/aarch64-linux-gnu
    export PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$folder/pkgconfig:$folder/openblas-pthread/pkgconfig
    expect_exit 0 make -s -C "$REPO" -j "$(nproc)" BUILD="$PWD/build" WERROR=1 CFLAGS=-O2 \
        CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar LDFLAGS="--sysroot=$root -L$folder" \
        CPPFLAGS="-idirafter $root/usr/include -idirafter $root/usr/include/aarch64-linux-gnu" \
        all "$PWD"/build/tests/unit/{kernels/test_kernels,passes/test_fusions}
    all_agree neon build/tests/unit/{kernels/test_kernels,passes/test_fusions} "$PWD/build/cnet" \
        qemu-aarch64 -L "$root" -E "LD_LIBRARY_PATH=$folder/openblas-pthread"
}
