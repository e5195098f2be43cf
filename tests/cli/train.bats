#!/usr/bin/env bats
# cnet train: results, repeatability, awkward sizes, the terminal, threads and --clean-logs.
# shellcheck disable=SC2154  # bats's `run` sets output.
# shellcheck disable=SC2030,SC2031  # Each test has its own run_dir and weights, from `trains`.

load helpers

setup() {
    enter_test_folder
    write_tiny_spec
}

teardown() {
    [[ -z ${live-} ]] || stop_live TERM
}

# trains ARGUMENT...: sets `run_dir` and `weights`.
trains() {
    succeeds train --json "$@"
    run_dir=$(json .run_dir)
    weights=$run_dir/last.safetensors
}

# Starts a run that would not end, and waits for its first epoch.
start_live() {
    env --default-signal "$CNET" train tiny.yaml --set name=live --epochs 1000000 --threads 1 --json \
        >live.json 2>live.log 3>&- &
    live=$!
    for _ in {1..600}; do
        grep -qs '^epoch' live.log && return
        sleep 0.05
    done
    return 1
}

stop_live() {
    kill "-$1" "$live"
    live_status=0
    wait "$live" || live_status=$?
    live=
}

runs_left() {
    find logs/fit -mindepth 2 -maxdepth 2 -name run.json -exec jq -r .name {} + | sort | xargs
}

@test "it learns, and --json has a value of each series for each epoch" {
    trains tiny.yaml
    json_holds --slurp 'length == 1'
    json_holds '.status == "finished" and .history.val_accuracy[2] == 1 and .history.loss[2] < .history.loss[0]'
    json_holds '.history | [.loss, .accuracy, .val_loss, .lr, .penalty, .seconds] | all(length == 3)'
    [[ $run_dir =~ ^logs/fit/[0-9]{8}-[0-9]{6}-tiny$ ]]
    ls "$run_dir"/{run.json,spec.yaml,history.csv,{last,best}.safetensors,{train,validation}/events.*}
}

@test "the same seed gives the same bits, and another seed does not" {
    local first
    trains tiny.yaml --threads 2
    first=$(tensor_sum "$weights")
    trains tiny.yaml --threads 2
    equal "$(tensor_sum "$weights")" "$first"
    trains tiny.yaml --threads 2 --seed 2
    [[ $(tensor_sum "$weights") != "$first" ]]
}

@test "a run's spec.yaml replays it to the same bits, from anywhere" {
    trains tiny.yaml --seed 5 --epochs 2 --set 'model.layers.1={type: Flatten, name: "1e3"}' \
        --set optimizer.learning_rate=1/30 --set model.layers.2.kernel_regularizer=l2
    local first=$PWD/$run_dir
    mkdir elsewhere
    cd elsewhere
    trains "$first/spec.yaml"
    equal "$(tensor_sum "$weights")" "$(tensor_sum "$first/last.safetensors")"
    diff "$first/spec.yaml" "$run_dir/spec.yaml"
}

@test "a last batch of one row, or fewer rows than a batch, stay finite under batch norm" {
    local rows
    sed -i '/validation_split/d; s/- Flatten/&\n    - BatchNormalization/' tiny.yaml
    for rows in 33 5 1; do
        write_images x.idx "$rows"
        write_labels y.idx "$rows"
        trains tiny.yaml --set fit.batch_size=32
        json_holds '.history.loss | all(type == "number" and . > 0 and . < 20)'
    done
}

@test "the loss is a mean over rows, not over batches" {
    # With logits (0, x), a row of class 0 has the loss log(1 + e^x): here 1, 1 and 4.
    printf '%s\n' 0,0.54132485 0,0.54132485 0,3.98151455 >x.csv
    write_labels y.idx 3 1
    cat >mean.yaml <<'YAML'
data: {train: &rows {x: x.csv, y: y.idx}, validation: *rows, test: *rows}
model:
  input_shape: 2
  layers: [{type: Rescaling, scale: 1}]
loss: {type: SparseCategoricalCrossentropy, from_logits: true}
fit: {batch_size: 2, shuffle: false}
YAML
    trains mean.yaml
    json_holds '[.history.loss[0], .history.val_loss[0]] | all(. - 2 | fabs < 1e-5)'
    succeeds eval --json
    json_holds '.samples == 3 and (.loss - 2 | fabs < 1e-5)'
}

