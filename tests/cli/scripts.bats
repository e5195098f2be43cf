#!/usr/bin/env bats
# The scripts run from a copy whose checksums are those of a few synthetic files, against mirrors on
# this machine. A stand-in for dpkg-query keeps them from installing anything.
# shellcheck disable=SC2016  # The stand-ins expand their own arguments.

load helpers

# publish FOLDER DATASET ROWS: a mirror of four small files, and their checksums.
publish() {
    local split file
    mkdir "$1"
    for split in train t10k; do
        write_images "$1/$split-images-idx3-ubyte" "$3" 28 28
        write_labels "$1/$split-labels-idx1-ubyte" "$3"
    done
    for file in "$1"/*; do
        echo "$(sha256sum <"$file" | cut -c 1-64)  $2/${file##*/}.gz" >>scripts/lib/datasets.sha256
        gzip "$file"
    done
}

# stand_in NAME BODY: a command that takes the place of the real one.
stand_in() {
    printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
    chmod +x "bin/$1"
}

setup() {
    enter_test_folder
    cp -r "$REPO/scripts" "$REPO/specs" .
    : >scripts/lib/datasets.sha256
    publish "a mirror" mnist 30
    publish package fashion-mnist 20
    mkdir bin build
    ln -s "$CNET" build/cnet
    stand_in make true
    stand_in dpkg-query "[ \$1 = -L ] && ls '$PWD'/package/* || echo installed"
    PATH=$PWD/bin:$PATH
    export CNET_DATA_MIRROR="file://$PWD/a mirror/" no_proxy=127.0.0.1
}

teardown() {
    [[ -z ${server-} ]] || stop_server
}

start_server() {
    local port
    mkfifo announcement
    python3 -u -m http.server --bind 127.0.0.1 --directory "a mirror" 0 >announcement 2>/dev/null 3>&- &
    server=$!
    read -r _ _ _ _ _ port _ <announcement
    CNET_DATA_MIRROR=http://127.0.0.1:$port
}

stop_server() {
    kill "$server"
    wait "$server" || true
    server=
}

# Whatever is in data/mnist is a whole file of the mirror's, and the one named is not among them.
only_whole_files_without() {
    [[ ! -e data/mnist/$1 ]]
    diff -r "a mirror" data/mnist | grep -v '^Only in a mirror' >differences || true
    equal "$(cat differences)" ""
}

@test "fetch-data copies a file:// mirror, and needs none the second time" {
    expect_exit 0 scripts/fetch-data
    diff -r "a mirror" data/mnist
    rm -r "a mirror"
    expect_exit 0 scripts/fetch-data
    stderr_lacks fetched
}

@test "fetch-data downloads over HTTP" {
    start_server
    expect_exit 0 scripts/fetch-data
    diff -r "a mirror" data/mnist
}

@test "fetch-data accepts the same content in another gzip stream" {
    gzip -d "a mirror/train-images-idx3-ubyte.gz"
    gzip -1 -n "a mirror/train-images-idx3-ubyte"
    expect_exit 0 scripts/fetch-data
}

@test "fetch-data replaces a damaged file, and only that" {
    scripts/fetch-data
    truncate -s 20 data/mnist/t10k-images-idx3-ubyte.gz
    expect_exit 0 scripts/fetch-data
    stderr_has "fetched t10k-images"
    stderr_lacks "fetched train"
    diff -r "a mirror" data/mnist
}

@test "fetch-data refuses a file that lacks its last bytes" {
    truncate -s -4 "a mirror/train-images-idx3-ubyte.gz"
    expect_exit 3 scripts/fetch-data
    stderr_has train-images-idx3-ubyte.gz "wrong checksum"
    only_whole_files_without train-images-idx3-ubyte.gz
}

@test "fetch-data refuses another data set under the same names" {
    CNET_DATA_MIRROR=file://$PWD/package expect_exit 3 scripts/fetch-data
    stderr_has "is not from mnist"
    [[ ! -e data/mnist ]]
}

@test "fetch-data refuses a web page" {
    echo '<!DOCTYPE html><title>Sign in</title>' >"a mirror/train-labels-idx1-ubyte.gz"
    start_server
    expect_exit 3 scripts/fetch-data
    stderr_has train-labels-idx1-ubyte.gz "web page"
    only_whole_files_without train-labels-idx1-ubyte.gz
}

@test "fetch-data names a file that the mirror lacks" {
    rm "a mirror/train-labels-idx1-ubyte.gz"
    start_server
    expect_exit 3 scripts/fetch-data
    stderr_has train-labels-idx1-ubyte.gz 404 CNET_DATA_MIRROR
    only_whole_files_without train-labels-idx1-ubyte.gz
}

