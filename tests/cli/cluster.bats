#!/usr/bin/env bats
# cnet under mpirun: against one process, and when something goes wrong on one rank.

# shellcheck disable=SC2154  # bats's `run` sets stderr.

load helpers
load cluster

setup() {
    enter_test_folder
    write_tiny_spec
    launcher=
}

teardown() {
    [[ -z $launcher ]] || { kill "$launcher" && wait "$launcher"; } || true
}

# Random layers, renormalisation, clipping, and 58 training rows: the last batch of 8 has only 2.
write_noisy_spec() {
    cat >noisy.yaml <<'YAML'
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.02}
model:
  input_shape: [4, 4, 1]
  layers:
    - {type: Rescaling, scale: 1/255}
    - RandomFlip
    - {type: RandomContrast, factor: 0.2}
    - {type: Conv2D, filters: 4, kernel_size: 2, use_bias: false}
    - {type: BatchNormalization, renorm: true, momentum: 0.5}
    - Flatten
    - {type: Dropout, rate: 0.3}
    - {type: Dense, units: 32, activation: tanh, kernel_regularizer: {l2: 0.01}}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
optimizer: {type: SGD, learning_rate: 0.05, momentum: 0.5, global_clipnorm: 1}
fit: {epochs: 3, batch_size: 8}
YAML
}

# losses_match JSON: the last command's are those of this result, but for rounding.
losses_match() {
    # shellcheck disable=SC2016  # These are jq's variables.
    json_holds --slurpfile other <(echo "$1") '[., $other[0] | .history | .loss + .val_loss] | transpose |
        length > 0 and all((.[0] - .[1] | fabs) < 1e-4 * .[1])'
}

# start N ARGUMENT...: trains in the background until stopped, and sets $dir once it has saved.
start() {
    local try
    "${MPIRUN[@]}" -n "$1" "$CNET_MPI" train "${@:2}" --epochs 1000000 --quiet --log-dir started \
        >stdout.txt 2>stderr.txt 3>&- &
    launcher=$!
    for ((try = 0; try < 3000; try++)); do
        dir=$(echo started/*)
        [[ ! -f $dir/last.safetensors ]] || return 0
        sleep 0.02
    done
    fail "no checkpoint appeared: $(cat stderr.txt)"
}

# signal_rank SIGNAL RANK
signal_rank() {
    local children child
    read -ra children < <(cat "/proc/$launcher/task/$launcher/children" && echo)
    for child in "${children[@]}"; do
        if grep -qzx "OMPI_COMM_WORLD_RANK=$2" "/proc/$child/environ"; then
            kill "-$1" "$child"
            return
        fi
    done
    fail "there is no rank $2"
}

# ends_with STATUS: waits for what `start` began. Sets $epochs to a few more than it got through.
ends_with() {
    status=0
    wait "$launcher" || status=$?
    launcher='' output=$(<stdout.txt) stderr=$(<stderr.txt)
    ((status == $1)) || fail "exit status $status, expected $1"
    epochs=$(($(wc -l <"$dir/history.csv") + 2))
}

# beside STATUS ARGUMENT...: trains tiny.yaml on two ranks, of which the second has more arguments.
beside() {
    on_unlike_ranks "set -- train tiny.yaml ${*:2}" "$1" train tiny.yaml
}

@test "ranks draw one process's random numbers, though one may have no rows" {
    write_noisy_spec
    succeeds train noisy.yaml --json --log-dir alone
    local alone=$output
    CNET_THREADS=2 on_ranks 3 0 train noisy.yaml --json
    losses_match "$alone"
    succeeds train noisy.yaml --json --log-dir alone --seed 2
    run ! losses_match "$alone"
}

@test "every rank fits the features of a table as one process does" {
    seq 30 | awk 'BEGIN { print "a,kind,y" } { print ($1 % 7 ? $1 : "") ",k" $1 % 4 "," $1 % 2 }' >train.csv
    cat >table.yaml <<'YAML'
data:
  train:
    x: {path: train.csv, features: {a: {type: Number, bins: 3}, kind: Category}}
    y: {path: train.csv, columns: y}
  validation_split: 0.3
model: {layers: [{type: Dense, units: 1}]}
loss: mse
fit: {epochs: 2, batch_size: 5}
YAML
    succeeds train table.yaml --json
    local alone=$output
    on_ranks 2 0 train table.yaml --json
    losses_match "$alone"
}

@test "a batch norm that is fused into a Dense layer trains on ranks as it does unfused and alone" {
    local layers='[Flatten, {type: BatchNormalization, momentum: 0.5}, {type: Dense, units: 40, activation: tanh},
        {type: Dense, units: 50, activation: tanh}, {type: Dense, units: 3, activation: softmax}]'
    # Of the 48 training rows, the last batch has two, and so one rank has none.
    local changes=(--set "model.layers=$layers" --set fit.batch_size=23
        --set 'optimizer={type: SGD, learning_rate: 0.05, clipnorm: 1}')
    CNET_FUSE=0 succeeds train tiny.yaml --json "${changes[@]}"
    local alone=$output
    CNET_THREADS=2 on_ranks 3 0 train tiny.yaml --json "${changes[@]}"
    losses_match "$alone"
}

@test "ranks share streamed data in one process's order" {
    local stream=(--set 'data.pipeline={stream: true, shuffle_buffer: 10}' --set fit.batch_size=23)
    succeeds train tiny.yaml --json "${stream[@]}"
    local alone=$output
    on_ranks 3 0 train tiny.yaml --json "${stream[@]}"
    losses_match "$alone"
}

@test "there is one run, one result and one line an epoch, and logging changes nothing" {
    write_noisy_spec
    on_ranks 3 0 train noisy.yaml --json
    local plain
    plain=$(tensor_sum "$(json .run_dir)/last.safetensors")
    on_ranks 3 0 train noisy.yaml --json --profile --clean-logs --set \
        'logs.collections.c={every: batch, log: [loss, gradients, activations, inputs, weights]}'
    equal "$(json -s length)" 1
    stderr_has "3 ranks of 1 thread share each batch, and exchange 9 sums"
    equal "$(grep -c '^epoch 1/3' <<<"$stderr")" 1
    equal "$(echo logs/fit/*)" "$(json .run_dir)"
    equal "$(find logs/fit/*/c -type f | wc -l)" 1
    equal "$(jq .ranks logs/fit/*/run.json)" 3
    equal "$(tensor_sum logs/fit/*/last.safetensors)" "$plain"
}

