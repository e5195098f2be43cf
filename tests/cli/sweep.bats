#!/usr/bin/env bats
# cnet sweep. tests/readers/test_sweep.py has TensorBoard's view of one.
# shellcheck disable=SC2154,SC2016  # bats's `run` sets stderr; jq has variables too.
# shellcheck disable=SC2030,SC2031  # Each test sets its own $dir.

load helpers

setup() {
    enter_test_folder
    write_tiny_spec base.yaml
    export CNET_THREADS=2
}

teardown() {
    [[ -z ${pid-} ]] || kill -KILL "$pid" 2>/dev/null || true
}

# section ENTRIES: writes tiny.yaml with that sweep section.
section() {
    { cat base.yaml && echo "sweep: {$1}"; } >tiny.yaml
}

# sweeps ARGUMENT...: sets $dir to the new sweep.
sweeps() {
    succeeds sweep tiny.yaml --json "$@"
    dir=$(json .sweep_dir)
}

# starts FILE ARGUMENT...: sweeps in the background until FILE is in $dir. Sets $pid.
starts() {
    local tries
    "$CNET" sweep tiny.yaml --json --log-dir live --set logs.save_every=100 "${@:2}" >out 2>err 3>&- &
    pid=$!
    for ((tries = 0; tries < 6000; tries++)); do
        dir=$(echo live/*)
        [[ ! -e $dir/$1 ]] || return 0
        sleep 0.01
    done
    fail "$1 never appeared: $(cat err)"
}

# ends_with STATUS: of the sweep in the background.
ends_with() {
    local status=0
    wait "$pid" || status=$?
    pid=
    equal "$status" "$1"
}

# same_as_train TRIAL ARGUMENT...: the trial has the weights of one plain run.
same_as_train() {
    local run
    run=$("$CNET" train base.yaml --threads 1 --json -q --log-dir plain "${@:2}" | jq -r .run_dir)
    equal "$(tensor_sum "$dir/$1/last.safetensors")" "$(tensor_sum "$run/last.safetensors")"
}

standings() {
    json -c '[.trials[] | [.trial, .status, .epochs, .score, .values]]'
}

@test "a grid tries every combination, each as cnet train would" {
    section 'optimizer.learning_rate: [1e-4, 0.05], optimizer: [Adam, {type: SGD, momentum: 0.5}], seed: 7'
    sweeps
    json_holds '.status == "finished" and .metric == "val_loss" and .mode == "min" and .threads == 1'
    json_holds '[.trials[].values] | unique | length == 4'
    json_holds '[.trials[].score] | . == sort and (unique | length) == 4'
    json_holds '[.trials[].rank] == [1, 2, 3, 4] and .best == .trials[0]'
    same_as_train trial-1 --seed 7 --set optimizer.learning_rate=1e-4
    same_as_train trial-4 --seed 7 --set 'optimizer={type: SGD, momentum: 0.5, learning_rate: 0.05}'
}

@test "the table is ranked, and best.yaml trains the winner again" {
    section 'optimizer.learning_rate: [1e-6, 0.05]'
    succeeds sweep tiny.yaml --metric val_accuracy
    dir=$(echo logs/fit/*)
    [[ ${lines[0]} =~ ^rank\ +trial\ .*val_accuracy\ +optimizer.learning_rate$ ]]
    [[ ${lines[1]} =~ ^\ +1\ +trial-2\ +finished\ +3\ .*0.05$ ]]
    stdout_has "best_spec  $dir/best.yaml"
    succeeds train "$dir/best.yaml" --threads 1 --json
    stderr_lacks sweep
    equal "$(tensor_sum "$(json .run_dir)/last.safetensors")" "$(tensor_sum "$dir/last.safetensors")"
    sweeps --metric val_accuracy --mode min
    json_holds '.best.trial == 1'
}

@test "draws follow the seed, stay in range, and grow by adding trials" {
    section 'optimizer.learning_rate: {log_uniform: [1e-6, 1]}, fit.batch_size: {int_uniform: [4, 6]},
        optimizer.beta_1: {uniform: [0.5, 0.6]}'
    succeeds sweep tiny.yaml --trials 60 --dry-run --json
    json_holds '[.trials[].values."optimizer.learning_rate"] | sort |
        .[0] >= 1e-6 and .[-1] <= 1 and .[15] < 1e-3 and .[45] > 1e-3'
    json_holds '[.trials[].values."fit.batch_size"] | unique == [4, 5, 6]'
    json_holds '[.trials[].values."optimizer.beta_1"] | min >= 0.5 and max <= 0.6 and max - min > 0.05'
    local first
    first=$(json -c '[.trials[:3][].values]')
    succeeds sweep tiny.yaml --trials 3 --dry-run --json
    json_holds --argjson first "$first" '[.trials[].values] == $first'
    succeeds sweep tiny.yaml --trials 3 --seed 2 --dry-run --json
    json_holds --argjson first "$first" '[.trials[].values] != $first'
    [[ ! -e logs ]]
}

@test "no combination is drawn twice" {
    section 'seed: [1, 2, 3], fit.batch_size: [4, 8]'
    succeeds sweep tiny.yaml --trials 5 --dry-run --json
    json_holds '[.trials[].values] | unique | length == 5'
    succeeds sweep tiny.yaml --trials 9 --dry-run --json
    json_holds '.trials | length == 6'
    stderr_has "only 6 combinations"
}

@test "the command line wins over the section, and can change it" {
    section 'optimizer: [Adam, SGD], fit.epochs: [5, 6], seed: [1, 2]'
    sweeps --epochs 1 --set optimizer.learning_rate=0.25 --set sweep.seed=null --set 'sweep.fit.batch_size=[6, 7]'
    json_holds '(.trials | length) == 4 and all(.trials[]; .epochs == 1)'
    same_as_train trial-4 --epochs 1 --set 'optimizer={type: SGD, learning_rate: 0.25}' --set fit.batch_size=7
}

@test "a mistake in any trial is refused before anything is trained or removed" {
    succeeds train base.yaml
    local before
    before=$(find logs)
    rejects() {
        section "$1"
        refuses "${@:2}" -- sweep tiny.yaml --clean-logs
    }
    rejects 'model.layers.2.units: [4, 8, 3.5]' 2 tiny.yaml:16:38 "in trial 3"
    rejects 'optimizer: [Adam, SGD], optimizer.beta_1: [0.8]' 2 beta_1 "in trial 2"
    rejects 'optimizer.learning_rat: [1, 2]' 2 "did you mean 'learning_rate'"
    rejects 'model.layers.3.units: [3, 2]' 3 y.idx "in trial 2"
    rejects 'data.train.x: [x.idx, absent.idx]' 3 absent.idx "in trial 2"
    rejects 'data.validation_split: [0.2, 0]' 2 "never on the test split"
    rejects 'seed: []' 2 "no values"
    rejects 'seed: {int_uniform: [1, 5]}' 2 "--trials N"
    rejects 'seed: {int_uniform: [5, 1]}' 2 "must be below"
    rejects 'optimizer.learning_rate: {loguniform: [1, 2]}' 2 "did you mean 'log_uniform'"
    rejects 'optimizer.learning_rate: {log_uniform: [0, 1]}' 2 "above 0"
    rejects 'logs.dir: [a, b]' 2 "cannot differ"
    rejects "seed: [$(seq -s, 40)], fit.epochs: [$(seq -s, 40)]" 2 "1,600 trials"
    section 'fit.epochs: [2, 4]'
    refuses 2 "cannot be swept" -- sweep tiny.yaml --halving 2
    refuses 2 val_accuracy -- sweep tiny.yaml --metric accuracy
    refuses 2 "no sweep section" -- sweep base.yaml
    equal "$(find logs)" "$before"
}

@test "jobs share the threads and never exceed them" {
    section 'seed: [1, 2, 3, 4]'
    sweeps --epochs 1 --jobs 3
    stderr_has "would crowd" "2 at a time on 1 thread each"
    sweeps --epochs 1 --jobs 2 --threads 5
    stderr_has "2 at a time on 2 threads each"
    equal "$(jq .threads "$dir"/trial-*/run.json | xargs)" "2 2 2 2"
}

