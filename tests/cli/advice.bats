#!/usr/bin/env bats
# Warnings about a model that cannot learn, or a score that means nothing; and silence otherwise.

load helpers

# t.csv has the inputs a, b and c, a constant, and targets of many kinds.
setup() {
    enter_test_folder
    awk -v OFS=, 'BEGIN {
        print "a,b,c,flat,class,odd,one,two,three,tag,signed,share,byte,price"
        for (i = 0; i < 24; i++) {
            k = i % 3
            print i / 24, i * 7 % 11 / 11, k + i % 5 / 10, 5, k, i % 2, k == 0, k == 1, k == 2,
                i % 4 < 2, i % 7 - 3, i % 9 / 8, i % 6 * 51, 200000 + 5000 * (i % 10)
        }
    }' >t.csv
    write_images images.idx 12
}

# model TARGETS LOSS METRICS LAYER...: writes s.yaml, with a hidden layer before these.
model() {
    local layers
    printf -v layers '%s, ' "${@:4}"
    cat >s.yaml <<YAML
data:
  train: {x: {path: t.csv, columns: [a, b, c]}, y: {path: t.csv, columns: [$1]}}
model:
  input_shape: [3]
  layers: [{type: Dense, units: 8, activation: relu}, $layers]
loss: $2
metrics: [$3]
optimizer: {type: Adam, learning_rate: 0.05}
YAML
}

# image_model LOSS LAYER...: writes s.yaml, for a model whose targets are its images.
image_model() {
    local layers
    printf -v layers '%s, ' "${@:2}"
    cat >s.yaml <<YAML
data: {train: {x: images.idx, y: {path: images.idx, scale: 1/255}}}
model: {input_shape: [4, 4, 1], layers: [$layers]}
loss: $1
YAML
}

# dense UNITS [ACTIVATION]
dense() {
    echo "{type: Dense, units: $1, activation: ${2:-linear}}"
}