@test "a killed rank stops the others, and the run resumes on any number" {
    local resumed smooth=(--set model.layers.2.activation=tanh --set 'optimizer={type: SGD, momentum: 0.5}')
    start 2 tiny.yaml "${smooth[@]}"
    signal_rank KILL 1
    ends_with 137
    stderr_has "rank 1" "may have died" "cnet train --resume $dir"
    on_ranks 3 0 train --resume "$dir" --epochs "$epochs" --json
    stderr_has "'ranks' is not what"
    succeeds train --resume "$dir" --epochs $((epochs + 1)) --json
    resumed=$output
    succeeds train tiny.yaml "${smooth[@]}" --epochs $((epochs + 1)) --json
    losses_match "$resumed"
}

@test "a signal to one rank has all save and stop, and resuming is exact" {
    write_noisy_spec
    start 2 noisy.yaml
    signal_rank TERM 1
    ends_with 143
    stderr_has "interrupted after step"
    equal "$(jq -r .status "$dir/run.json")" interrupted
    on_ranks 2 0 train --resume "$dir" --epochs "$epochs" --quiet
    on_ranks 2 0 train noisy.yaml --epochs "$epochs" --json --quiet
    equal "$(tensor_sum "$dir/last.safetensors")" "$(tensor_sum "$(json .run_dir)/last.safetensors")"
}

@test "mpirun passes SIGUSR1 on, and waits while the ranks save" {
    start 2 tiny.yaml
    kill -USR1 "$launcher"
    ends_with 143
    stderr_has "interrupted after step"
    equal "$(jq -r .status "$dir/run.json")" interrupted
}

# Each batch is an image of class a, which rank 1 decodes, and one of class b, which rank 0 does.
write_image_spec() {
    mkdir -p train/{a,b}
    cp "$REPO/tests/data/images/grey.png" train/a/1.png
    cp "$REPO/tests/data/images/grey.png" train/b/2.png
    cp -r train validation
    cat >images.yaml <<'YAML'
data:
  train: {x: {path: train, resize: [4, 4]}}
  validation: {x: {path: validation, resize: [4, 4]}}
  pipeline: {stream: true}
model:
  input_shape: [4, 4, 1]
  layers: [{type: Rescaling, scale: 1/255}, Flatten, {type: Dense, units: 2, activation: softmax}]
loss: sparse_categorical_crossentropy
optimizer: SGD
fit: {batch_size: 2, shuffle: false}
YAML
}

@test "an image that goes bad is met by one rank, stops all, and leaves the checkpoint whole" {
    write_image_spec
    start 2 images.yaml
    truncate -s 50 train/a/1.png
    ends_with 3
    stderr_has "error: rank 1: " train/a/1.png
    equal "$(jq -r .status "$dir/run.json")" failed
    cp train/b/2.png train/a/1.png
    on_ranks 2 0 train --resume "$dir" --epochs "$epochs" --quiet
}

