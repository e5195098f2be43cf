#!/usr/bin/env bats
# The last commit in a minimal Debian of each supported release, where a missing install step cannot
# hide. It needs root, and takes packages from wherever this machine's apt and pip do.

load ../cli/helpers

setup_file() {
    ((EUID == 0)) || skip "debootstrap needs root"
    # shellcheck disable=SC2016  # These are apt's variables.
    SITE=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)
    [[ -n $SITE ]] || skip "apt has no source for Debian"
    export SITE
}

# bootstrap RELEASE: makes the folder `root`, with a clone in /cnet.
bootstrap() {
    # It mounts /proc and /sys in there. However it ends, they must be gone when bats removes that.
    unshare --mount debootstrap --variant=minbase "$1" root "$SITE" >&2
    cp /etc/hosts /etc/resolv.conf root/etc
    apt-config dump | grep -E '^Acquire::(https?::|Check-)' >root/etc/apt/apt.conf.d/90host || true
    [[ ! -f /etc/pip.conf ]] || cp /etc/pip.conf root/etc
    [[ ! -f ${PIP_CERT-} ]] || cp "$PIP_CERT" root/etc/pip.pem
    git clone -q "file://$REPO" root/cnet
}

# inside ROOT SCRIPT: runs it in /cnet. The mounts are private, and end with it.
inside() {
    local passed
    mapfile -t passed < <(env | grep -iE '^(PIP_[A-Z_]+|(https?|no)_proxy|JOBS)=')
    [[ ! -f $1/etc/pip.pem ]] || passed+=(PIP_CERT=/etc/pip.pem)
    # shellcheck disable=SC2016  # The inner shell expands $0.
    unshare --mount sh -ec 'mount -t proc proc "$0/proc"; mount --rbind /dev "$0/dev"
        mount -t sysfs -o ro sysfs "$0/sys"; exec chroot "$0" "$@"' "$1" \
        env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin \
        "${passed[@]}" CNET_DATA_MIRROR=file:///mirror sh -ec "cd /cnet; $2"
}

# is_supported RELEASE
is_supported() {
    bootstrap "$1"
    cp -a root bare
    write_fake_mnist root/mirror >root/cnet/scripts/lib/datasets.sha256
    expect_exit 0 inside root "WERROR=1 scripts/quickstart --epochs 1"
    stderr_has "installing gcc"
    stderr_lacks deprecated
    stdout_has accuracy
    expect_exit 0 inside root "WERROR=1 scripts/test"
    stdout_has " passed, 0 failed"
    expect_exit 0 inside root scripts/lint

    # The package must bring all that it needs to a system that has built nothing.
    expect_exit 0 inside root "DEBEMAIL=nobody@example.org make -s deb"
    mv root/cnet/build/cnet_*.deb bare/cnet.deb
    write_tiny_spec bare/cnet/tiny.yaml
    expect_exit 0 inside bare "apt-get update -qq; apt-get install -qq --no-install-recommends /cnet.deb
        cnet --version; CNET_KERNELS=blas cnet train tiny.yaml; cnet eval --min accuracy=0.9"
    stdout_has "blas: OpenBLAS"
}

@test "quickstart, the tests, the linters and the package need nothing but Debian 12" {
    is_supported bookworm
}

@test "quickstart, the tests, the linters and the package need nothing but Debian 13" {
    is_supported trixie
}
