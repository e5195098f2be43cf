#!/usr/bin/env bats
# cnet runs and cnet clean, on run directories made by hand.

load helpers

# make_run FOLDER SECOND [STATUS=finished] [VERSION=1]: a run that began at that second of a minute.
make_run() {
    mkdir -p "$1/train"
    touch "$1/train/events.out.tfevents.1"
    cat >"$1/run.json" <<JSON
{"generator": "cnet", "format_version": ${4:-1}, "name": "tiny", "status": "${3:-finished}",
 "started": "2026-01-02T03:04:$2.000000Z", "epochs": 7, "seconds": 187,
 "scores": {"loss": 0.25, "val_loss": null, "lr": 0.001}}
JSON
}

@test "clean removes runs of every status, and says so" {
    make_run logs/fit/a 10
    make_run logs/fit/b 11 running
    make_run logs/fit/c 12 interrupted
    succeeds clean
    stdout_has "removed logs/fit/a" "removed logs/fit/b" "removed logs/fit/c"
    equal "$(ls -A logs/fit)" ""
}

@test "clean --keep goes by the recorded start, not by the name" {
    make_run logs/a 30
    make_run logs/b 10
    make_run logs/c 20
    succeeds clean logs --keep 2 --json
    json_holds '.removed == ["logs/b"] and .kept == ["logs/a", "logs/c"]'
    equal "$(echo logs/*)" "logs/a logs/c"
}

@test "clean --dry-run changes nothing" {
    make_run logs/a 10
    before=$(find logs)
    succeeds clean logs --dry-run
    stdout_has "would remove logs/a"
    equal "$(find logs)" "$before"
}

@test "clean touches nothing but cnet's own runs, and follows no link" {
    make_run deeper/run 10
    make_run newer 11 finished 2
    mkdir other broken borrowed
    echo '{"status": "finished", "format_version": 1}' >other/run.json
    echo '{"generator": "cn' >broken/run.json
    touch notes.txt other/events.out.tfevents.1
    ln -s deeper/run link
    ln -s ../deeper/run/run.json borrowed/run.json
    before=$(find . | sort)
    make_run ours 12
    ln -s ../deeper ours/folder
    ln -s ../../notes.txt ours/train/file
    succeeds clean .
    stdout_has "removed ours" "format version 2"
    equal "$(find . | sort)" "$before"
}

@test "no log directory yet is no error, but a mistyped one is" {
    succeeds clean --json
    json_holds '.removed == []'
    succeeds runs --json
    json_holds '.runs == []'
    refuses 3 "lgos" "no such log directory" -- runs lgos
    refuses 2 "--keep" -- clean --keep=-1
}

@test "runs lists the newest first, and a killed run is not running" {
    make_run logs/fit/a 20 running
    make_run logs/fit/b 10
    succeeds runs --json
    json_holds '.runs | map([.run_dir, .status, .killed])
        == [["logs/fit/a", "failed", true], ["logs/fit/b", "finished", false]]'
    json_holds '.runs[0] | .epochs == 7 and .scores.loss == 0.25 and .scores.val_loss == null'
    TZ=UTC-2 succeeds runs
    stdout_has "failed (killed)" "2026-01-02 05:04" "3m07s" "0.2500"
}

@test "runs shows only the settings that differ" {
    make_run logs/a 30
    make_run logs/b 20
    make_run logs/no-spec 10
    echo '{seed: 1, model: {layers: [{units: 8, use_bias: true}]}}' >logs/a/spec.yaml
    echo '{seed: 1, model: {layers: [{units: 9, use_bias: true}]}, metrics: [a]}' >logs/b/spec.yaml
    succeeds runs logs --json
    json_holds '.runs | map(.settings) == [{"model.layers.0.units": "8"},
        {"model.layers.0.units": "9", "metrics": "[a]"}, null]'
    succeeds runs logs
    stdout_has "model.layers.0.units=8"
    stdout_lacks "seed" "use_bias"
}

@test "runs names the runs that it cannot read" {
    make_run logs/newer 10 finished 2
    make_run logs/20260102-030405-cut 10
    truncate -s 20 logs/20260102-030405-cut/run.json
    succeeds runs logs
    stderr_has "format version 2" "20260102-030405-cut"
}
