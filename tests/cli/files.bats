#!/usr/bin/env bats
# No command replaces or removes what it reads, and none writes where a stored path or a link says.

# shellcheck disable=SC2154,SC2016  # bats's `run` sets stderr; jq has variables too.
# shellcheck disable=SC2030,SC2031  # Each test sets its own $dir.

load helpers

setup() {
    enter_test_folder
    printf 'a,b,label\n1,2,cat\n2,1,dog\n1,3,cat\n3,1,dog\n' | tee train.csv >test.csv
    cat >spec.yaml <<'YAML'
data: {train: train.csv, test: test.csv}
model: {input_shape: [2], layers: [{type: Dense, units: 2, activation: softmax}]}
loss: sparse_categorical_crossentropy
YAML
}

teardown() {
    [[ -z ${pid-} ]] || kill -KILL "$pid" 2>/dev/null || true
}

# trains ARGUMENT...: sets $dir.
trains() {
    succeeds train spec.yaml --json "$@"
    dir=$(json .run_dir)
}

# keeps FILE ARGUMENT...: cnet refuses to write over FILE, and shows no result.
keeps() {
    local before
    before=$(cksum <"$1")
    refuses 2 "is read by this command" -- "${@:2}"
    equal "$output" ""
    equal "$(cksum <"$1")" "$before"
}

# eventually COMMAND...
eventually() {
    local tries
    for ((tries = 0; tries < 6000; tries++)); do
        "$@" >/dev/null 2>&1 && return
        sleep 0.01
    done
    fail "never true: $*"
}

ends_with() {
    local status=0
    wait "$pid" || status=$?
    pid=
    equal "$status" "$1"
}

# contents FOLDER
contents() {
    find "$1" -type f -exec cksum {} + | sort
}

@test "no output replaces an input, under any of its names" {
    trains
    cp test.csv new.csv
    ln -s new.csv soft.csv
    ln new.csv hard.csv
    local name
    for name in soft.csv hard.csv logs/../new.csv; do
        keeps new.csv predict --x new.csv -o "$name"
    done
    keeps new.csv predict --x '{path: new.csv, columns: [a, b]}' -o new.csv
    keeps "$dir/last.safetensors" predict --x new.csv -o "$dir/last.safetensors"
    keeps "$dir/run.json" export --onnx "$dir/run.json"
    ln -s spec.yaml model.dot
    keeps spec.yaml graph spec.yaml -o model.dot
    cp new.csv confusions.csv
    keeps confusions.csv eval --x confusions.csv --report .
    [[ ! -e classes.csv ]]
}

@test "nor data that the spec names and the command does not open" {
    trains
    keeps test.csv predict --x train.csv -o test.csv
    keeps train.csv export --onnx train.csv
    mkdir -p pictures/cat listed
    local image
    for image in pictures/cat/1.png listed/{1,2}.png; do cp "$REPO/tests/data/images/rgb.png" "$image"; done
    printf 'file,label\nlisted/1.png,cat\nlisted/2.png,dog\n' >table.csv
    keeps pictures/cat/1.png graph spec.yaml --set data.test=pictures -o pictures/cat/1.png
    keeps listed/2.png graph spec.yaml --set 'data.test=listed/*.png' -o listed/2.png
    keeps listed/2.png graph spec.yaml --set data.test=table.csv -o listed/2.png
    echo old >pictures/model.dot
    succeeds graph spec.yaml --set data.test=pictures -o pictures/model.dot
}

@test "cleaning spares a run that holds an input, or a link on the way to one" {
    local held linked hard unused
    trains && held=$dir && cp train.csv "$held/features.csv"
    trains && linked=$dir && ln -s "$PWD" "$linked/data"
    trains && hard=$dir && ln spec.yaml "$hard/kept.yaml"
    trains && unused=$dir && ln -s "$PWD/test.csv" "$unused/test.csv"
    local data=(--set "data.train=$held/features.csv" --set "data.test=$linked/data/test.csv")
    trains --clean-logs "${data[@]}"
    json_holds --arg unused "$unused" '.removed == [$unused] and (.kept | length) == 3'
    succeeds sweep spec.yaml --clean-logs --json --set data.validation=test.csv \
        --set "sweep.data.train=[train.csv, $held/features.csv]"
    ls "$held/features.csv" "$hard"
    [[ ! -L $linked/data ]] # the sweep may have taken that folder's name
}

