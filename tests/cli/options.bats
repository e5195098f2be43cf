#!/usr/bin/env bats
# The command line: options, --set, and --json on failure.
# shellcheck disable=SC2154  # bats's `run` sets output.

load helpers

setup() {
    enter_test_folder
    write_tiny_spec
}

# trains_with ARGUMENT...: sets `resolved` to the run's spec.yaml on one line.
trains_with() {
    succeeds train tiny.yaml --json "$@"
    # shellcheck disable=SC2034  # resolved_has reads it by name.
    resolved=$(tr -s ' \n' ' ' <"$(json .run_dir)/spec.yaml")
}

resolved_has() { stream_check resolved has "$@"; }

@test "options go before or after the operand, with or without =" {
    succeeds train --epochs=2 --json tiny.yaml -q --seed 4
    json_holds '.history.loss | length == 2'
    equal "$stderr" ""
    mv tiny.yaml ./--json
    succeeds train -- --json
    stdout_has "run_dir  "
}

@test "a wrong command line is refused with what would be right" {
    refuses 2 usage: train --
    refuses 2 "did you mean 'train'" -- trian tiny.yaml
    refuses 2 "cnet train tiny.yaml" -- tiny.yaml
    refuses 2 "command comes first" -- --quiet train tiny.yaml
    refuses 2 "did you mean '--epochs'" -- train tiny.yaml --epoch 2
    refuses 2 "--epochs N" -- train tiny.yaml --epochs --quiet
    refuses 2 "at least 1" -- train tiny.yaml --epochs 0
    refuses 2 "'2x'" -- train tiny.yaml --epochs 2x
    refuses 2 "whole number" -- train tiny.yaml --seed 99999999999999999999
    refuses 2 "takes no value" -- train tiny.yaml --quiet=no
    refuses 2 "needs a value" -- train tiny.yaml --log-dir ""
    refuses 2 "unexpected argument 'b.yaml'" -- train tiny.yaml b.yaml
    refuses 2 SPEC -- train
    refuses 2 --clean-logs -- train tiny.yaml --dry-run
    refuses 2 limit -- train tiny.yaml --threads 100000
    CNET_THREADS=many refuses 2 CNET_THREADS -- train tiny.yaml
    CNET_KERNELS=avx refuses 2 reference -- train tiny.yaml
    [[ ! -e logs ]]
}

@test "--version names the version, the kernels and the BLAS" {
    CNET_KERNELS=reference succeeds --version
    [[ ${lines[0]} =~ ^cnet\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
    stdout_has "kernels: reference" "blas: OpenBLAS"
}

@test "--set takes a YAML value at a dotted path, and the last one wins" {
    trains_with --set optimizer.learning_rate=1 --set optimizer.learning_rate=1/4 \
        --set 'fit={epochs: 2}' --set 'metrics=[]' --set name=a=b
    json_holds '.history | .lr == [0.25, 0.25] and .accuracy == null'
    resolved_has "name: a=b" "batch_size: 32"
    trains_with --set data.validation_split=0 --set data.test=null
    json_holds '.history.val_loss == null'
}

@test "--set counts lists from 0, and appends at their end" {
    succeeds graph tiny.yaml --json --set model.layers.2.units=5 --set model.layers.4=Flatten
    json_holds '[.layers[].shape] == [[4, 4], [4, 4], [16], [5], [3], [3]]'
}

@test "--set makes missing parents, be they maps or lists" {
    trains_with --set model.layers.2.kernel_regularizer.l2=0.5 --set logs.dir=elsewhere \
        --set callbacks.0=EarlyStopping --set callbacks.0.patience=7 \
        --set callbacks.1.type=ReduceLROnPlateau
    json_holds '.history.penalty[0] > 0 and (.run_dir | startswith("elsewhere/"))'
    resolved_has "patience: 7" "type: ReduceLROnPlateau"
}

@test "--set opens a bare name, a bare path and a list of one" {
    trains_with --set optimizer=SGD --set optimizer.momentum=0.5 --set model.layers.1.name=flat \
        --set data.train.x.transpose=true --set data.train.y.path=y.idx \
        --set callbacks=EarlyStopping --set callbacks.0.patience=9
    resolved_has "type: SGD" "momentum: 0.5" "name: flat" "transpose: true" "patience: 9"
}

@test "--set changes one use of an alias" {
    sed -i 's/- {type: Dense, units: 8.*/- \&hidden {type: Dense, units: 8}\n    - *hidden\n    - *hidden/' tiny.yaml
    succeeds graph tiny.yaml --json --set model.layers.2.units=5 --set model.layers.4.units=6
    json_holds '[.layers[3:][].shape[0]] == [5, 8, 6, 3]'
}

@test "a wrong --set is blamed on the option, not on the file" {
    wrong() { refuses 2 "error: --set ${1%%=*}" "$2" -- train tiny.yaml --set "$1"; }
    wrong fit.epochs KEY=VALUE
    wrong fit.epocs=1 "did you mean 'epochs'"
    wrong epochs=1 fit.epochs
    wrong fit.epochs=soon "whole number"
    wrong fit.epochs.a=1 "whole number"
    wrong fit..epochs=1 "empty key"
    wrong model.layers.9.units=1 "list of 4"
    wrong model.layers.-1.units=1 "no layer matches '-1'"
    wrong 'model.layers[2].units=1' model.layers.2.units
    wrong 'metrics=[accuracy' "close this ["
    wrong "$(printf 'a.%.0s' {1..70})a=1" "limit of 64"
    [[ ! -e logs ]]
}

@test "--epochs and --seed win over --set" {
    trains_with --epochs 2 --set fit.epochs=5 --seed 7 --set seed=8
    resolved_has "epochs: 2" "seed: 7"
}

@test "data is found from the spec, CNET_DATA_DIR, --set and --data-dir, each over the one before" {
    mkdir specs
    mv tiny.yaml specs
    refuses 3 specs/x.idx -- train specs/tiny.yaml
    CNET_DATA_DIR=. succeeds train specs/tiny.yaml
    CNET_DATA_DIR=absent succeeds train specs/tiny.yaml --set data.dir=..
    CNET_DATA_DIR=absent succeeds train specs/tiny.yaml --set data.dir=absent --data-dir .
}

@test "--json prints one object on every kind of failure" {
    fails_in_json() {
        refuses "$1" "$3" -- "${@:4}" --json
        # shellcheck disable=SC2016  # These are jq's variables.
        json_holds --slurp --arg status "$2" --arg text "$3" \
            'length == 1 and .[0].status == $status and (.[0].error | contains($text))'
    }
    fails_in_json 2 failed trian trian
    fails_in_json 2 failed --epoch train tiny.yaml --epoch 1
    fails_in_json 2 failed 'a"b' train tiny.yaml --set 'a"b=1'
    fails_in_json 2 failed .yaml train $'\xff.yaml'
    fails_in_json 3 failed absent train tiny.yaml --data-dir absent
    fails_in_json 4 diverged diverged train tiny.yaml --set optimizer.learning_rate=1e30
    fails_in_json 5 failed x.idx train tiny.yaml --log-dir x.idx/logs
    succeeds train tiny.yaml
    fails_in_json 1 failed "gate failed" eval --max loss=0
}

@test "a result that cannot be written is a failure" {
    to_full_disk() { "$CNET" "$@" >/dev/full; }
    expect_exit 5 to_full_disk graph tiny.yaml
    stderr_has "standard output"
}
