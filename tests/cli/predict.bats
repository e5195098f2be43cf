#!/usr/bin/env bats
# cnet predict: its output, its fetches and their cache. tests/readers judges the numbers.

load helpers

setup() {
    enter_test_folder
    write_tiny_spec
    succeeds train tiny.yaml --json
    RUN=$(json .run_dir)
}

# fetch LAYERS EXPECTED [ARGUMENT...]: through the cache, it computes exactly the EXPECTED layers,
# and gives what it would without a cache.
fetch() {
    local common=(--x "${X:-test-x.idx}" --fetch "$1" --json)
    succeeds predict "${common[@]}" -o plain.safetensors
    succeeds predict "${common[@]}" -o cached.safetensors --cache cache "${@:3}"
    equal "$(json '.layers_run | join(" ")')" "$2"
    cmp plain.safetensors cached.safetensors
}

entries() {
    find cache -name '*.cnet-fetch' | wc -l
}

@test "a classifier gives class, name and probabilities, and agrees with eval" {
    succeeds eval --json
    local right
    right=$(json '.accuracy * .samples | round')
    succeeds predict --x test-x.idx
    equal "${lines[0]}" class,class_name,p_0,p_1,p_2
    equal "${#lines[@]}" 31
    equal "$(awk -F, 'NR > 1 && $1 == (NR - 2) % 3' <<<"$output" | wc -l)" "$right"
    "$CNET" predict --x test-x.idx -o out.csv
    equal "$(cat out.csv)" "$output"
}

@test "--batch-size changes no prediction beyond its rounding" {
    succeeds predict --x test-x.idx --json
    local whole
    whole=$(json '[.predictions | .. | numbers] | tojson')
    succeeds predict --x test-x.idx --json --batch-size 7
    json_holds "[[.predictions | .. | numbers], $whole] | transpose | length == 90 and all(.[0] - .[1] | fabs < 1e-5)"
    refuses 2 --batch-size -- predict --x test-x.idx --batch-size 0
}

@test "--json holds the predictions unless they go to a file" {
    succeeds predict --x test-x.idx --json
    json_holds '.samples == 30 and (.predictions.dense_1 | length) == 30 and .seconds > 0'
    json_holds '.classes.dense_1 == (.predictions.dense_1 | map(index(max)))'
    succeeds predict --x test-x.idx --json -o out.npy
    json_holds '.layers_run == ["rescaling", "flatten", "dense", "dense_1"] and .predictions == null'
}

@test "a fetch runs only what it needs" {
    succeeds predict --x test-x.idx --fetch flatten,rescaling --fetch flatten --json
    json_holds '.layers_run == ["rescaling", "flatten"]'
    json_holds '(.predictions.rescaling | map(flatten)) == .predictions.flatten'
    succeeds predict --x test-x.idx --fetch dense
    equal "${lines[0]}" "$(seq -s, -f dense_%g 0 7)"
}

@test "mistakes on the command line are named" {
    refuses 2 "--x" -- predict
    refuses 2 "no layer 'dence'" "'dense'" -- predict --x test-x.idx --fetch dence
    refuses 2 "one tensor" .safetensors -- predict --x test-x.idx --fetch dense,flatten -o out.npy
    refuses 2 .npz .npy -- predict --x test-x.idx -o out.npz
    refuses 2 "such as 500M" -- predict --x test-x.idx --cache cache --cache-size lots
    refuses 2 "goes with --cache" -- predict --x test-x.idx --cache-size 1M
    refuses 3 test-y.idx -- predict --x test-y.idx
    refuses 5 missing/out.csv -- predict --x test-x.idx -o missing/out.csv
    mkdir folder folder.csv folder.v2
    refuses 5 "folder: cannot write" -- predict --x test-x.idx -o folder
    refuses 5 "folder.csv: cannot write" -- predict --x test-x.idx -o folder.csv
    refuses 2 "folder.v2: cannot write" "name a .csv" -- predict --x test-x.idx -o folder.v2
    refuses 5 tiny.yaml -- predict --x test-x.idx --cache tiny.yaml
}