@test "the data is read once, through every round" {
    printf 'a,b,kind\n' | tee train.csv >held.csv
    seq 40 | awk '{ print $1 % 2 "," $1 / 40 "," ($1 % 2 ? "odd" : "even") }' | tee -a train.csv >>held.csv
    cat >tiny.yaml <<'YAML'
data:
  train: {x: {path: train.csv, columns: [a, b]}, y: {path: train.csv, columns: kind}}
  validation: {x: {path: held.csv, columns: [a, b]}, y: {path: held.csv, columns: kind}}
model: {input_shape: [2], layers: [{type: Dense, units: 2, activation: softmax}]}
loss: sparse_categorical_crossentropy
fit: {epochs: 200}
sweep: {seed: [1, 2, 3, 4], fit.batch_size: [4, 8]}
YAML
    starts sweep.json --halving 2 --threads 1
    rm train.csv held.csv
    equal "$(jq -r .status "$dir/run.json")" running
    ends_with 0
}

@test "trials that stream one file at once do not disturb each other" {
    local stream=(--set data.pipeline.stream=true --set data.pipeline.shuffle_buffer=16)
    gzip x.idx && mv x.idx.gz x.idx
    section 'seed: [1, 2, 3]'
    sweeps "${stream[@]}"
    same_as_train trial-2 --seed 2 "${stream[@]}"
    same_as_train trial-3 --seed 3 "${stream[@]}"
}