@test "too few steps for the moving statistics get a warning, even with --quiet" {
    sed -i 's/- Flatten/&\n    - BatchNormalization/' tiny.yaml
    trains tiny.yaml --quiet
    stderr_has warning "18 steps" batch_normalization "initial values"
    trains tiny.yaml --set model.layers.2.momentum=0.5
    stderr_lacks warning
}

@test "divergence ends the run at once, and the last good checkpoint stays" {
    refuses 4 "epoch 1" learning_rate -- train tiny.yaml --set optimizer.learning_rate=1e30 --epochs 1000
    equal "$(find logs -name '*.safetensors')" ""

    # One step an epoch, each of which multiplies the kernel by about -2000.
    refuses 4 diverged -- train tiny.yaml --json --epochs 1000 --set fit.batch_size=48 \
        --set 'optimizer={type: SGD, learning_rate: 1000}' --set model.layers.3.kernel_regularizer.l2=1
    json_holds '.history.loss | length > 1 and length < 20'
    run_dir=$(json .run_dir)
    equal "$(jq -r .status "$run_dir/run.json")" diverged
    for weights in "$run_dir"/{last,best}.safetensors; do
        equal "$(tensor "$weights" dense_1/kernel | grep -c '[0-9]')" 24
    done
    succeeds eval "$run_dir/best.safetensors" --max loss=1e30
}

@test "weights that decay never become denormal, on any thread" {
    # With no input, each step leaves 3/4 of the kernel. Unflushed, it would end near 1e-45.
    trains tiny.yaml --threads 2 --epochs 8 --set fit.batch_size=1 --set model.layers.0.scale=0 \
        --set 'optimizer={type: SGD, learning_rate: 0.125}' --set model.layers.2.units=4096 \
        --set model.layers.2.kernel_regularizer.l2=1
    equal "$(tensor "$weights" dense/kernel | awk '
        { size = $1 < 0 ? -$1 : $1; small += size < 1e-36; denormal += size > 0 && size < 1.17e-38 }
        END { print small, denormal }')" "65536 0"
}

@test "initializers have the mean, spread and bounds that Keras gives them" {
    local initializer expected
    # The kernel is 16 x 2048. A truncated normal is cut at 2 / 0.8796 of its final spread.
    while IFS='|' read -r initializer expected; do
        trains tiny.yaml --epochs 1 --set 'optimizer={type: SGD, learning_rate: 0}' \
            --set "model.layers.2={type: Dense, units: 2048, kernel_initializer: $initializer}"
        tensor "$weights" dense/kernel | awk "BEGIN { cut = 2 / 0.87962566; flat = sqrt(3); $expected }"'
            { $1 -= mean; sum += $1; squares += $1 * $1; if ($1 * $1 > far * far) far = $1 < 0 ? -$1 : $1 }
            END {
                s = sqrt(variance); spread = sqrt(squares / NR); print sum / NR, spread, far
                exit !(NR == 32768 && (sum / NR) ^ 2 <= 16 * variance / NR && (spread - s) ^ 2 <= (s / 64) ^ 2 &&
                    (reach ? far <= 1.0001 * reach * s && far >= 0.99 * reach * s : far >= 3.5 * s))
            }' || fail "$initializer"
    done <<'TABLE'
glorot_uniform|variance = 2 / 2064; reach = flat
glorot_normal|variance = 2 / 2064; reach = cut
he_uniform|variance = 2 / 16; reach = flat
he_normal|variance = 2 / 16; reach = cut
lecun_uniform|variance = 1 / 16; reach = flat
lecun_normal|variance = 1 / 16; reach = cut
variance_scaling|variance = 1 / 16; reach = cut
{type: VarianceScaling, scale: 2, mode: fan_out, distribution: untruncated_normal}|variance = 2 / 2048
{type: VarianceScaling, scale: 3, mode: fan_avg, distribution: uniform}|variance = 6 / 2064; reach = flat
random_normal|variance = 0.05 ^ 2
{type: RandomUniform, minval: 1, maxval: 3}|mean = 2; variance = 1 / 3; reach = flat
{type: TruncatedNormal, mean: 1, stddev: 0.5}|mean = 1; variance = (1 / cut) ^ 2; reach = cut
{type: Constant, value: 0.25}|mean = 0.25
ones|mean = 1
zeros|mean = 0
TABLE
}

