#!/usr/bin/env bats
# IDX files as people really have them.

load helpers

setup() {
    enter_test_folder
    write_tiny_spec
}

# losses [ARGUMENT...]: trains, and leaves the losses of each epoch in $losses.
losses() {
    succeeds train tiny.yaml --json "$@"
    json_holds '.history.loss | length == 3'
    losses=$(json -c '[.history.loss, .history.val_loss]')
}

# keep_losses, then change the files, then same_losses [ARGUMENT...].
keep_losses() {
    losses
    expected=$losses
}

same_losses() {
    losses "$@"
    equal "$losses" "$expected"
}

# labels_as TYPE BYTES...: y.idx in another type, given the bytes of the labels 0, 1 and 2.
labels_as() {
    {
        idx_header "$1" 60
        for _ in {1..20}; do bytes "${@:2}"; done
    } >y.idx
}

@test "gzip is found by content: unnamed, falsely named, twice, and in two members" {
    keep_losses
    cp x.idx raw.gz
    gzip <x.idx >once
    gzip <once >twice
    { head -c 100 x.idx | gzip && tail -c +101 x.idx | gzip; } >members
    for file in raw.gz once twice members; do
        same_losses --set "data.train.x=$file"
    done
    same_losses --set data.train.x=twice --set data.pipeline.stream=true
}

@test "a renamed file is used with a note, unless the candidates differ" {
    keep_losses
    cp x.idx train-images.idx3-ubyte
    gzip <x.idx >train-images.idx3-ubyte.gz
    same_losses --set data.train.x=train-images-idx3-ubyte.gz
    stderr_has note train-images.idx3-ubyte
    cp test-x.idx train-images-idx3-ubyte
    refuses 3 "they differ" -- train tiny.yaml --set data.train.x=train-images-idx3-ubyte.gz
}

@test "a missing file is named, with how to get MNIST" {
    refuses 3 "x.ids: no such file" "x.idx" -- train tiny.yaml --set data.train.x=x.ids
    refuses 3 scripts/fetch-data -- train tiny.yaml --set data.train.x=train-images-idx3-ubyte.gz
}

@test "a failed download is refused as what it is, and makes no run" {
    gzip <x.idx | head -c 400 >half
    refuses 3 half gzip truncated -- train tiny.yaml --set data.train.x=half
    echo '<!DOCTYPE html><title>403</title>' >x.idx
    refuses 3 x.idx HTML -- train tiny.yaml
    printf 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 976\n' >x.idx
    refuses 3 x.idx "Git LFS" -- train tiny.yaml
    : >x.idx
    refuses 3 x.idx empty -- train tiny.yaml
    [[ ! -e logs ]]
}

@test "a header that disagrees with its file gives both numbers" {
    tail -c 960 x.idx >pixels
    { idx_header 8 61 4 4 && cat pixels; } >x.idx
    refuses 3 "61 rows" "60 rows" -- train tiny.yaml
    { idx_header 8 59 4 4 && cat pixels; } | gzip >x.idx
    refuses 3 "59 rows" "60 rows" -- train tiny.yaml
    { idx_header 8 4000000000 60000 60000 && cat pixels; } | gzip >x.idx
    refuses 3 "4000000000 rows" truncated -- train tiny.yaml
    { bytes 3 8 0 0 60 0 0 0 4 0 0 0 4 0 0 0 && cat pixels; } >x.idx
    refuses 3 little-endian -- train tiny.yaml
    { bytes 0 0 8 3 60 0 0 0 4 0 0 0 4 0 0 0 && cat pixels; } >x.idx
    refuses 3 little-endian -- train tiny.yaml
    { idx_header 10 60 4 4 && cat pixels; } >x.idx
    refuses 3 0x0A -- train tiny.yaml
}

@test "data that cannot fit is refused if it may not stream" {
    skip_if_sanitized
    idx_header 8 300000000 4 4 >x.idx
    idx_header 8 300000000 >y.idx
    truncate -s +4800000000 x.idx
    truncate -s +300000000 y.idx
    ulimit -v 2000000
    refuses 5 memory data.pipeline.stream -- train tiny.yaml --set data.pipeline.stream=false
}

@test "x and y must belong together, and fit the model" {
    refuses 3 swapped -- train tiny.yaml --set 'data.train={x: y.idx, y: x.idx}'
    refuses 3 "60 samples" "has 30" -- train tiny.yaml --set data.train.y=test-y.idx
    write_images wide.idx 60 2 8
    refuses 3 wide.idx "[2, 8]" "[4, 4]" -- train tiny.yaml --set data.train.x=wide.idx
    refuses 3 dense_1 y.idx sparse_categorical -- train tiny.yaml --set loss=categorical_crossentropy
    sed 's/y: y.idx/y: {dense1: y.idx}/' tiny.yaml >typo.yaml
    refuses 2 "typo.yaml:2:" "'dense_1'" -- train typo.yaml
    sed 's/, y: y.idx//' tiny.yaml >none.yaml
    refuses 2 "none.yaml:2:" "'dense_1' has no target" -- train none.yaml
}

@test "every type gives the same labels" {
    keep_losses
    labels_as 9 0 1 2
    same_losses
    labels_as 11 0 0 0 1 0 2
    same_losses
    labels_as 12 0 0 0 0 0 0 0 1 0 0 0 2
    same_losses
    labels_as 13 0 0 0 0 63 128 0 0 64 0 0 0
    same_losses
    labels_as 14 0 0 0 0 0 0 0 0 63 240 0 0 0 0 0 0 64 0 0 0 0 0 0 0
    same_losses
}

@test "columns picks the class out of wider labels" {
    keep_losses
    {
        idx_header 12 60 2
        for row in {0..59}; do bytes 0 0 9 "$row" 0 0 0 $((row % 3)); done
    } >y.idx
    refuses 3 y.idx columns -- train tiny.yaml
    same_losses --set 'data.train.y={path: y.idx, columns: 1}'
}

@test "labels from 1 are refused with label_offset, which eval remembers" {
    keep_losses
    labels_as 8 1 2 3
    refuses 3 "y.idx: row 3" "label_offset: 1" -- train tiny.yaml
    same_losses --set 'data.train.y={path: y.idx, label_offset: 1}'
    succeeds eval --x x.idx --y y.idx --json
    json_holds '.samples == 60 and .accuracy > 0.9'
}

@test "NaN is refused with its row" {
    labels_as 13 0 0 0 0 127 192 0 0 64 0 0 0
    refuses 3 "y.idx: row 2" NaN -- train tiny.yaml
}

@test "70,000 rows are all scored" {
    losses
    write_images many-x.idx 70000
    write_labels many-y.idx 70000
    succeeds eval --x many-x.idx --y many-y.idx --json
    json_holds '.samples == 70000'
}

@test "sorted rows warn of the tail split, but not of a stratified one" {
    losses
    stderr_lacks sorted
    {
        idx_header 8 60
        for row in {0..59}; do bytes $((row / 20)); done
    } >y.idx
    losses
    stderr_has warning "sorted by class" stratify
    losses --set data.stratify=true
    stderr_lacks sorted
}
