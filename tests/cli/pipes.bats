#!/usr/bin/env bats
# Specs and data that come through pipes.

load helpers

setup() {
    enter_test_folder
    awk 'BEGIN {
        print "size,town,kind"
        for (i = 0; i < 60; i++) print i % 3 * 10 + i % 7 "," (i % 4 ? "Oslo" : "Rome") ",k" i % 3
    }' >table.csv
    cat >spec.yaml <<'YAML'
data:
  train:
    x: {path: "-", features: {size: Number, town: Category}}
    y: {path: "-", columns: kind}
  test_split: 0.2
model: {layers: [{type: Dense, units: 3, activation: softmax}]}
loss: sparse_categorical_crossentropy
fit: {epochs: 2}
YAML
    sed 's/"-"/table.csv/' spec.yaml >plain.yaml
    export CNET_THREADS=1
}

losses() {
    succeeds train "$@" --json && json -c .history.loss
}

@test "training on standard input, a FIFO or gzip in a pipe is training on the file" {
    local expected
    expected=$(losses plain.yaml)
    equal "$(losses spec.yaml < <(cat table.csv))" "$expected"
    equal "$(losses spec.yaml <table.csv)" "$expected"
    equal "$({ read -r _ && losses spec.yaml; } < <(echo title && gzip <table.csv))" "$expected"
    equal "$(losses spec.yaml --set data.pipeline.stream=true --set fit.shuffle=false < <(cat table.csv))" \
        "$(losses plain.yaml --set fit.shuffle=false)"
    mkfifo queue
    cat table.csv >queue 3>&- &
    sed 's/"-"/queue/' spec.yaml >queue.yaml
    equal "$(losses queue.yaml)" "$expected"
}

@test "a spec from a pipe finds its data from the working directory" {
    local expected
    expected=$(losses plain.yaml)
    equal "$(losses - < <(cat plain.yaml))" "$expected"
    equal "$(losses <(cat plain.yaml))" "$expected"
    succeeds train <(cat plain.yaml) --folds 2
    refuses 3 "/dev/stdin is empty" -- train - < <(cat spec.yaml)
}

@test "eval and predict read tables and arrays from pipes" {
    succeeds train plain.yaml
    equal "$("$CNET" eval --x - < <(gzip <table.csv))" "$("$CNET" eval --x table.csv)"
    equal "$("$CNET" predict --x <(cat table.csv) --keep town)" "$("$CNET" predict --x table.csv --keep town)"
    write_tiny_spec
    succeeds train tiny.yaml
    equal "$("$CNET" eval --x <(gzip <test-x.idx) --y - < <(cat test-y.idx))" "$("$CNET" eval)"
    equal "$("$CNET" predict --x - < <(gzip <test-x.idx))" "$("$CNET" predict --x test-x.idx)"
}

@test "a model comes through a pipe, as a checkpoint or as its spec" {
    succeeds train <(cat plain.yaml) --json
    local model expected
    model=$(json .run_dir)/last.safetensors
    expected=$("$CNET" predict "$model" --x table.csv)
    succeeds predict <(cat "$model") --x - <table.csv
    equal "$output" "$expected"
    succeeds predict - --x table.csv < <(cat "$model")
    equal "$output" "$expected"
    succeeds predict <(cat plain.yaml) --x table.csv
    equal "$output" "$expected"
    succeeds export <(cat "$model") --onnx model.onnx
    refuses 3 damaged -- eval <(head -c -4 "$model" && echo abc)
}

@test "one image comes through a pipe too" {
    local image=$REPO/tests/data/images/rgb.png
    mkdir -p photos/{a,b}
    cp "$image" photos/a && cp "$image" photos/b
    succeeds train plain.yaml --set 'data={train: {x: {path: photos, resize: 2}}}' \
        --set 'model={input_shape: [2, 2, 3], layers: [Flatten, {type: Dense, units: 2, activation: softmax}]}'
    equal "$("$CNET" predict --x - --columns p_a < <(cat "$image"))" "$("$CNET" predict --x "$image" --columns p_a)"
}

@test "init writes a spec that reads standard input too" {
    succeeds init - --target kind -o piped.yaml < <(gzip <table.csv)
    stderr_has "pipe the same data"
    succeeds init table.csv --target kind -o filed.yaml
    diff <(sed 's/ *#.*//; s/"-"/table.csv/' piped.yaml) <(sed 's/ *#.*//' filed.yaml)
    succeeds train piped.yaml --epochs 1 --folds 2 < <(cat table.csv)
}

@test "a later command needs the pipe's data again, and notices other data" {
    succeeds train spec.yaml --json < <(cat table.csv)
    local run_dir
    run_dir=$(json .run_dir)
    refuses 3 "/dev/stdin is empty; pipe the data" -- train --resume "$run_dir" --epochs 3 </dev/null
    refuses 3 "has changed" -- train --resume "$run_dir" --epochs 3 < <(sed 2d table.csv)
    succeeds train --resume "$run_dir" --epochs 3 < <(cat table.csv)
    succeeds eval < <(cat table.csv)
    sed 's|"-"|/dev/fd/7|' spec.yaml >numbered.yaml
    succeeds train numbered.yaml 7< <(cat table.csv)
    refuses 3 "lasts for one command" -- eval
}

@test "a pipe that memory cannot hold is refused" {
    skip_if_sanitized
    limited() { (ulimit -v 200000 && exec "$CNET" "$@"); }
    expect_exit 5 limited init - < <(yes 1,2,3 2>&-)
    stderr_has "a pipe is held in memory" "save the data to a file"
}
