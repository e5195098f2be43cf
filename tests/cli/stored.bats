#!/usr/bin/env bats
# Runs and sweeps that earlier versions of cnet stored (tests/data/stored), and runs of later ones.

load helpers

setup() {
    enter_test_folder
    cp -r "$REPO/tests/data/stored/." .
}

# metadatum FILE KEY
metadatum() {
    head -c $((8 + $(od -An -tu8 -N8 "$1"))) "$1" | tail -c +9 | jq -r ".__metadata__.$2"
}

versions() {
    echo "$(jq .format_version "$1/run.json") $(metadatum "$1/last.safetensors" format_version)"
}

@test "there is a stored run of the formats that cnet writes now" {
    local run
    succeeds train spec.yaml --json
    for run in version-*; do versions "$run"; done | grep -Fx "$(versions "$(json .run_dir)")"
}

@test "a stored run scores what it scored when it was trained" {
    local run model
    for run in version-*; do
        for model in "$run" "$run/best.safetensors"; do
            succeeds eval "$model" --data-dir . --split validation --json
            # shellcheck disable=SC2016  # $state is jq's.
            json_holds --argjson state "$(metadatum "$run/last.safetensors" state)" \
                '.samples == 6 and (.loss / ($state.history.val_loss | min) - 1 | fabs) < 1e-4'
        done
        succeeds predict "$run" --x test.csv
        stdout_has ant bee cat
    done
}

@test "a stored run is resumed where it stopped" {
    local run before
    for run in version-*; do
        before=$(metadatum "$run/last.safetensors" state)
        succeeds train --resume "$run" --data-dir . --epochs 6 --json
        # Without the additions, jq 1.7 compares the digits that were written and not the doubles.
        # shellcheck disable=SC2016  # $before is jq's.
        json_holds --argjson before "$before" '.status == "finished" and (.history.loss | map(. + 0) |
            length == 6 and .[:3] == ($before.history.loss | map(. + 0)) and (.[3:] | max) < .[1])'
        equal "$(metadatum "$run/last.safetensors" state | jq .iteration)" 24
        succeeds eval "$run" --data-dir . --min accuracy=0.8
    done
}

@test "a run of a newer format is refused by its version, and left as it is" {
    cp -r version-1 newer
    jq '.format_version = 99' version-1/run.json >newer/run.json
    cp -r newer untouched
    refuses 3 "newer: has format version 99" "newer cnet" -- eval newer --data-dir .
    refuses 3 "newer: has format version 99" -- train --resume newer --data-dir . --epochs 6
    refuses 3 "newer: has format version 99" -- graph newer
    diff -r newer untouched
}

@test "a checkpoint of a newer format is refused by its version" {
    local file=newer/last.safetensors
    cp -r version-1 newer
    LC_ALL=C sed -i 's/"format_version": "1"/"format_version": "9"/; s/cnet_checksum/next_checksum/' "$file"
    local texts=("$file: has checkpoint format version 9" "upgrade cnet")
    refuses 3 "${texts[@]}" -- eval "$file" --data-dir .
    refuses 3 "${texts[@]}" -- train --resume newer --data-dir . --epochs 6
    refuses 3 "${texts[@]}" -- train spec.yaml --init-weights "$file"
}

@test "a stored cross-validation predicts what it did when it was trained" {
    succeeds predict folds-1 --split validation --data-dir . --loss
    equal "$(cut -d, -f 1-4 <<<"$output")" "$(cut -d, -f 1-4 folds-1/out_of_fold.csv)"
    succeeds train --resume folds-1 --json
    json_holds '.status == "finished" and (.folds | length) == 2 and .scores.loss.std > 0'
}

@test "a stored sweep is listed, resumed where it stopped, and ranked" {
    local before
    before=$(cat sweep-1/trial-2/history.csv)
    cp -r sweep-1/trial-1 finished
    succeeds runs sweep-1 --json
    json_holds '[.runs[].epochs] | sort == [3, 12]'
    succeeds sweep --resume sweep-1 --data-dir . --json
    json_holds '[.trials[] | [.trial, .status, .epochs]] ==
        [[1, "finished", 12], [2, "finished", 12], [3, "finished", 12]]'
    json_holds '.best.score - 0.0790937 | fabs < 1e-6'
    diff -r -x .lock finished sweep-1/trial-1
    equal "$(head -n 4 sweep-1/trial-2/history.csv)" "$before"
    succeeds eval sweep-1 --data-dir . --split validation --json
    json_holds '.loss - 0.0790937 | fabs < 1e-5'
}

@test "a stored run with features and a standardized target predicts as it did, and resumes" {
    cd table-2
    succeeds predict run --x table.csv --json
    # shellcheck disable=SC2016  # $before is jq's.
    json_holds --slurpfile before predictions.json '[.predictions.price, $before[0]] | map(flatten) |
        transpose | length == 16 and all(.[0] / .[1] - 1 | fabs < 1e-5)'
    succeeds train --resume run --data-dir . --epochs 6 --json
    json_holds '.history.loss | length == 6 and .[5] < .[2]'
}
