#!/usr/bin/env bats
# cnet sweep on several ranks.
# shellcheck disable=SC2154  # bats's `run` sets stderr.

load helpers
load cluster

setup() {
    enter_test_folder
    write_tiny_spec
    echo 'sweep: {optimizer.learning_rate: [1e-5, 1e-4, 1e-3, 0.03], seed: [1, 2]}' >>tiny.yaml
}

teardown() {
    [[ -z ${pid-} ]] || kill "$pid" 2>/dev/null || true
}

standings() {
    json -c '[.trials[] | [.trial, .status, .epochs, .score]]'
}

@test "two ranks share the trials, and rank them as one process does" {
    succeeds sweep tiny.yaml --halving 2 --epochs 8 --json --log-dir alone
    local alone
    alone=$(standings)
    on_ranks 2 0 sweep tiny.yaml --halving 2 --epochs 8 --json
    stderr_has "on rank 0  epoch" "on rank 1  epoch"
    equal "$(grep -c '^trial-' <<<"$stderr")" $((8 + 4 + 2 + 1))
    equal "$(standings)" "$alone"
    equal "$(echo logs/fit/*)" "$(json .sweep_dir)"
    equal "$(tensor_sum logs/fit/*/last.safetensors)" "$(tensor_sum alone/*/last.safetensors)"
}

@test "the other ranks go home if there is nothing to train" {
    on_ranks 2 2 sweep tiny.yaml --metric val_acc
    equal "$(grep -c 'cnet: error' <<<"$stderr")" 1
    on_ranks 2 0 sweep tiny.yaml --dry-run --json
    json_holds -s 'length == 1 and (.[0].trials | length) == 8'
    [[ ! -e logs ]]
}

@test "a rank that cannot see the sweep's directory stops them all" {
    mkdir elsewhere
    on_unlike_ranks "cd elsewhere" 5 sweep "$PWD/tiny.yaml"
    stderr_has "rank 1" "file system that they share"
    on_ranks 2 0 sweep --resume logs/fit/* --json
    json_holds '[.trials[].status] | unique == ["finished"]'
}

@test "a signal to one rank stops the trials of both" {
    local tries rank status=0
    "${MPIRUN[@]}" -n 2 "$CNET_MPI" sweep tiny.yaml --epochs 100000000 --set logs.save_every=1000 \
        >out 2>err 3>&- &
    pid=$!
    for ((tries = 0; tries < 1200; tries++)); do
        (($(find . -name spec.yaml | wc -l) < 2)) || break
        sleep 0.05
    done
    for rank in $(ps -o pid= --ppid "$pid"); do
        ! grep -qzx OMPI_COMM_WORLD_RANK=1 "/proc/$rank/environ" || kill "$rank"
    done
    wait "$pid" || status=$?
    pid=
    equal "$status" 143
    equal "$(jq -r .status logs/fit/*/run.json logs/fit/*/*/run.json | xargs)" \
        "interrupted interrupted interrupted"
}

@test "two ranks share the folds of a cross-validation, and predict as one process does" {
    succeeds train tiny.yaml --folds 4 --threads 1 --json --log-dir alone
    on_ranks 2 0 train tiny.yaml --folds 4 --threads 1 --json
    stderr_has "on rank 0  epoch" "on rank 1  epoch"
    cmp alone/*/out_of_fold.csv "$(json .out_of_fold)"
}