@test "the model is not overwritten by its predictions" {
    refuses 2 "another name" -- predict --x test-x.idx -o "$RUN/last.safetensors"
    succeeds eval
}

@test "a failure to write leaves the earlier output, and nothing else" {
    mkdir out
    echo earlier >out/p.csv
    # shellcheck disable=SC2016
    expect_exit 5 bash -c 'ulimit -f 1 && "$CNET" predict --x x.idx --fetch flatten -o out/p.csv'
    equal "$(ls out) $(cat out/p.csv)" "p.csv earlier"
}

@test "the cache is reused, and continued from" {
    fetch flatten "rescaling flatten"
    fetch flatten ""
    fetch dense_1,flatten "dense dense_1"
    fetch dense,dense_1,input "dense"
    fetch rescaling,dense_1 "rescaling"
    gzip -c test-x.idx >renamed
    X=renamed fetch dense ""
}

@test "the cache is never stale" {
    local all="rescaling flatten dense"
    fetch flatten,dense "$all"
    cp -p test-x.idx before.idx
    bytes 1 | dd of=test-x.idx bs=1 seek=400 conv=notrunc status=none
    touch -r before.idx test-x.idx
    fetch flatten,dense "$all"
    succeeds train tiny.yaml --seed 2
    fetch dense "dense"
    succeeds train tiny.yaml --seed 2 --set model.layers.0.scale=1/256
    fetch dense "$all"
    CNET_KERNELS=reference fetch dense "$all"
}

@test "a damaged entry is computed again" {
    local all="rescaling flatten dense" entry
    fetch dense "$all"
    entry=$(echo cache/*)
    printf damage | dd of="$entry" bs=1 seek=500 conv=notrunc status=none
    fetch dense "$all"
    stderr_has damaged
    truncate -s 100 "$entry"
    fetch dense "$all"
    fetch flatten "rescaling flatten"
    fetch rescaling "rescaling"
    # Those two are of one size, so only the key tells them apart.
    mapfile -t twins < <(find cache -size 1928c)
    cp "${twins[0]}" swap && cp "${twins[1]}" "${twins[0]}" && cp swap "${twins[1]}"
    fetch flatten "rescaling flatten"
    fetch dense ""
}

@test "the limit removes what was used longest ago, and only entries" {
    mkdir cache
    head -c 9000 /dev/zero | tee cache/notes.txt >cache/0123456789abcdef.npy
    fetch dense_1 "rescaling flatten dense dense_1"
    fetch rescaling "rescaling"
    fetch dense_1 ""
    fetch dense "flatten dense" --cache-size 3K
    equal "$(entries)" 2
    fetch rescaling,dense ""
    fetch dense_1 "dense_1" --cache-size 100
    stderr_has "not cached" --cache-size
    equal "$(echo cache/*)" "cache/0123456789abcdef.npy cache/notes.txt"
}

@test "calls at the same time can share a cache that is too small for them" {
    local layers=(rescaling flatten dense dense_1) call pids=()
    for call in {0..11}; do
        "$CNET" predict --x x.idx --fetch "${layers[call % 4]}" --cache cache --cache-size 5K -q \
            -o "$call.npy" &
        pids+=($!)
    done
    for call in {0..11}; do
        wait "${pids[call]}"
        succeeds predict --x x.idx --fetch "${layers[call % 4]}" -o plain.npy
        cmp plain.npy "$call.npy"
    done
    equal "$(find cache -type f | wc -l)" "$(entries)"
    (($(cat cache/* | wc -c) <= 5000))
}

@test "a log directory in place of a run, or data in place of a model, is explained" {
    refuses 3 "logs/fit: is not a run" "cnet runs" -- train --resume logs/fit
    refuses 3 "logs/fit: is not a run" "cnet runs" -- train tiny.yaml --init-weights logs/fit
    refuses 2 "give it as --x test-x.idx" -- eval test-x.idx
    printf '\x89HDF\r\n\x1a\n' >model.h5
    refuses 2 model.h5 cnet-from-keras -- eval model.h5
}
