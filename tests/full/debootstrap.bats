#!/usr/bin/env bats
# The last commit in a minimal Debian, where a missing install step cannot hide. It needs root, and
# takes packages from wherever this machine's apt and pip do.

load ../cli/helpers

setup_file() {
    local site release
    ((EUID == 0)) || skip "debootstrap needs root"
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016  # These are apt's variables.
    site=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $release" | head -n 1)
    [[ -n $site ]] || skip "apt has no source for Debian $release"
    export BASE=$BATS_FILE_TMPDIR/base
    # It mounts /proc and /sys in there. However it ends, they must be gone when bats removes that.
    unshare --mount debootstrap --variant=minbase "$release" "$BASE" "$site" >&2
    cp /etc/hosts /etc/resolv.conf "$BASE/etc"
    apt-config dump | grep '^Acquire::https\?::' >"$BASE/etc/apt/apt.conf.d/90host" || true
    [[ ! -f /etc/pip.conf ]] || cp /etc/pip.conf "$BASE/etc"
    [[ ! -f ${PIP_CERT-} ]] || cp "$PIP_CERT" "$BASE/etc/pip.pem"
}

setup() {
    enter_test_folder
    cp -a "$BASE" root
    git clone -q "file://$REPO" root/cnet
}

# inside SCRIPT: runs it in the clone. The mounts are private, and end with it.
inside() {
    local passed
    mapfile -t passed < <(env | grep -iE '^(PIP_[A-Z_]+|(https?|no)_proxy)=')
    [[ ! -f root/etc/pip.pem ]] || passed+=(PIP_CERT=/etc/pip.pem)
    unshare --mount sh -ec 'mount -t proc proc root/proc; mount --rbind /dev root/dev; exec "$@"' - \
        chroot root env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin "${passed[@]}" \
        CNET_DATA_MIRROR=file:///mirror sh -ec "cd /cnet; $1"
}

@test "scripts/quickstart and then scripts/test need nothing but Debian" {
    write_fake_mnist root/mirror >root/cnet/scripts/lib/datasets.sha256
    expect_exit 0 inside "scripts/quickstart --epochs 1"
    stderr_has installing build-essential
    stdout_has accuracy
    expect_exit 0 inside scripts/test
    stdout_has " passed, 0 failed"
}

@test "the package brings all that it needs" {
    expect_exit 0 make -s -C root/cnet -j "$(nproc)" BUILD=build deb
    mv root/cnet/build/cnet_*.deb root/cnet.deb
    rm -rf root/cnet
    write_tiny_spec root/cnet/tiny.yaml
    expect_exit 0 inside "apt-get update -qq; apt-get install -qq --no-install-recommends /cnet.deb
        cnet --version; CNET_KERNELS=blas cnet train tiny.yaml; cnet eval --min accuracy=0.9"
    stdout_has "blas: OpenBLAS"
}
