#!/usr/bin/env bats
# Blocks, and --set by name.

# shellcheck disable=SC2016  # $name is the spec's.

load helpers

# write_stages: a spec with two stages of residual blocks, the second of which halves the image.
write_stages() {
    write_tiny_spec
    cat >blocks.yaml <<'YAML'
blocks:
  Residual:
    options: {filters: 2, strides: 1, downsample: false, hidden: $filters * 2}
    layers:
      - {type: Conv2D, name: conv1, filters: $hidden, kernel_size: 3, strides: $strides, padding: same}
      - {type: Conv2D, name: conv2, filters: $filters, kernel_size: 1}
      - {type: Conv2D, name: downsample.0, from: input, filters: $filters, kernel_size: 1,
         strides: $strides, if: $downsample}
      - {type: BatchNormalization, name: downsample.1, momentum: 0.5, if: $downsample}
      - {type: Add, from: [conv2, downsample.1]}
  Body:
    layers:
      - {type: Residual, name: layer1, repeat: 2, filters: 1}
      - {type: Residual, name: layer2, repeat: 2, first: {strides: 2, downsample: true}}
YAML
    cat >net.yaml <<'YAML'
data: {train: {x: x.idx, y: y.idx}, test: {x: test-x.idx, y: test-y.idx}, validation_split: 0.2}
model:
  input_shape: [4, 4, 1]
  import: blocks.yaml
  layers:
    - {type: Body, trainable: false}
    - Flatten
    - {type: Dense, name: head, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
YAML
}

# write_model MODEL: model.yaml, with this as the inside of its model section.
write_model() {
    echo "{loss: mse, model: {$1}}" >model.yaml
}

# wiring ARGUMENT...: prints each layer as name<input,input.
wiring() {
    "$CNET" graph "$@" --json | jq -r '[.layers[] | select(.from != []) | "\(.name)<\(.from | join(","))"] | join(" ")'
}

trainable() {
    "$CNET" graph "$@" --json | jq .trainable_parameters
}

@test "a stage has timm's names, and only its first block has layers on the shortcut" {
    write_stages
    equal "$(wiring net.yaml --set 'model.layers.0.name=""')" "$(xargs <<'TEXT'
layer1.0.conv1<input layer1.0.conv2<layer1.0.conv1 layer1.0.add<layer1.0.conv2,input
layer1.1.conv1<layer1.0.add layer1.1.conv2<layer1.1.conv1 layer1.1.add<layer1.1.conv2,layer1.0.add
layer2.0.conv1<layer1.1.add layer2.0.conv2<layer2.0.conv1
layer2.0.downsample.0<layer1.1.add layer2.0.downsample.1<layer2.0.downsample.0
layer2.0.add<layer2.0.conv2,layer2.0.downsample.1
layer2.1.conv1<layer2.0.add layer2.1.conv2<layer2.1.conv1 layer2.1.add<layer2.1.conv2,layer2.0.add
flatten<layer2.1.add head<flatten
TEXT
    )"
    succeeds graph net.yaml --json
    json_holds '[.layers[] | select(.name | endswith("conv1")).shape] == [[4,4,2], [4,4,2], [2,2,4], [2,2,4]]'
    json_holds '.trainable_parameters == 27'
}

@test "any layer repeats, a block takes several inputs, and a use's name stands for its output" {
    write_model 'inputs: {a: [2], b: [2]}, outputs: mix,
        blocks: {Mix: {inputs: [x, y], layers: [{type: Add, from: [x, y]}]}},
        layers: [{type: Dense, from: a, each: {units: [5, 2]}}, {type: ReLU, repeat: 0},
                 {type: Mix, from: [re_lu, b], repeat: 2}]'
    equal "$(wiring model.yaml)" 'dense.0<a dense.1<dense.0 mix.0.add<dense.1,b mix.1.add<mix.0.add,b'
    equal "$(trainable model.yaml)" 27
    equal "$(trainable model.yaml --set model.layers.dense.units=2)" 12

    write_model 'inputs: {input: [2], b: [2]}, layers: [{type: ReLU, from: input, repeat: 1}]'
    equal "$(wiring model.yaml)" 're_lu.0<input'
}