@test "fetch-data tries no other mirror when the chosen one is down" {
    start_server
    stop_server
    expect_exit 3 scripts/fetch-data
    stderr_has "$CNET_DATA_MIRROR" "no mirror"
    stderr_lacks https://
    [[ ! -e data/mnist ]]
}

@test "fetch-data takes any data set that has checksums, and only its files" {
    echo 'To be' >"a mirror/input.txt"
    echo "$(sha256sum <"a mirror/input.txt" | cut -d ' ' -f 1)  tinyshakespeare/input.txt" >>scripts/lib/datasets.sha256
    expect_exit 0 scripts/fetch-data tinyshakespeare
    equal "$(cat data/*/*)" 'To be'
}

@test "fetch-data refuses an unknown data set, and a mirror that is no URL" {
    expect_exit 2 scripts/fetch-data cifar
    stderr_has fashion-mnist
    CNET_DATA_MIRROR=$PWD/package expect_exit 2 scripts/fetch-data
    stderr_has "must be a URL"
}

@test "only the missing packages are installed, and they are named" {
    stand_in dpkg-query 'case "$*" in *curl) exit 1 ;; *) echo installed ;; esac'
    stand_in apt-get "echo \"\$*\" >>'$PWD/apt.log'"
    stand_in sudo 'exec "$@"'
    expect_exit 0 scripts/fetch-data
    stderr_has "installing curl"
    equal "$(tail -n 1 apt.log)" "install -qq --no-install-recommends curl"
}

# record_changes: apt-get and make only note that they were asked, and every package is missing.
record_changes() {
    stand_in dpkg-query false
    stand_in sudo 'exec "$@"'
    stand_in apt-get "[ \$1 = update ] || touch '$PWD/changed'"
    stand_in make "[ \$1 = --version ] && echo 'GNU Make ${1:-4.3}' || touch '$PWD/changed'"
}

@test "all that is too old is named before anything is installed or built" {
    record_changes 3.81
    stand_in old-cc 'echo 4.8.5'
    stand_in pkg-config '[ "$2" = jansson ] && echo 2.9 || echo 100'
    stand_in python3 'echo Python 3.10.12'
    CC=old-cc expect_exit 1 scripts/quickstart
    stderr_has "gcc 4.8.5 is too old" old-cc "make 3.81" "libjansson-dev 2.9" "Debian 12 or 13"
    stderr_lacks python3 libzip
    expect_exit 1 scripts/test "$REPO/tests/cli/help.bats"
    stderr_has "python3 3.10.12 is too old: 3.11 or later"
    expect_exit 1 scripts/lint
    stderr_has "python3 3.10.12"
    [[ ! -e changed ]]
}

@test "a package that apt has only too old is not installed" {
    record_changes
    stand_in pkg-config false
    stand_in apt-cache '[ "$2" = libxxhash-dev ] && echo "  Candidate: 1:0.7.3-1" || echo "  Candidate: 100"'
    expect_exit 1 scripts/quickstart
    stderr_has "libxxhash-dev 0.7.3 is too old"
    [[ ! -e changed ]]
}

@test "make by itself refuses a compiler that is too old" {
    rm bin/make
    stand_in old-cc 'echo 4.8.5'
    expect_exit 2 make -s -C "$REPO" BUILD="$PWD/old" CC=old-cc
    stderr_has "gcc 4.8.5 is too old"
    [[ ! -e old ]]
}

@test "quickstart trains and evaluates on MNIST" {
    expect_exit 0 scripts/quickstart --epochs 1
    stdout_has accuracy
    stderr_lacks Fashion
    [[ $(echo logs/fit/*) =~ [0-9]-mnist-mlp$ ]]
}

@test "quickstart falls back on Fashion-MNIST, says so, and names the run after it" {
    rm -r "a mirror"
    expect_exit 0 scripts/quickstart --epochs 1
    stdout_has accuracy
    stderr_has "uses Fashion-MNIST"
    diff -r package data/fashion-mnist
    [[ ! -e data/mnist ]]
    [[ $(echo logs/fit/*) == *-fashion-mnist-mlp ]]
}

@test "the CI example keeps the graph and the scores, and fails below its gate" {
    write_tiny_spec
    expect_exit 0 scripts/ci-example tiny.yaml 0.5 out
    grep -q digraph out/graph.dot
    jq -e '.accuracy >= 0.5' out/scores.json

    # Labels that no longer go with the images.
    write_labels test-y.idx 30 2
    expect_exit 1 scripts/ci-example tiny.yaml 0.9 out
}