@test "a pipe gets a plain line an epoch, and the results are on stdout" {
    succeeds train tiny.yaml
    equal "$(grep -c '^epoch [123]/3 .*val_loss' <<<"$stderr")" 3
    stderr_lacks $'\r' $'\033'
    stdout_has logs/fit/ val_accuracy
    stdout_lacks "epoch 1"
}

@test "a terminal gets a bar that fits it, in colour unless NO_COLOR is set" {
    on_terminal() {
        # shellcheck disable=SC2016  # The shell that script starts expands it.
        expect_exit 0 env -u NO_COLOR TERM=xterm "$@" \
            script -qec 'stty cols 70; "$CNET" train tiny.yaml $MORE' /dev/null </dev/null
    }
    on_terminal
    stdout_has $'\r\033[36mepoch 1/3 [' samples/s left
    on_terminal NO_COLOR=1
    stdout_has $'\repoch 1/3 ['
    stdout_lacks $'\033[36m' $'\033[0m'
    (($(tr '\r\033' '\n' <<<"$output" | grep samples/s | wc -L) < 70))
    on_terminal TERM=dumb
    stdout_lacks $'\033' samples/s
    on_terminal MORE=--quiet
    stdout_lacks "epoch 1/3"
}

@test "threads follow the affinity mask, CNET_THREADS and --threads" {
    local cpu wide=(tiny.yaml --json --epochs 1 --set model.layers.2.units=8192 --set fit.batch_size=48)
    threads_are() {
        expect_exit 0 "${@:2}"
        equal "$(jq .threads "$(json .run_dir)/run.json")" "$1"
    }
    unset CNET_THREADS
    cpu=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
    threads_are 1 taskset -c "$cpu" "$CNET" train "${wide[@]}"
    CNET_THREADS=3 threads_are 3 taskset -c "$cpu" "$CNET" train "${wide[@]}"
    CNET_THREADS=3 threads_are 2 "$CNET" train "${wide[@]}" --threads 2
}

@test "a step too small to share trains on fewer threads, with the bits of that number" {
    local alone
    unset CNET_ALL_THREADS
    expect_exit 0 "$CNET" train tiny.yaml --json --threads 1
    alone=$(tensor_sum "$(json .run_dir)/last.safetensors")
    expect_exit 0 "$CNET" train tiny.yaml --json --threads 4
    equal "$(jq -c '[.threads, .shards]' "$(json .run_dir)/run.json")" '[4,1]'
    equal "$(tensor_sum "$(json .run_dir)/last.safetensors")" "$alone"

    shards_are() {
        expect_exit 0 "$CNET" graph tiny.yaml --ops --json --threads 4 "${@:2}"
        equal "$(json .plan.shards)" "$1"
    }
    shards_are 1
    shards_are 4 --inference
    shards_are 4 --set fit.batch_size=4096
    shards_are 4 --set 'model.input_shape=[512, 4]' --set fit.batch_size=2 \
        --set 'model.layers=[{type: MultiHeadAttention, num_heads: 2, key_dim: 4},
            GlobalAveragePooling1D, {type: Dense, units: 3, activation: softmax}]'
    CNET_ALL_THREADS=1 shards_are 4
    CNET_ALL_THREADS=yes refuses 2 CNET_ALL_THREADS "0 or 1" -- train tiny.yaml
}

