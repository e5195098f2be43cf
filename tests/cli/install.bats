#!/usr/bin/env bats
# make install and uninstall, of the binary under test. tests/full/install.bats builds from a clone.

load helpers

# Installs under a name with a space in it, and builds nothing but the man pages.
make_here() {
    mkdir -p build
    ln -sf "$CNET" build/cnet
    ln -sfT "$(dirname "$CNET")/lib" build/lib
    expect_exit 0 make -s -C "$REPO" -o all BUILD="$PWD/build" DESTDIR="$PWD/the root" \
        PREFIX=/opt "$1"
}

@test "the installed fetcher and specs work in the user's folder, and write nowhere else" {
    make_here install
    local top="$PWD/the root/opt"
    ls "$top"/share/{man/man1/cnet.1,man/man5/cnet-spec.5,bash-completion/completions/cnet,zsh/site-functions/_cnet}
    ls "$top"/{include/cnet.h,lib/libcnet.{a,so,so.1},lib/pkgconfig/cnet.pc,share/man/man3/libcnet.3}
    write_fake_mnist mirror >"$top/share/cnet/scripts/lib/datasets.sha256"
    export CNET_DATA_MIRROR=file://$PWD/mirror
    find "$top" >before
    cp -r "$top/share/cnet/specs" .
    expect_exit 0 "$top/bin/cnet-fetch-data"
    expect_exit 0 "$top/bin/cnet" train specs/mnist-mlp.yaml --epochs 1
    find "$top" | diff before -
}

@test "uninstall removes what install wrote, and nothing else" {
    make_here install
    touch "the root/opt/share/cnet/specs/mine.yaml"
    make_here uninstall
    equal "$(find "the root" ! -type d)" "the root/opt/share/cnet/specs/mine.yaml"
}