@test "cleaning spares a run that another host has not ended" {
    local elsewhere
    trains && elsewhere=$dir
    equal "$(jq -r .host "$dir/run.json")" "$(uname -n)"
    jq '.status = "running" | .host = "node-7"' "$dir/run.json" >record && mv record "$dir/run.json"
    trains
    sed -i 's/"finished"/"running"/' "$dir/run.json"
    succeeds clean
    stdout_has "kept $elsewhere (may be running on node-7)" "removed $dir"
}

@test "the paths in a checkpoint, a run or a sweep are not written to" {
    local paths=(--set "data.pipeline.cache=$PWD/elsewhere/cache" --set logs.dir=elsewhere/logs)
    trains --epochs 2 --set data.pipeline.cache=own
    local whole=$dir
    trains "${paths[@]}"
    mv "$dir" run
    succeeds sweep spec.yaml --json "${paths[@]}" --set data.validation=test.csv --set 'sweep.seed=[1]'
    mv "$(json .sweep_dir)" sweep
    sed -i 's/"finished"/"interrupted"/' sweep/run.json
    rm -r elsewhere sweep/trial-1
    succeeds eval run/last.safetensors
    succeeds train --resume run --epochs 2
    stderr_has "without the cache"
    succeeds sweep --resume sweep
    [[ ! -e elsewhere ]]
    equal "$(tensor_sum run/last.safetensors)" "$(tensor_sum "$whole/last.safetensors")"
}

@test "no link inside a run is written through" {
    trains --set 'callbacks=[{type: ModelCheckpoint, filepath: kept/deep/notes}]' \
        --set 'logs.collections={often: {every: batch, log: loss}}'
    mkdir outside
    echo precious >outside/notes
    local name before
    before=$(contents outside)
    for name in kept/deep train often; do
        rm -r "${dir:?}/$name" && ln -s "$PWD/outside" "$dir/$name"
    done
    for name in history.csv best.safetensors report.html; do ln -sf "$PWD/outside/notes" "$dir/$name"; done
    succeeds train --resume "$dir" --epochs 4
    stderr_has "$dir/kept/deep was a link"
    ls "$dir/kept/deep/notes"
    ln -sf "$PWD/outside/lock" "$dir/.lock"
    refuses 5 .lock -- train --resume "$dir" --epochs 5
    equal "$(contents outside)" "$before"
}

@test "nor is a sweep's trial that is a link" {
    succeeds sweep spec.yaml --json --set data.validation=test.csv --set 'sweep.seed=[1]'
    dir=$(json .sweep_dir)
    sed -i 's/"finished"/"interrupted"/' "$dir/run.json"
    mv "$dir/trial-1" mine && ln -s "$PWD/mine" "$dir/trial-1"
    refuses 3 "trial-1: is a link" -- sweep --resume "$dir"
}

@test "a checkpoint cannot take the place of the run's own files, but may lie beside its events" {
    local path
    succeeds train spec.yaml --json --set 'callbacks=[{type: ModelCheckpoint, filepath: train/x}]'
    succeeds eval "$(json .run_dir)/train/x" --split train
    for path in train/a.tfevents ./run.json/x sweep.json kept/a.tfevents; do
        refuses 2 "its own files" -- check spec.yaml --set "callbacks=[{type: ModelCheckpoint, filepath: $path}]"
    done
}

@test "predictions do not replace the files of the run that makes them" {
    trains --set 'callbacks=[{type: ModelCheckpoint, save_best_only: true, monitor: loss}]'
    cp -r "$dir" before
    local file
    for file in best.safetensors history.csv; do
        refuses 2 "$file" -- predict "$dir" --split train -o "$dir/$file"
    done
    diff -r before "$dir"
}

@test "a refused resume leaves the run as it was" {
    trains
    rm "$dir/.lock"
    echo torn >"$dir/last.safetensors.2147483647.partial"
    local before
    before=$(contents "$dir")
    echo 5,5,cat >>train.csv
    refuses 3 "has changed" -- train --resume "$dir" --epochs 2
    equal "$(contents "$dir")" "$before"
}