# warns TEXT... [-- ARGUMENT...]: s.yaml draws one warning, which has them all.
warns() {
    local texts=()
    while (($#)) && [[ $1 != -- ]]; do
        texts+=("$1")
        shift
    done
    refuses 1 "there is 1 warning" "${texts[@]}" -- check s.yaml --strict "${@:2}"
}

is_clean() {
    succeeds check s.yaml --strict "$@"
}

SPARSE=sparse_categorical_crossentropy
SPARSE_LOGITS='{type: SparseCategoricalCrossentropy, from_logits: true}'
BINARY_LOGITS='{type: BinaryCrossentropy, from_logits: true}'
MASK='{type: Conv2D, name: mask, filters: 1, kernel_size: 1, activation: sigmoid}'

@test "a cross-entropy needs probabilities, or from_logits" {
    model class $SPARSE accuracy "$(dense 3)"
    warns s.yaml:6: "needs probabilities" "activation: softmax" "from_logits: true"
    model odd bce "" "$(dense 1 tanh)"
    warns "from -1 to 1 (tanh)" "activation: sigmoid"
    model class $SPARSE "" "$(dense 3 sigmoid)"
    warns "sum to 1" "use softmax"
    model class "$SPARSE_LOGITS" "" "$(dense 3 relu)"
    warns "takes logits" "from 0 up (relu)"
    model odd bce "" "$(dense 1 softmax)"
    warns "softmax of one unit" sigmoid
}

@test "an output keeps its meaning through layers that only move it" {
    local moves=('{type: Dropout, rate: 0.1}' '{type: Reshape, target_shape: [3]}'
        '{type: Activation, activation: linear}')
    model class $SPARSE accuracy "$(dense 3 softmax)" "${moves[@]}"
    is_clean
    warns "asked for twice" -- --set "loss=$SPARSE_LOGITS"
    model class $SPARSE accuracy "$(dense 3)" "${moves[@]}"
    warns "needs probabilities"
    model odd bce "" "$(dense 1 tanh)" '{type: Rescaling, scale: 0.5, offset: 0.5}'
    is_clean
}

@test "targets that the output cannot reach" {
    model byte mse "" "$(dense 1 sigmoid)"
    warns "from 0 to 1 (sigmoid)" "from 0 to 255" "scale: 1/255"
    is_clean --set data.train.y.scale=1/255
    is_clean --set 'model.layers.2={type: Rescaling, scale: 255}'
    model signed mae "" "$(dense 1 relu)"
    warns "from 0 up (relu)" "from -3 to 3"
    warns "from -3 to 3" -- --set data.pipeline.stream=true
    model byte mse "" "$(dense 1)" '{type: ReLU, max_value: 6}'
    warns "from 0 to 6"
    model odd,tag bce "" "$(dense 2 softmax)"
    warns "always sum to 1" sigmoid
}

@test "large targets, unless the model starts near them" {
    model price mse mae "$(dense 1)"
    warns "are large" "standardize: true"
    is_clean --set data.train.y.standardize=true
    warns "both sides of 0" -- --set data.train.y.standardize=true --set model.layers.1.activation=relu
    is_clean --set data.train.y.scale=1/100000
    is_clean --set 'model.layers.2={type: Rescaling, scale: 14000, offset: 220000}'
    is_clean --set 'model.layers.1.bias_initializer={type: Constant, value: 220000}'
}

@test "metrics of classes on targets that are none" {
    model signed mse accuracy "$(dense 1)"
    warns "accuracy is for classes" "use mae"
    model signed,share mse accuracy "$(dense 2)"
    warns "accuracy is for classes"
    model odd,tag bce accuracy "$(dense 2 sigmoid)"
    warns "several labels" binary_accuracy
    warns class_weight "several labels" -- --set 'metrics=[]' --set fit.class_weight.1=3
    model odd,tag categorical_crossentropy "" "$(dense 2 softmax)"
    warns "several labels" binary_crossentropy
}

@test "metrics that do not fit the output" {
    model class $SPARSE categorical_accuracy "$(dense 3 softmax)"
    warns "class numbers" "use sparse_categorical_accuracy"
    warns "always 1" "lower k" -- --set 'metrics=[sparse_top_k_categorical_accuracy]'
    model odd bce categorical_accuracy "$(dense 1 sigmoid)"
    warns "has only one" binary_accuracy
    warns "has only one" -- --set 'metrics=[top_k_categorical_accuracy]'
    model odd "$BINARY_LOGITS" accuracy "$(dense 1)"
    warns logits "threshold: 0"
    warns "compares the logits" -- --set 'metrics=[mse]'
}

@test "a target that is an input, or never changes" {
    model signed mse "" "$(dense 1)"
    local leak=(--set 'data.train.x.columns=[a, signed, c]')
    warns "also an input" "column 'signed'" -- "${leak[@]}"
    warns "also an input" -- "${leak[@]}" --set data.train.y.scale=0.3 --set data.train.y.offset=1
    model flat mse "" "$(dense 1)"
    warns "the same target"
}

@test "features with no variance under Normalization" {
    model signed mse "" "$(dense 1)"
    is_clean --set model.layers.0=Normalization
    warns "no variance in column 'flat'" -- --set model.layers.0=Normalization \
        --set 'data.train.x.columns=[a, flat, c]'
    { idx_header 8 12 4 4 && head -c 191 /dev/zero && bytes 9; } >images.idx
    image_model mse '{type: Normalization, axis: [1, 2, 3]}' "$MASK"
    warns "feature 0, feature 1" "and 10 more" "axis: null"
    is_clean --set model.layers.0.axis=null
}

@test "images that move without their targets" {
    image_model bce RandomFlip '{type: RandomRotation, factor: 0.1}' "$MASK"
    warns "'random_rotation' moves the images" "targets: [mask]" "likewise 'random_flip'"
    is_clean --set model.layers.0.targets=mask --set model.layers.1.targets=mask
}

@test "a mistake that is made many times is one warning" {
    local heads=() names=() i
    for i in {1..20}; do
        heads+=("{type: Dense, name: h$i, units: 3, from: dense}")
        names+=("h$i: {path: t.csv, columns: class},")
    done
    model class $SPARSE "" "${heads[@]}"
    warns "'h1' gives" "likewise 'h2', 'h3', 'h4' and 16 more" -- \
        --set "model.outputs=[$(seq -s, -f 'h%g' 20)]" --set "data.train.y={${names[*]}}"
    warns "reaches no output" "and 15 more" -- --set model.layers.20.activation=softmax
}

@test "a sweep warns once, of any trial's mistake" {
    model class $SPARSE "" "$(dense 3)"
    echo 'sweep: {model.layers.1.activation: [softmax, linear, tanh]}' >>s.yaml
    succeeds sweep s.yaml --set data.validation_split=0.25
    # shellcheck disable=SC2154
    equal "$(grep -c 'warning.*needs probabilities' <<<"$stderr")" 1
}

@test "textbook models draw no warning" {
    model signed huber mae,rmse "$(dense 1)"
    is_clean
    model byte mse mae "$(dense 1 relu)"
    is_clean
    model share bce mae "$(dense 1 sigmoid)"
    is_clean
    model odd bce accuracy "$(dense 1 sigmoid)"
    is_clean --set fit.class_weight.1=3
    model odd mse accuracy "$(dense 1)"
    is_clean
    model odd "$BINARY_LOGITS" '{type: BinaryAccuracy, threshold: 0}' "$(dense 1)"
    is_clean
    model odd,tag bce binary_accuracy "$(dense 2 sigmoid)"
    is_clean
    model class "$SPARSE_LOGITS" accuracy "$(dense 3)"
    is_clean
    model one,two,three mse accuracy "$(dense 3 sigmoid)"
    is_clean
    model one,two,three '{type: CategoricalCrossentropy, label_smoothing: 0.1}' \
        'categorical_accuracy, {type: TopKCategoricalAccuracy, k: 2}' "$(dense 3 softmax)"
    is_clean
    model class $SPARSE accuracy "$(dense 3 softmax)" \
        '{type: Dense, units: 3, activation: softmax, from: dense}' \
        '{type: Add, from: [dense_1, dense_2]}' '{type: Rescaling, scale: 0.5}'
    is_clean
    image_model bce "$MASK"
    is_clean
}

@test "a linear bottleneck has a job, and a wider linear layer has none" {
    model a,b,c mse "" "$(dense 2)" "$(dense 8 relu)" "$(dense 3)"
    is_clean
    warns "one linear map" -- --set model.layers.1.units=8
    is_clean --set model.layers.1.units=8 --set model.layers.1.trainable=false
}

@test "mode auto goes by a metric's type, whatever its name" {
    model class $SPARSE '{type: accuracy, name: hits}' "$(dense 3 softmax)"
    local stop='{type: EarlyStopping, monitor: hits, patience: 3, restore_best_weights: true}'
    local follow=(--epochs 12 --set "callbacks=[$stop, {type: ModelCheckpoint, monitor: hits}]")
    succeeds train s.yaml "${follow[@]}" --log-dir auto
    succeeds train s.yaml "${follow[@]}" --log-dir max --set callbacks.0.mode=max \
        --set callbacks.1.mode=max
    equal "$(tensor_sum auto/*/best.safetensors)" "$(tensor_sum max/*/best.safetensors)"
    equal "$(cut -d, -f1-3 auto/*/history.csv)" "$(cut -d, -f1-3 max/*/history.csv)"
    warns "a higher hits is better" -- --set "callbacks=[$stop]" --set callbacks.0.mode=min

    model signed mse '{type: mae, name: inaccuracy}' "$(dense 1)"
    succeeds train s.yaml --epochs 4 --set optimizer.learning_rate=0.001 \
        --set 'callbacks=[{type: ReduceLROnPlateau, monitor: inaccuracy, patience: 1, min_delta: 0}]'
    stderr_lacks "stopped improving"
}

@test "predict takes an output for logits exactly when the loss does" {
    local last probability
    for last in '{type: Activation, activation: linear}' '{type: Dropout, rate: 0}'; do
        model class "$SPARSE_LOGITS" "" "$(dense 3 softmax)" "$last"
        succeeds train s.yaml
        head -2 t.csv >first.csv
        succeeds predict --x first.csv
        probability=$(tail -1 <<<"$output" | cut -d, -f3)
        succeeds eval --x first.csv --json
        json_holds "(.loss + ($probability | log) | fabs) < 1e-5"
    done
}

@test "predict and eval say when their numbers are in scaled units" {
    model price mse mae "$(dense 1)"
    succeeds train s.yaml --set data.train.y.scale=1/100000 --set data.train.y.offset=-2
    succeeds predict --x t.csv
    stderr_has note: "'dense_1' is (y + 2) * 100000"
    succeeds eval --split train
    stderr_has note: "scaled units"
    succeeds train s.yaml --log-dir plain
    succeeds predict plain --x t.csv
    stderr_lacks "scaled units"
}

@test "outputs that are not finite have no class, and pass no gate" {
    model class $SPARSE accuracy "$(dense 3 softmax)"
    succeeds train s.yaml --set model.layers.0.kernel_initializer=ones
    printf 'a,b,c,class\n0,0,0,0\n3e38,3e38,3e38,0\n' >huge.csv
    succeeds predict --x huge.csv
    stdout_has $'\n,,nan,nan,nan'
    stderr_has warning: "1 of the 2 samples" "sample 2"
    succeeds predict --x huge.csv --json
    json_holds '.non_finite == 1 and .classes.dense_1[0] != null and .class_names.dense_1[1] == null'
    refuses 1 "gate failed" "not finite" -- eval --x huge.csv --min accuracy=0
    sed -i 2d huge.csv
    succeeds eval --x huge.csv --report report
    stderr_has warning: "1 of the 1 samples"
}

@test "a loss that clips its probabilities does not hide an infinity from a gate" {
    model odd bce accuracy '{type: Dense, units: 1, kernel_initializer: ones}'
    succeeds train s.yaml --set model.layers.0.kernel_initializer=ones
    printf 'a,b,c,odd\n3e38,3e38,3e38,1\n' >huge.csv
    refuses 1 "not finite" -- eval --x huge.csv --max loss=100
}
