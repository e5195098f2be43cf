#!/usr/bin/env bats
# Users' names stay text, and never take the place of cnet's own keys, columns or tags.

load helpers

setup() {
    enter_test_folder
    write_tiny_spec
}

# two_outputs FIRST SECOND: writes two.yaml, whose outputs have two values and one.
two_outputs() {
    printf '%s\n' a,b,c 1,2,3 2,1,0 1,3,4 3,1,2 >t.csv
    cat >two.yaml <<SPEC
data:
  train:
    x: {path: t.csv, columns: [a, b]}
    y: {$1: {path: t.csv, columns: [a, b]}, $2: {path: t.csv, columns: c}}
  validation_split: 0.5
model:
  inputs: {x: [2]}
  layers: [{type: Dense, name: $1, units: 2}, {type: Dense, name: $2, from: x, units: 1}]
  outputs: [$1, $2]
loss: mse
optimizer: sgd
SPEC
}

@test "a message spells control codes, invisible characters and stray bytes" {
    refuses 2 'a<U+001B>[2J<U+009B><U+202E><U+00A0><U+200B><0xE9><U+000A>é猫.yaml' -- \
        train $'a\e[2J\xc2\x9b\xe2\x80\xae\xc2\xa0\xe2\x80\x8b\xe9\né猫.yaml'
}

@test "JSON escapes them, and so keeps the name" {
    succeeds graph tiny.yaml --json --set 'name="a\x9b\u202e\U000E0041é"'
    stdout_has '"a\u009b\u202e\udb40\udc41é"'
    json_holds '.name | explode == [97, 155, 8238, 917569, 233]'
}

@test "the epoch's line and the scores spell them too" {
    succeeds train tiny.yaml --set 'metrics=[{type: accuracy, name: "a\e[2Jb"}]'
    stdout_has 'a<U+001B>[2Jb'
    stderr_has 'a<U+001B>[2Jb'
    stderr_lacks $'\e'
}

@test "metrics named like eval's keys displace none of them" {
    succeeds train tiny.yaml --set \
        'metrics=[{type: accuracy, name: checkpoint}, {type: accuracy, name: error}]'
    refuses 1 "under 'error.1'" -- eval --split train --json --min error=2
    json_holds '(.checkpoint | endswith("last.safetensors")) and (.error | startswith("gate failed"))'
    json_holds '(.["error.1"] | type) == "number" and .["error.1"] == .["checkpoint.1"]'
}

@test "metrics named like the rows of train and the columns of runs stay apart from them" {
    succeeds train tiny.yaml --set 'metrics=[{type: accuracy, name: epochs}]'
    equal "$(awk '$1 == "epochs" { print $2 }' <<<"$output")" 3
    stdout_has epochs.1
    succeeds runs
    stdout_has ' epochs ' epochs.1
}

@test "a metric named learning_rate has a tag of its own" {
    succeeds train tiny.yaml --json --set 'metrics=[{type: accuracy, name: learning_rate}]'
    equal "$(grep -aoF epoch_learning_rate.1 "$(json .run_dir)"/train/events.* | wc -l)" 3
}

@test "the loss of an output called val is not the validation's" {
    two_outputs val other
    succeeds train two.yaml --json
    json_holds '.scores | (.["val_loss.1"] + .other_loss) / .loss - 1 | fabs < 1e-5'
    json_holds '.scores | (.val_val_loss + .val_other_loss) / .val_loss - 1 | fabs < 1e-5'
}

@test "no heading or tensor of predict is named twice" {
    two_outputs a a_0
    succeeds train two.yaml
    succeeds predict --x t.csv
    equal "${lines[0]}" a_0,a_1,a_0.1
    two_outputs a __metadata__
    succeeds train two.yaml
    succeeds predict --x t.csv -o out.safetensors
    grep -qaF '"__metadata__.1"' out.safetensors
}