@test "a run and a sweep need no file of blocks, and the shipped blocks need no file at all" {
    write_stages
    succeeds train net.yaml --json
    local run
    run=$(json .run_dir)
    succeeds sweep net.yaml --set 'sweep={model.layers.body.layer2.filters: [2, 3]}' --log-dir sweeps
    rm blocks.yaml
    succeeds eval "$run/last.safetensors"
    succeeds train --resume "$run" --epochs 2
    succeeds sweep --resume sweeps/*/
    equal "$(for trial in sweeps/*/trial-*; do trainable "$trial"; done | xargs)" '27 39'
    equal "$(trainable "$run/spec.yaml" --set model.layers.body.layer1.trainable=true)" 73

    write_model 'input_shape: [3, 8], import: transformer, layers: [{type: Transformer, width: 8}]'
    cp "$CNET" elsewhere
    equal "$(CNET=./elsewhere trainable model.yaml)" 872
}

@test "--set reaches layers and uses by name and by pattern" {
    write_stages
    equal "$(trainable net.yaml --set model.layers.head.units=2)" 18
    equal "$(trainable net.yaml --set model.layers.body.layer1.trainable=true)" 73
    equal "$(trainable net.yaml --set 'model.layers.*.layer1.?.conv2.trainable=true')" 33
    equal "$(trainable net.yaml --set 'model.layers.*.trainable=false' \
        --set model.layers.body.layer1.1.trainable=true)" 23
    # An option goes to the outermost use that takes it, and otherwise to the layers that do.
    equal "$(trainable net.yaml --set model.layers.body.layer1.trainable=true \
        --set 'model.layers.*layer1*.repeat=3' --set model.layers.body.use_bias=false)" 87
    equal "$(trainable tiny.yaml --set model.layers.dense.units=1)" 23

    refuses 2 "no layer matches 'haed'; did you mean 'head'?" -- graph net.yaml --set model.layers.haed.units=2
    refuses 2 "no layer matches 'z*'" -- graph net.yaml --set 'model.layers.z*.trainable=true'
    refuses 2 "nothing that 'body' matches has a key 'units'" -- graph net.yaml --set model.layers.body.units=2
}

@test "an error names the place in the block and each use" {
    write_stages
    refuses 2 "blocks.yaml:10:9: in the Residual at blocks.yaml:14:9, in the Body at net.yaml:6:7: layer 'body.layer2.0.add'" \
        -- graph net.yaml --set model.layers.body.layer2.0.downsample=false
    sed -i 's/filters: $hidden/filters: $hiden/' blocks.yaml
    refuses 2 blocks.yaml:5:46 "no option 'hiden'; did you mean 'hidden'?" -- graph net.yaml
}

@test "mistakes in blocks are refused" {
    local block='blocks: {B: {options: {n: 1}, layers: [{type: Dense, units: $n}]}}' text model
    while IFS='|' read -r text model; do
        write_model "input_shape: [2], $model"
        refuses 2 "$text" -- graph model.yaml
    done <<CASES
the block B has no option 'm'|$block, layers: [{type: B, m: 2}]
each.n has 1 values for 2 repeats|$block, layers: [{type: B, repeat: 2, each: {n: [1]}}]
add 'repeat'|$block, layers: [{type: B, first: {n: 2}}]
takes 1 input, not 2|$block, layers: [{type: B, from: [input, input]}]
'b' is already taken|$block, layers: [B, {type: ReLU, name: b}]
the block B uses itself|blocks: {B: {layers: [C]}, C: {layers: [B]}}, layers: [B]
Dense is a layer already|blocks: {Dense: {layers: [ReLU]}}, layers: [Dense]
there is no layer 'b.outer'|blocks: {B: {layers: [{type: ReLU, from: outer}]}}, layers: [{type: ReLU, name: outer}, B]
past the limit of 2000 layers|blocks: {B: {layers: [{type: ReLU, repeat: 2000}]}}, layers: [{type: B, repeat: 2000}]
goes round in a cycle|layers: [{type: ReLU, name: a, from: a, if: false}, ReLU]
there is no file gone.yaml|import: gone.yaml, layers: [ReLU]
did you mean 'transformer'|import: transformers, layers: [ReLU]
'Transformer' is already defined|import: transformer, blocks: {Transformer: {layers: [ReLU]}}, layers: [ReLU]
CASES
}

@test "ResNet-20 has the parameters of its form with projections, in under 30 lines" {
    equal "$(trainable "$REPO/specs/resnet20.yaml")" 272474
    (($(wc -l <"$REPO/specs/resnet20.yaml") < 30))
}
