#!/usr/bin/env bats
# cnet graph as a table. Graphviz judges the DOT in tests/readers/test_dot.py.
# shellcheck disable=SC2154  # bats's `run` sets output.

load helpers

@test "the table has Keras's names and counts, and needs no data" {
    cp "$REPO/specs/mnist-mlp.yaml" .
    succeeds graph mnist-mlp.yaml
    stdout_has batch_normalization_2 dense_2 "[28, 28]" 235,500
    succeeds graph mnist-mlp.yaml --json
    json_holds '.trainable_parameters == 235500 + 90300 + 3010 + 2 * (784 + 300 + 300)'
    [[ ! -e logs ]]
}

@test "a spec, its run, its checkpoint and the default show the same model" {
    local model from_spec
    write_tiny_spec
    from_spec=$("$CNET" graph tiny.yaml)
    succeeds train tiny.yaml --json
    for model in "$(json .run_dir)"{,/last.safetensors} logs/fit --quiet; do
        succeeds graph "$model"
        equal "$output" "$from_spec"
    done
}

@test "-o writes the file in place of stdout, or says why it cannot" {
    write_tiny_spec
    succeeds graph tiny.yaml --dot -o model.dot
    equal "$output" ""
    "$CNET" graph tiny.yaml --dot | diff - model.dot
    refuses 5 x.idx/model.dot -- graph tiny.yaml --dot -o x.idx/model.dot
}

@test "a name cannot send control codes to the terminal" {
    write_tiny_spec
    succeeds graph tiny.yaml --set 'model.layers.2.name="a\e[2Jb"'
    stdout_has 'a<U+001B>[2Jb'
}

@test "a table is not written under the name of a picture" {
    write_tiny_spec
    refuses 2 model.pdf .svg -- graph tiny.yaml -o model.pdf
    [[ ! -e model.pdf ]]
    succeeds graph tiny.yaml -o model.txt
    grep -q dense_1 model.txt
}

@test "a spec or a checkpoint that is named as the output by a slip is not overwritten" {
    write_tiny_spec
    succeeds train tiny.yaml --json
    local checkpoint before
    checkpoint=$(json .run_dir)/last.safetensors
    before=$(cat tiny.yaml "$checkpoint" | sha256sum)
    refuses 2 "a spec's name" "cnet graph tiny.yaml -o model.svg" -- graph -o tiny.yaml
    refuses 2 "a checkpoint's name" -- graph --dot -o "$checkpoint"
    refuses 2 "a spec's name" -- export --onnx tiny.yaml
    equal "$(cat tiny.yaml "$checkpoint" | sha256sum)" "$before"
}