@test "a run that was cut for more threads than its step needs resumes to the same bits" {
    local whole dir
    expect_exit 0 "$CNET" train tiny.yaml --json --threads 3 --epochs 3
    whole=$(tensor_sum "$(json .run_dir)/last.safetensors")
    expect_exit 0 "$CNET" train tiny.yaml --json --threads 3 --epochs 1
    dir=$(json .run_dir)
    CNET_ALL_THREADS=0 expect_exit 0 "$CNET" train --resume "$dir" --epochs 3
    equal "$(jq .shards "$dir/run.json")" 3
    equal "$(tensor_sum "$dir/last.safetensors")" "$whole"
}

@test "SIGINT and SIGTERM end a run with 130 and 143" {
    local pair
    for pair in INT:130 TERM:143; do
        rm -f live.log
        start_live
        stop_live "${pair%:*}"
        equal "$live_status $(jq -r .status live.json)" "${pair#*:} interrupted"
    done
}

@test "eight runs started together get eight directories" {
    seq 8 | xargs -P 8 -I {} "$CNET" train tiny.yaml --quiet --threads 1
    equal "$(find logs/fit -name last.safetensors | wc -l)" 8
}

@test "a run's name stays text, and never leaves the log directory" {
    local name
    for name in ../../up /root .. '=1+1, "<b>"' "$(printf 'é%.0s' {1..200})"; do
        trains tiny.yaml --set "name='$name'"
        equal "$(realpath "$run_dir/..")" "$(realpath logs/fit)"
        equal "$(jq -r .name "$run_dir/run.json")" "$name"
    done
}

@test "--clean-logs removes earlier runs but the newest --keep, and says so" {
    for name in a b c; do trains tiny.yaml --set "name=$name"; done
    trains tiny.yaml --clean-logs --keep 1
    stderr_has removed -a -b
    equal "$(runs_left)" "c tiny"
    trains tiny.yaml --clean-logs --set name=d
    equal "$(runs_left)" d
}

@test "--clean-logs --dry-run neither removes nor trains" {
    trains tiny.yaml --set name=a
    succeeds train tiny.yaml --clean-logs --dry-run
    stdout_has "${run_dir##*/}"
    equal "$(runs_left)" a
}

@test "--clean-logs removes nothing when the spec or the data is refused" {
    trains tiny.yaml --set name=a
    refuses 2 -- train tiny.yaml --clean-logs --set fit.epoch=1
    refuses 2 -- train tiny.yaml --clean-logs --set 'callbacks={type: EarlyStopping, monitor: x}'
    refuses 3 -- train tiny.yaml --clean-logs --set data.train.y=test-y.idx
    refuses 3 -- train tiny.yaml --clean-logs --init-weights x.idx
    equal "$(runs_left)" a
}

@test "--clean-logs in . leaves notes, links and other tools' events" {
    trains tiny.yaml --log-dir outside
    ln -s "$run_dir" 20200101-000000-link
    mkdir -p 20200101-000000-other/train
    echo events >20200101-000000-other/train/events.out.tfevents.1
    echo '{"status": "finished"}' >20200101-000000-other/run.json
    echo notes >notes.txt
    find . | sort >../before
    trains tiny.yaml --log-dir . --set name=old
    trains tiny.yaml --log-dir . --clean-logs
    rm -r "$run_dir"
    find . | sort | diff ../before -
}

@test "--clean-logs spares a live run, and the runs that it reads" {
    start_live
    trains tiny.yaml --set name=old
    trains tiny.yaml --set name=source
    trains tiny.yaml --clean-logs --init-weights "$weights"
    equal "$(runs_left)" "live source tiny"
    stop_live TERM
    trains "$run_dir/spec.yaml" --clean-logs --set name=replay
    equal "$(runs_left)" "replay source tiny" # that spec names its initial weights
}
