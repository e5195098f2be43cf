#!/usr/bin/env bats
# Builds a clone of the last commit, deletes it, and uses what it installed as a user who is not root.

load ../cli/helpers

setup() {
    # Not under bats's own folder, which other users cannot enter.
    place=$(mktemp -d)
    chmod 755 "$place"
    cd "$place" || return
    git clone -q "file://$REPO" clone
    write_fake_mnist mirror >clone/scripts/lib/datasets.sha256
    export CNET_DATA_MIRROR=file://$place/mirror
    unset BUILD SANITIZE
}

teardown() {
    rm -rf "$place"
}

# does_the_job PREFIX
does_the_job() {
    local as_user=()
    ((EUID != 0)) || as_user=(setpriv --reuid nobody --regid nogroup --clear-groups)
    cp clone/tests/from_keras/keras3-decoder.keras model.keras
    rm -rf clone
    mkdir -m 777 home
    cd home || return
    # shellcheck disable=SC2016  # The inner shell expands $1.
    expect_exit 0 "${as_user[@]}" env HOME="$PWD" PATH="$1/bin:/usr/bin:/bin" sh -ec '
        cp -r "$1/share/cnet/specs" .
        cnet-fetch-data
        cnet train specs/mnist-mlp.yaml --epochs 2
        cnet eval --min accuracy=0
        cnet graph --dot
        cnet-from-keras ../model.keras
        cnet graph model.safetensors' - "$1"
    stdout_has val_loss samples digraph Conv2DTranspose
}

@test "clang builds it without a warning, and make install is enough" {
    expect_exit 0 make -s -C clone -j "$(nproc)" CC=clang WERROR=1 PREFIX="$place/prefix" install
    does_the_job "$place/prefix"
}

@test "the Debian package names what it needs, satisfies lintian, and works" {
    expect_exit 0 make -s -C clone -j "$(nproc)" deb
    mv clone/build/cnet_*.deb cnet.deb
    expect_exit 0 dpkg-deb --field cnet.deb Depends
    stdout_has libopenblas0 libyaml libc6
    expect_exit 0 lintian --fail-on error cnet.deb
    dpkg-deb --extract cnet.deb root
    ls root/usr/{include/cnet.h,lib/*/libcnet.{a,so,so.1},lib/*/pkgconfig/cnet.pc}
    does_the_job "$place/root/usr"
}
