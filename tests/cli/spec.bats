#!/usr/bin/env bats
# Specs as people save and mistype them, and the limits on their size.
# shellcheck disable=SC2154  # bats's `run` sets output.

load helpers

setup() {
    enter_test_folder
    write_tiny_spec
}

# weights_of SPEC
weights_of() {
    local run
    run=$("$CNET" train "$1" --json --quiet | jq -er .run_dir) && tensor_sum "$run/last.safetensors"
}

# same_as_tiny SPEC...
same_as_tiny() {
    local clean spec
    clean=$(weights_of tiny.yaml)
    for spec; do
        equal "$spec $(weights_of "$spec")" "$spec $clean"
    done
}

# mistake SED_SCRIPT TEXT...: the edited spec is refused with these texts, and nothing is written.
mistake() {
    sed "$1" tiny.yaml >bad.yaml
    refuses 2 "${@:2}" -- train bad.yaml
    [[ ! -e logs ]]
}

@test "byte-order marks, UTF-16, CRLF, blanks, comments and --- change nothing" {
    { printf '\xef\xbb\xbf' && cat tiny.yaml; } >bom.yaml
    sed 's/$/\r/' tiny.yaml >crlf.yaml
    { printf '\xff\xfe' && iconv -t UTF-16LE crlf.yaml; } >little.yaml
    { printf '\xfe\xff' && iconv -t UTF-16BE tiny.yaml; } >big.yaml
    sed 's/$/  \t/; G' tiny.yaml >blanks.yaml
    { echo '# a model' && echo --- && sed 's/$/ # why: {/' tiny.yaml && echo ...; } >comments.yaml
    printf '%s' "$(cat tiny.yaml)" >unended.yaml
    same_as_tiny {bom,crlf,little,big,blanks,comments,unended}.yaml
}

@test "JSON, block style, and other spellings of values change nothing" {
    cat >tiny.json <<'JSON'
{"data": {"train": {"x": "x.idx", "y": "y.idx"}, "validation_split": 0.2},
 "model": {"input_shape": [4, 4], "layers": [{"type": "Rescaling", "scale": "1/255"}, "Flatten",
	{"type": "Dense", "units": 8, "activation": "relu"},
	{"type":"Dense","units":3,"activation":"softmax"}]},
 "loss": "sparse_categorical_crossentropy", "optimizer": {"type": "Adam", "learning_rate": 0.05},
 "fit": {"epochs": 3, "batch_size": 8}}
JSON
    sed 's/^fit:.*/fit:\n  epochs: 3\n  batch_size: 8\n  shuffle: True/' tiny.yaml >block.yaml
    sed 's/Adam.*/adam, learning_rate: 5E-2, epsilon: 1E-7, amsgrad: off}/; s/\[accuracy\]/accuracy/
        s/units: 8/units: "8", kernel_regularizer: null/' tiny.yaml >spelled.yaml
    same_as_tiny tiny.json block.yaml spelled.yaml
}