@test "halving takes the best further, to the bits of an unbroken run, with any number of jobs" {
    section 'optimizer.learning_rate: [1e-5, 0.03, 1e-4, 1e-3]'
    sweeps --halving 2 --epochs 8
    stderr_has "all 4 to epoch 2, the best 2 to epoch 4, the best 1 to epoch 8"
    json_holds '[.trials[] | [.trial, .epochs, .status]] ==
        [[2, 8, "finished"], [4, 4, "pruned"], [3, 2, "pruned"], [1, 2, "pruned"]]'
    same_as_train trial-2 --epochs 8 --set optimizer.learning_rate=0.03
    local together
    together=$(standings)
    sweeps --halving 2 --epochs 8 --threads 1
    equal "$(standings)" "$together"
    sweeps --halving 2 --epochs 8 --min-epochs 3
    json_holds '[.trials[].epochs] == [8, 8, 4, 4]'
    sweeps --halving 5
    stderr_has "stops no trial early"
}

@test "a score is that of the weights that the trial ends with" {
    section 'seed: [1, 2]'
    sweeps --set 'callbacks={type: EarlyStopping, min_delta: 99, patience: 2, restore_best_weights: on}'
    local score
    score=$(json .best.score)
    succeeds eval "$dir" --split validation --json
    json_holds --argjson score "$score" '.loss - $score | fabs < 1e-6'
    jq -e --argjson score "$score" '.scores.val_loss == $score and .kept_epoch < .epochs' "$dir/run.json"
}

@test "a trial that diverges is recorded, and the rest go on" {
    section 'optimizer: SGD, optimizer.learning_rate: [1e30, 0.1], model.layers.2.activation: linear'
    sweeps --threads 1
    json_holds '.best.trial == 2 and (.trials[1] | .status == "diverged" and .rank == null and
        .score == null and (.error | contains("not finite")))'
    equal "$(jq -r .status "$dir/trial-1/run.json")" diverged
    refuses 4 "every trial diverged" -- sweep tiny.yaml --set optimizer.learning_rate=1e30 --json
    json_holds '.status == "diverged" and .best == null and .best_spec == null'
}