@test "bad validation data on one rank stops all" {
    write_image_spec
    truncate -s 50 validation/a/1.png
    on_ranks 2 3 train images.yaml --json
    json_holds '.status == "failed" and (.error | test("^rank 1: .*validation/a/1.png"))'
}

@test "a rank without the data is named, and nothing is written" {
    mkdir empty
    beside 3 --data-dir empty
    stderr_has "error: rank 1: " x.idx
    [[ ! -e logs ]]
}

@test "each rank may have its own copy of the data, but not other data" {
    write_tiny_spec copy/tiny.yaml
    beside 0 --data-dir copy
    printf '\1' | dd of=copy/x.idx bs=1 seek=20 conv=notrunc status=none
    beside 3 --data-dir copy
    stderr_has "rank 1 has another copy of the data"
}

@test "ranks that would compute differently are refused" {
    beside 2 --seed 2
    stderr_has "rank 1 has another spec"
    beside 2 --threads 2
    stderr_has "rank 1 has another number of threads"
}

@test "all stop if rank 0 cannot write, or if training diverges" {
    on_ranks 2 5 train tiny.yaml --set \
        "callbacks={type: ModelCheckpoint, save_freq: 2, filepath: $(printf 'a%0300d' 0).safetensors}"
    stderr_has 'too long'
    on_ranks 2 4 train tiny.yaml --set 'optimizer={type: SGD, learning_rate: 1e38}'
    equal "$(grep -c 'training diverged' <<<"$stderr")" 1
}

@test "another command runs once, and its gate still counts" {
    succeeds train tiny.yaml
    on_ranks 2 1 eval --min accuracy=2 --json
    equal "$(json -s length)" 1
    stderr_has "runs on rank 0 alone"
    on_unlike_ranks "set -- eval --split train" 2 eval
    stderr_has "rank 1 has other arguments"
}

@test "a build without MPI refuses several ranks" {
    CNET_MPI=$CNET on_ranks 2 2 train tiny.yaml
    stderr_has "launched on 2 ranks" "make MPI=1"
    SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=3 refuses 2 "launched on 4 ranks" -- train tiny.yaml
    [[ ! -e logs ]]
    SLURM_NTASKS=4 succeeds train tiny.yaml
}

@test "commands that need no ranks work in the shell of srun --pty, in either build" {
    succeeds train tiny.yaml
    export SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 SLURM_TASK_PID=$$ SLURM_PTY_PORT=1
    local CNET=$CNET command
    refuses 2 "unset SLURM_STEP_NUM_TASKS" -- train tiny.yaml
    # Ranks that each wrote the same predictions would repeat every row.
    SLURM_PROCID=1 refuses 2 "launched on 4 ranks" -- predict --x x.idx
    for CNET in "$CNET" "$CNET_MPI"; do
        for command in --version "help Dense" schema "check tiny.yaml" runs "eval --min accuracy=0.5"; do
            # shellcheck disable=SC2086  # A command has several words.
            succeeds $command
        done
        SLURM_PROCID=3 succeeds help
        refuses 2 "did you mean 'train'" -- trian
    done
    on_ranks 2 0 eval --json
    equal "$(json -s length)" 1
}

@test "the MPI build by itself computes what the plain one does" {
    expect_exit 0 "$CNET_MPI" train tiny.yaml --log-dir one
    succeeds train tiny.yaml --log-dir two
    equal "$(tensor_sum one/*/last.safetensors)" "$(tensor_sum two/*/last.safetensors)"
}

@test "ranks share a text's windows, and the dropout of recurrence and attention, as one process does" {
    seq 40 >numbers.txt
    cat >text.yaml <<'YAML'
data:
  train: {x: {path: numbers.txt, features: {text: {type: TextVectorization, split: character}}, window: 5}}
  validation_split: 0.2
model:
  layers:
    - {type: Embedding, output_dim: 4, embeddings_initializer: he_normal}
    - {type: LSTM, units: 5, return_sequences: true, dropout: 0.3, recurrent_dropout: 0.3}
    - {type: GRU, units: 5, return_sequences: true, dropout: 0.3, recurrent_dropout: 0.3}
    - {type: MultiHeadAttention, num_heads: 2, key_dim: 3, dropout: 0.3, use_causal_mask: true}
    - {type: Dense, units: 13, activation: softmax}
loss: sparse_categorical_crossentropy
optimizer: {type: SGD, learning_rate: 0.5}
fit: {epochs: 2, batch_size: 7}
YAML
    succeeds train text.yaml --json
    local alone=$output
    on_ranks 2 0 train text.yaml --json
    losses_match "$alone"
}