@test "a merged map's own keys win, and an aliased layer has its own weights" {
    sed 's/- {type: Dense, units: 8/- \&hidden {type: Dense, units: 8/
        s/- {type: Dense, units: 3/- {<<: *hidden, units: 3/' tiny.yaml >merged.yaml
    same_as_tiny merged.yaml
    sed -i '/&hidden/a\    - *hidden' merged.yaml
    succeeds graph merged.yaml --json
    json_holds '[.layers[3:][] | [.name, .parameters]] == [["dense", 136], ["dense_1", 72], ["dense_2", 27]]'
}

@test "the field decides a scalar's type" {
    echo 'name: no' >>tiny.yaml
    succeeds graph tiny.yaml --json
    json_holds '.name == "no"'
}

@test "a typo is refused at its line and column, with the nearest name" {
    mistake 's/learning_rate/beat1/' bad.yaml:14:25 "did you mean 'beta_1'"
    mistake 's/Dense/Dence/' bad.yaml:10:14 "did you mean 'Dense'"
    mistake 's/relu/rleu/' bad.yaml:10:43 "did you mean 'relu'"
    mistake 's/^optimizer/optimiser/' bad.yaml:14:1 "did you mean 'optimizer'"
    mistake 's/learning_rate/lr/' "did you mean 'learning_rate'"
    mistake 's/units: 8/&, from: flaten/' bad.yaml:10: "did you mean 'flatten'"
}

@test "a repeated, missing or misplaced key is refused" {
    mistake 's/units: 8/&, units: 9/' bad.yaml:10:31 "'units' is given twice"
    mistake 's/units: 8, //' bad.yaml:10:7 "Dense needs 'units'"
    mistake '/^loss/d' "needs 'loss'"
    mistake 's/^fit.*/epochs: 3/' bad.yaml:15:1 fit.epochs
    mistake 's/^  layers/layers/' bad.yaml:7:1 model.layers
}

@test "a value of the wrong type or out of range is refused" {
    mistake 's/units: 8/units: 3.5/' bad.yaml:10:28 "whole number"
    mistake 's/units: 8/units: 0/' bad.yaml:10:28 "at least 1"
    mistake 's/units: 8/units: [8]/' bad.yaml:10:28 "not a list"
    mistake 's/units: 8/&, use_bias: maybe/' "true or false"
    mistake 's/0.2$/1/' bad.yaml:4:21 "below 1"
    mistake 's/0.05/.nan/' bad.yaml:14:40
    mistake 's,1/255,1/0,' bad.yaml:8:32
}

@test "a pair without brackets, and a directory for a spec, are told what to write" {
    refuses 2 "as in [3, 3]" -- graph tiny.yaml --set 'model.input_shape=4,4'
    mkdir folder
    refuses 2 "folder: is a directory" spec.yaml -- train folder
}

@test "a decimal comma is named, in flow and in block style" {
    mistake 's/- Flatten/- {type: BatchNormalization, momentum: 0,99}/' bad.yaml:9:46 "decimal point"
    mistake 's/0.2$/0,2/' bad.yaml:4:21 "decimal point"
}

@test "Python's habits are answered with the spec's" {
    mistake 's/\[4, 4\]/(4, 4)/' bad.yaml:6:16 "a tuple is a list"
    mistake 's/\[4, 4\]/[null, 4, 4]/' "leave out the batch axis"
    mistake 's/units: 8/&, kernel_regularizer: None/' "None is null"
    mistake 's/units: 8/units=8/' "with a colon"
    mistake 's/- Flatten/- Flatten()/' bad.yaml:9:7 "not Python"
    mistake 's/- Flatten/- Rescaling: {scale: 2}/' bad.yaml:9:7 "{type: Rescaling, ...}"
    mistake 's,\[4. 4\],!!python/tuple [4],' bad.yaml:6:16 "remove it"
}

@test "broken YAML is refused where it broke, with the fix" {
    mistake 's/^  test/\ttest/' bad.yaml:3:1 "tab; use spaces"
    mistake 's/^  test/   test/' bad.yaml:3:4 "indent this line"
    mistake 's/relu}/relu/' bad.yaml:10:7 "close this {"
    mistake 's/^loss: /loss:/' bad.yaml:12:1 "'key: value'"
    mistake 's/^loss: /loss: "/' bad.yaml:12:7 "close this quote"
    mistake 's/x: x.idx/x: *.idx/' bad.yaml:2: "quote text"
    mistake 's/x: x.idx/x: "C:\\data"/' bad.yaml:2: "single quotes"
    mistake 's/- Flatten/- *flat/' bad.yaml:9:7 "&flat"
    mistake 's/^loss/---\nloss/' bad.yaml:12:1 "second document"
    mistake 's/^loss/# caf\xe9\nloss/' bad.yaml:12: UTF-8
}

@test "what is no spec is called so" {
    : >empty.yaml
    refuses 2 empty.yaml "is empty" -- train empty.yaml
    echo '<html>Not found</html>' >page.yaml
    refuses 2 "not a spec" -- train page.yaml
    refuses 2 x.idx "YAML file" -- train x.idx
    refuses 2 absent.yaml "No such file" -- train absent.yaml
}

@test "a callback cannot monitor what training will not measure" {
    mistake 's/^fit.*/callbacks: {type: EarlyStopping, monitor: val_acc}/' bad.yaml:15:43 \
        "loss, accuracy, val_loss, val_accuracy"
    mistake '/validation_split/d; s/^fit.*/callbacks: ReduceLROnPlateau/' val_loss "loss, accuracy"
}

@test "a spec may have 1 MiB, and no more" {
    head -c $((1048576 - $(wc -c <tiny.yaml))) /dev/zero | tr '\0' '#' >padding
    cat padding >>tiny.yaml
    succeeds graph tiny.yaml
    echo >>tiny.yaml
    refuses 2 tiny.yaml limit -- graph tiny.yaml
    refuses 2 limit -- train <(yes '# without end')
}

@test "nesting may reach 64, and no further" {
    nested() { echo "name: $(printf '[%.0s' $(seq "$1"))$(printf ']%.0s' $(seq "$1"))" >deep.yaml; }
    nested 63
    refuses 2 "name must be text" -- train deep.yaml
    nested 64
    refuses 2 deep.yaml:1:70 "limit of 64" -- train deep.yaml
    nested 100000
    refuses 2 "limit of 64" -- train deep.yaml
}

@test "aliases cannot multiply past a million nodes, nor refer to themselves" {
    local level
    echo 'a0: &a0 [x, x]' >many.yaml
    for level in {1..40}; do
        echo "a$level: &a$level [*a$((level - 1)), *a$((level - 1))]"
    done >>many.yaml
    expect_exit 2 timeout 20 "$CNET" train many.yaml
    stderr_has "1,000,000 nodes"
    echo 'model: &self {layers: *self}' >loop.yaml
    refuses 2 loop.yaml:1:23 -- train loop.yaml
}

@test "a model that is too large is refused before anything is written" {
    refuses 5 tiny.yaml:10:7 "layer 'dense'" limit -- train tiny.yaml --set model.layers.2.units=1e11
    refuses 5 limit -- train tiny.yaml --set 'model.input_shape=[2e9, 2e9, 2e9]'
    skip_if_sanitized
    ulimit -v 2000000
    refuses 5 memory -- train tiny.yaml --set model.layers.2.units=50000000
    [[ ! -e logs ]]
}

@test "what Keras says in another way is refused with the way to say it" {
    refuses 2 "that is data.validation_split" -- check tiny.yaml --set fit.validation_split=0.1
    refuses 2 "no layer 'Input'" model.input_shape -- check tiny.yaml --set model.layers.0=Input
    refuses 2 history.csv -- check tiny.yaml --set callbacks=CSVLogger
    refuses 2 "cnet help schedules" -- check tiny.yaml --set callbacks=LearningRateScheduler
    succeeds help schedules
}
