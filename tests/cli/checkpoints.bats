#!/usr/bin/env bats
# ModelCheckpoint, --init-weights, and what is left when saving fails.

load helpers

setup() {
    enter_test_folder
    write_tiny_spec
}

# trains ARGUMENT...: sets $dir to the new run.
trains() {
    succeeds train tiny.yaml --json "$@"
    dir=$(json .run_dir)
}

saved() {
    (cd "$dir/kept" && echo *)
}

# with_file_limit KILOBYTES ARGUMENT...: cnet, on a disk that is full for any larger file.
with_file_limit() (
    ulimit -f "$1"
    exec "$CNET" "${@:2}"
)

@test "filepath is filled in and relative to the run" {
    trains --set "callbacks={type: ModelCheckpoint, filepath: 'kept/{epoch:02d}-{val_loss:.2f}'}"
    local losses
    mapfile -t losses < <(json '.history.val_loss[]')
    equal "$(saved)" "$(LC_ALL=C printf '01-%.2f 02-%.2f 03-%.2f' "${losses[@]}")"
    succeeds eval "$dir"/kept/02-* --split validation --json
    json_holds ".loss == ${losses[1]}"
}

@test "save_freq counts steps across epochs" {
    trains --set "callbacks={type: ModelCheckpoint, filepath: 'kept/{epoch}-{batch}', save_freq: 4}"
    equal "$(saved)" "1-4 2-2 2-6 3-4"
}

@test "save_best_only saves on improvement, and best.safetensors follows the same result" {
    trains --set "callbacks={type: ModelCheckpoint, filepath: 'kept/{epoch}', monitor: loss,
                             mode: max, save_best_only: true}"
    equal "$(saved)" 1
    cmp "$dir/kept/1" "$dir/best.safetensors"
}

@test "a filepath that leaves the run or takes one of its files is refused" {
    local path
    for path in ../out /tmp/out last.safetensors ./run.json report.html kept/; do
        refuses 2 "inside the run's directory" -- train tiny.yaml \
            --set "callbacks={type: ModelCheckpoint, filepath: $path}"
    done
    refuses 2 "no result 'val_acc'" val_accuracy -- train tiny.yaml \
        --set "callbacks={type: ModelCheckpoint, filepath: '{val_acc}'}"
    [[ ! -e logs ]]
}

@test "weights of another shape are refused with the layer and both shapes, or skipped" {
    trains
    refuses 3 "'dense_1'" "[8, 4]" "[8, 3]" --skip-mismatch -- train tiny.yaml \
        --set model.layers.3.units=4 --init-weights "$dir"
    trains --set model.layers.3.units=4 --init-weights "$dir" --skip-mismatch
    stderr_has "not loaded: layer 'dense_1'"
    stderr_lacks "layer 'dense' "
}

@test "a full disk is exit 5, and the last checkpoint stays whole and resumes" {
    trains --set model.layers.2.units=2000 --epochs 4
    local whole
    whole=$(json -c .history.loss)
    trains --set model.layers.2.units=2000 --epochs 2
    cp "$dir/last.safetensors" before
    expect_exit 5 with_file_limit 300 train --resume "$dir" --epochs 4 --json
    stderr_has "last.safetensors" "File too large"
    json_holds '.status == "failed"'
    equal "$(jq -r .status "$dir/run.json")" failed
    cmp before "$dir/last.safetensors"
    equal "$(find "$dir" -name '*.partial')" ""
    succeeds train --resume "$dir" --json
    equal "$(json -c .history.loss)" "$whole"
}

@test "events that cannot be written are exit 5 too" {
    expect_exit 5 with_file_limit 20 train tiny.yaml \
        --set 'logs.collections.c={every: batch, log: weights}'
    stderr_has "tfevents" "File too large"
}

@test "logs.save_every saves less often, and at the end all the same" {
    trains --set logs.save_every=2
    equal "$(wc -l <"$dir/history.csv")" 4
    succeeds train --resume "$dir"
    stderr_has "already finished its 3 epochs"
}