@test "with its standard streams closed, cnet puts no message into a file" {
    "$CNET" train spec.yaml --log-dir closed <&- >&- 2>&- || equal $? 5
    "$CNET" predict closed --x test.csv -o closed.npy --cache cache --cache-size 1 2>&-
    succeeds predict closed --x test.csv -o open.npy
    cmp closed.npy open.npy
    expect_exit 1 grep -rla 'epoch 1/1' closed
}

@test "the data cache follows the user's link, has the umask's mode, and clears up after a kill" {
    mkdir disk
    ln -s disk/samples cache
    touch disk/{samples.2147483647,samples.$$,other.2147483647}.partial
    umask 027
    trains --set data.pipeline.cache=cache
    equal "$(stat -c %a disk/samples)" 640
    equal "$(echo disk/*)" "disk/other.2147483647.partial disk/samples disk/samples.$$.partial"
}

@test "a hang-up saves the run, unless it is ignored" {
    local endless=(train spec.yaml --epochs 100000000 --set logs.save_every=100000000)
    env --default-signal=HUP "$CNET" "${endless[@]}" --log-dir heard 2>err 3>&- &
    pid=$!
    eventually grep -q '^epoch' err
    kill -HUP "$pid"
    ends_with 129
    ls heard/*/last.safetensors
    equal "$(jq -r .status heard/*/run.json)" interrupted

    env --ignore-signal=HUP "$CNET" "${endless[@]}" --log-dir deaf 2>err2 3>&- &
    pid=$!
    eventually grep -q '^epoch' err2
    kill -HUP "$pid"
    kill -TERM "$pid"
    ends_with 143
}

@test "a run is resumed although its own spec is longer than a user's may be" {
    trains
    printf '#%01100000d\n' 0 >>"$dir/spec.yaml"
    succeeds train --resume "$dir" --epochs 2
}

@test "a long run's checkpoints leave the history to its file, and resume exactly after a kill" {
    "$CNET" train spec.yaml --epochs 100000000 --log-dir killed -q 3>&- &
    pid=$!
    eventually sh -c 'grep -q ^40, killed/*/history.csv'
    kill -KILL "$pid"
    ends_with 137
    local killed=(killed/*) epochs resumed
    expect_exit 1 grep -c '\\"history\\"' "${killed[0]}/last.safetensors"
    epochs=$(wc -l <"${killed[0]}/history.csv")
    cp -r "${killed[0]}" edited
    sed -i '3s/,0\./,1./' edited/history.csv
    refuses 3 "edited/history.csv: is not as the run wrote it" -- train --resume edited --epochs "$epochs"

    printf '99999,0.' >>"${killed[0]}/history.csv"
    succeeds train --resume "${killed[0]}" --epochs "$epochs" --json
    resumed=$(json '.history | del(.seconds)')
    trains --epochs "$epochs" --set logs.save_every=1000
    equal "$resumed" "$(json '.history | del(.seconds)')"
    equal "$(cut -d, -f1-4 "${killed[0]}/history.csv")" "$(cut -d, -f1-4 "$dir/history.csv")"
    equal "$(tensor_sum "${killed[0]}/last.safetensors")" "$(tensor_sum "$dir/last.safetensors")"
    grep -q '\\"history\\"' "${killed[0]}/last.safetensors"
}

@test "results that a kill kept out of a sweep's record come back from the trials" {
    succeeds sweep spec.yaml --json --set data.validation=test.csv --set 'sweep.seed=[1, 2, 3]'
    dir=$(json .sweep_dir)
    local standings='[.trials[] | [.trial, .status, .score, .epochs]]' before
    before=$(json "$standings")
    sed -i 's/"finished"/"running"/' "$dir/run.json"
    jq '.round = 0 | .trials[1:][] += {status: "waiting", rounds: 0, epochs: 0, score: null}' \
        "$dir/sweep.json" >record && mv record "$dir/sweep.json"
    succeeds sweep --resume "$dir" --json
    equal "$(json "$standings")" "$before"
}