# stops_and_resumes SIGNAL STATUS
stops_and_resumes() {
    section 'fit.epochs: [2, 600, 3]'
    starts trial-2/last.safetensors --threads 1
    kill -STOP "$pid"
    refuses 3 "still running" -- sweep --resume "$dir"
    succeeds clean "$dir"
    stdout_has "trial-1 (its sweep is still running)"
    kill "-$1" "$pid"
    kill -CONT "$pid" 2>/dev/null || true
    ends_with "$2"
    refuses 3 "cnet sweep --resume" -- eval live
    refuses 3 "cnet sweep --resume" -- graph "$dir"
    local before
    before=$(find "$dir/trial-1" -printf '%p %T@\n')
    succeeds sweep --resume "$dir" --json
    stderr_lacks "trial-1  epoch"
    json_holds '[.trials[].status] == ["finished", "finished", "finished"]'
    equal "$(find "$dir/trial-1" -printf '%p %T@\n')" "$before"
    same_as_train trial-2 --epochs 600 --set logs.save_every=600
}

@test "an interrupted sweep resumes without repeating what finished" {
    stops_and_resumes TERM 143
    jq -e '.status == "interrupted" and .best == null' out
    grep -qF "continue with: cnet sweep --resume $dir" err
}

@test "so does a killed one" {
    stops_and_resumes KILL 137
}

@test "a trial whose process dies fails alone, and a resume tries it again" {
    section 'fit.epochs: [600, 2]'
    starts trial-1/spec.yaml --threads 1
    kill -KILL "$(ps -o pid= --ppid "$pid" | xargs)"
    ends_with 5
    jq -e '[.trials[] | [.trial, .status]] == [[2, "finished"], [1, "failed"]]' out
    grep -q "signal 9" err

    mkdir moved && cp ./*.idx moved
    printf '\1' | dd of=x.idx bs=1 seek=20 conv=notrunc status=none
    refuses 3 "data has changed" -- sweep --resume "$dir"
    succeeds sweep --resume "$dir" --data-dir moved --json
    json_holds '.best.epochs == 600'
}

@test "--resume leaves a finished sweep alone, and refuses what it cannot continue" {
    section 'seed: [1, 2]'
    sweeps
    local before record
    before=$(standings) record=$(cat "$dir/sweep.json")
    succeeds sweep --resume "$dir" --json
    stderr_has "already finished"
    equal "$(standings)" "$before"
    refuses 2 "keeps its trials" -- sweep --resume "$dir" --trials 5
    refuses 2 --resume -- sweep "$dir"
    refuses 3 "cnet train --resume" -- sweep --resume "$dir/trial-1"
    jq '.format_version = 2' <<<"$record" >"$dir/sweep.json"
    refuses 3 "format version 2" -- sweep --resume "$dir"
    jq '.trials[0].values.seed = 5' <<<"$record" >"$dir/sweep.json"
    refuses 3 damaged -- sweep --resume "$dir"
    echo "${record:0:200}" >"$dir/sweep.json"
    refuses 3 damaged -- sweep --resume "$dir"
}

@test "to the other commands a sweep is one run, which holds its trials" {
    section 'optimizer.learning_rate: [0.05, 1e-6]'
    succeeds train tiny.yaml
    stderr_has "ignoring the sweep section"
    sweeps
    succeeds runs
    stdout_has "${dir##*/} (sweep of 2)"
    succeeds runs "$dir" --json
    json_holds '[.runs[].settings | keys] == [["optimizer.learning_rate"], ["optimizer.learning_rate"]]'
    refuses 2 "cnet sweep --resume" -- train --resume "$dir" --epochs 9
    local best
    best=$("$CNET" eval "$dir/trial-1")
    succeeds clean "$dir"
    [[ ! -e $dir/trial-1 ]]
    equal "$("$CNET" eval tiny.yaml)" "$best"
    sweeps --clean-logs
    equal "$(echo logs/fit/*)" "$dir"
    succeeds clean
    equal "$(ls logs/fit)" ""
}

@test "sweeping the loss or a penalty warns that val_loss does not compare" {
    section 'model.layers.2.kernel_regularizer.l2: [0, 0.1]'
    succeeds sweep tiny.yaml --dry-run
    stderr_has "--metric val_accuracy"
    succeeds sweep tiny.yaml --dry-run --metric val_accuracy
    stderr_lacks warning
}

@test "the example is a sweep that cnet accepts" {
    write_fake_mnist mnist >/dev/null
    succeeds sweep "$REPO/specs/mnist-sweep.yaml" --data-dir mnist --trials 27 --halving 3 --dry-run
}
