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

@test "--ops gives each op's work and how the shards divide it" {
    cat >one.yaml <<'END'
model:
  input_shape: [6, 6, 3]
  layers: [{type: Conv2D, filters: 16, kernel_size: 3}, Flatten, {type: Dense, units: 48}]
loss: mse
fit: {batch_size: 15}
END
    local work='[.ops[] | select(.flops > 0) | [.flops, (.largest_share * 60 | round)]]'
    succeeds graph one.yaml --ops --inference --threads 4 --json
    json_holds "$work == [[207360, 16], [368640, 16]]" # 4 of 15 samples
    succeeds graph one.yaml --ops --inference --threads 4 --json --set fit.batch_size=1
    json_holds "$work == [[13824, 15], [24576, 20]]" # 4 of 16 places, and 1 of 3 panels
    json_holds '.plan.shards == 4 and .plan.stages == .ops[-1].stage + 1'
    refuses 2 "--inference goes with --ops" -- graph one.yaml --inference
}

@test "--ops lists a recurrent gradient that gives none to its input" {
    echo '{model: {input_shape: [10, 3], layers: [{type: LSTM, units: 8}]}, loss: mse}' >lstm.yaml
    succeeds graph lstm.yaml --ops
    stdout_has recurrent_gradient
    succeeds graph lstm.yaml --ops --dot
}
