#!/usr/bin/env bats
# What --resume refuses or leaves alone. tests/readers/test_resume.py shows that it is exact.

load helpers

setup() {
    enter_test_folder
    write_tiny_spec data/tiny.yaml
    trains
}

# trains ARGUMENT...: sets $dir to the new run.
trains() {
    succeeds train data/tiny.yaml --json "$@"
    dir=$(json .run_dir)
}

fingerprint() {
    find "$dir" -type f ! -name run.json -exec sha256sum {} + | sort
}

# refuses_resume STATUS TEXT...: and leaves the run as it was.
refuses_resume() {
    local before
    before=$(fingerprint && cat "$dir/run.json")
    refuses "$@" -- train --resume "$dir" --epochs 5
    equal "$(fingerprint && cat "$dir/run.json")" "$before"
}

@test "--epochs is the total, and extends a finished run in its directory" {
    succeeds train --resume "$dir" --epochs 5 --json
    equal "$(json .run_dir)" "$dir"
    json_holds '.history.loss | length == 5'
    equal "$(cut -d, -f1 "$dir/history.csv" | xargs)" "epoch 0 1 2 3 4"
    grep -q '5 of 5' "$dir/report.html"
    refuses 2 "already at epoch 5" -- train --resume "$dir" --epochs 4
}

@test "a finished run stays as it is" {
    local before
    before=$(fingerprint)
    succeeds train --resume "$dir" --json
    stderr_has "already finished"
    json_holds '.status == "finished" and (.history.loss | length) == 3'
    equal "$(fingerprint)" "$before"
}

@test "a run that stopped early says so and stays as it is" {
    trains --epochs 9 --set 'callbacks={type: EarlyStopping, min_delta: 99}'
    local before
    before=$(fingerprint)
    succeeds train --resume "$dir" --epochs 20 --json
    stderr_has "stopped early, after epoch 2"
    json_holds '.status == "finished" and (.history.loss | length) == 2'
    equal "$(fingerprint)" "$before"
}

@test "changed data is refused, and moved data is found with --data-dir" {
    cp -r data moved
    printf '\1' | dd of=data/x.idx bs=1 seek=20 conv=notrunc status=none
    refuses_resume 3 "has changed" --data-dir
    succeeds train --resume "$dir" --epochs 5 --data-dir moved
}

@test "a damaged, cut or missing checkpoint is refused" {
    local size
    size=$(stat -c %s "$dir/last.safetensors")
    printf 'ouch' | dd of="$dir/last.safetensors" bs=1 seek=$((size - 40)) conv=notrunc status=none
    refuses_resume 3 last.safetensors checksum
    truncate -s -100 "$dir/last.safetensors"
    refuses_resume 3 last.safetensors
    cp "$dir/best.safetensors" "$dir/last.safetensors"
    refuses_resume 3 "not resumed"
    rm "$dir/last.safetensors"
    refuses_resume 3 last.safetensors
}

@test "an edited spec is refused" {
    sed -i 's/batch_size: 8/batch_size: 4/' "$dir/spec.yaml"
    refuses_resume 3 "is not the spec"
}

@test "only the epochs and the data's directory can change" {
    refuses 2 "only --epochs and --data-dir" -- train --resume "$dir" --seed 2
    refuses 2 "--resume" -- train "$dir"
    refuses 3 data -- train --resume data
}
