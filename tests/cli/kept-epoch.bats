#!/usr/bin/env bats
# Under restore_best_weights, the scores shown are those of the weights that a run ends with.

# shellcheck disable=SC2016  # The variables in filters are jq's.

load helpers

# No improvement is large enough, so the first epoch that is watched, the second, is kept.
setup() {
    enter_test_folder
    write_tiny_spec
    RESTORE=(--set data.validation_split=0.25 --set 'callbacks=[{type: EarlyStopping, patience: 3,
        min_delta: 100, start_from_epoch: 1, restore_best_weights: true}]')
}

# Sets RUN to a run that has stopped, and LOSS to what eval makes of it.
train_and_score() {
    succeeds train tiny.yaml "${RESTORE[@]}" --epochs 9 --json
    RUN=$(json .run_dir)
    LOSS=$("$CNET" eval "$RUN" --split validation --json | jq .loss)
}

# is_kept PATH: that part of the last JSON has the second epoch's scores.
is_kept() {
    json_holds --argjson loss "$LOSS" \
        "$1"' | .kept_epoch == 2 and (.scores.val_loss / $loss - 1 | fabs) < 1e-6'
}

@test "train, runs and the report give the kept epoch and its scores" {
    train_and_score
    stderr_has "keeping the weights of epoch 2"
    is_kept .
    json_holds '.history.val_loss | length == 5 and .[1] != .[4]'
    succeeds runs --json
    is_kept '.runs[0]'
    succeeds runs
    stdout_has kept_epoch "$(printf '%#.4g' "$LOSS")"
    output=$(<"$RUN/report.html")
    stdout_has "of epoch 2, whose" "<dd>$(printf '%#.4g' "$LOSS")</dd>" "kept: epoch 2"
}

@test "a resumed run knows its kept epoch" {
    succeeds train tiny.yaml "${RESTORE[@]}" --epochs 3 --json
    local kept
    kept=$(printf '%.6g' "$(json '.history.val_loss[1]')")
    succeeds train --resume "$(json .run_dir)" --epochs 4
    equal "$(awk '$1 ~ /^(epochs|kept_epoch|val_loss)$/ { print $2 }' <<<"$output" | xargs)" "4 2 $kept"
}

@test "a run whose record has no kept epoch gets it from its checkpoint" {
    train_and_score
    jq 'del(.kept_epoch) | .scores.val_loss = 99' "$RUN/run.json" >old.json
    mv old.json "$RUN/run.json"
    succeeds runs --json
    is_kept '.runs[0]'
    rm "$RUN/last.safetensors"
    succeeds runs --json
    json_holds '.runs[0].kept_epoch == null'
}

@test "a sweep names each trial's kept epoch" {
    succeeds sweep tiny.yaml "${RESTORE[@]}" --epochs 4 --set 'sweep.seed=[1, 2]' --json
    stderr_has "kept_epoch 2"
    json_holds '.trials | all(.epochs == 4 and .kept_epoch == 2)'
    LOSS=$(json .best.score)
    succeeds sweep --resume "$(json .sweep_dir)"
    stdout_has kept_epoch
    succeeds runs --json
    is_kept '.runs[0]'
}

@test "any other run keeps its last epoch, and its tables do not say so" {
    succeeds train tiny.yaml
    stdout_lacks kept_epoch
    succeeds runs
    stdout_lacks kept_epoch
    succeeds runs --json
    json_holds '.runs[0] | .kept_epoch == .epochs'
}
