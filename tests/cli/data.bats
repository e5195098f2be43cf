#!/usr/bin/env bats
# Tables, arrays, images and TFRecords. tests/data/write_fixtures.py describes the files.

load helpers

setup() {
    enter_test_folder
    cp -r "$REPO"/tests/data/rows/* .
    cat >spec.yaml <<'YAML'
data: {train: {x: x.npy, y: y.npy}}
model:
  input_shape: [4, 5, 3]
  layers: [{type: Rescaling, scale: 1/128}, Flatten, {type: Dense, units: 3, activation: softmax}]
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: Adam
fit: {epochs: 2, batch_size: 5, shuffle: false}
YAML
}

# losses TRAIN [ARGUMENT...]: trains on that split, and leaves each epoch's loss in $losses.
losses() {
    succeeds train spec.yaml --json --set "data.train=$1" "${@:2}"
    json_holds '.history.loss | length == 2 and all(. > 0)'
    losses=$(json -c .history.loss)
}

@test "the same rows give the same loss in every lossless format, streamed or not" {
    { idx_header 8 12 4 5 3 && tail -c 720 x.npy; } >x.idx
    gzip -k kaggle.csv
    losses '{x: x.npy, y: y.npy}'
    local expected=$losses
    for split in '{x: x.idx, y: y.npy}' '{x: fortran.npy, y: y.npy}' keras.npz kaggle.csv \
        kaggle.csv.gz '{x: plain.tsv, y: {path: plain.tsv, columns: 60}}' classes \
        '{x: paths.csv, y: {path: paths.csv, columns: kind}}' 'shard-*' \
        '{x: {path: shard-*, key: floats}}'; do
        for stream in false true; do
            losses "$split" --set "data.pipeline.stream=$stream"
            equal "$split $losses" "$split $expected"
        done
    done
}

@test "a shuffled stream trains alike with any readers, queue or cache" {
    local common=(--set fit.shuffle=true --set data.pipeline.shuffle_buffer=8)
    losses classes
    local in_order=$losses
    losses classes "${common[@]}"
    local expected=$losses
    [[ $expected != "$in_order" ]]
    for setting in threads=1 threads=5 capacity=1 prefetch=2 cache=memory cache=decoded; do
        losses classes "${common[@]}" --set data.pipeline.stream=true --set "data.pipeline.$setting"
        equal "$losses" "$expected"
    done
    [[ -s decoded ]]
}

@test "a European spreadsheet is the same as the clean table" {
    losses kaggle.csv
    local expected=$losses
    {
        printf '\xef\xbb\xbfDigits\r\n\r\n'
        sed -E 's/,/;/g; 2,$s/;([0-9]+)/;\1,0/g; s/$/\r/' kaggle.csv
        printf ';;;\r\n'
    } >saved.csv
    losses saved.csv
    equal "$losses" "$expected"
    sed -i '6s/;[^;]*/;oops/2' saved.csv
    refuses 3 "saved.csv: row 6, column 3 ('pixel1')" oops -- train spec.yaml --set data.train=saved.csv
}

@test "class folders keep Keras's order, and hidden files stay out" {
    losses classes
    local expected=$losses
    mkdir classes/.ipynb_checkpoints
    cp classes/2/04.png classes/.ipynb_checkpoints
    touch classes/.DS_Store classes/2/._04.png
    mv classes/2/04.png classes/2/04.JPG
    losses classes
    equal "$losses" "$expected"

    # A folder with one class still gets that class's number.
    mkdir some
    cp -r classes/cat some
    succeeds eval --x some --json
    local loss
    loss=$(json .loss)
    { echo file,label && tail -4 paths.csv; } >last.csv
    succeeds eval --x last.csv --json
    json_holds ".samples == 4 and .loss == $loss"
    succeeds eval --x x.npy --y y.npy
    stderr_has warning "class 0 was the one named '10'"
}

@test "predict needs no options for an image, a folder, or a table without labels" {
    losses '{x: {path: classes, resize: [4, 5]}}'
    cp "$REPO/tests/data/images/rgb.jpg" larger.jpg
    succeeds predict --x larger.jpg
    stdout_has larger.jpg cat
    succeeds predict --x classes/cat
    stdout_has 08.png 11.png

    losses kaggle.csv
    succeeds predict --x x.npy
    local expected=$output
    cut -d , -f 2- kaggle.csv >unlabelled.csv
    succeeds predict --x unlabelled.csv
    equal "$output" "$expected"
}

@test "a corrupt image is named, or skipped and counted on request" {
    head -c 60 classes/2/05.png >classes/2/05b.png
    for stream in false true; do
        refuses 3 classes/2/05b.png truncated -- \
            train spec.yaml --set data.train=classes --set "data.pipeline.stream=$stream"
    done
    losses classes --set 'data.pipeline={stream: true, skip_corrupt: true}'
    stderr_has "skipped 1 corrupt" 05b.png
    local skipping=$losses
    rm classes/2/05b.png
    losses classes
    equal "$skipping" "$losses"
}

@test "a corrupt record is named by its shard" {
    truncate -s -9 shard-0.tfrecord
    refuses 3 "shard-0.tfrecord: record 7" truncated -- train spec.yaml --set 'data.train=shard-*'
}

@test "the example specs learn their synthetic data" {
    skip_if_sanitized
    "$REPO/scripts/make-example-data" made
    succeeds train "$REPO/specs/flowers-table.yaml" --data-dir made/flowers
    succeeds eval --min accuracy=0.9
    succeeds train "$REPO/specs/shapes-folder.yaml" --data-dir made/shapes
    succeeds eval --min accuracy=0.9
}

@test "predict names the file of each row of a table of paths" {
    losses classes
    succeeds predict --x '{path: paths.csv, columns: file}'
    equal "$(cut -d, -f1 <<<"$output")" "$(cut -d, -f1 paths.csv)"
    succeeds predict --x '{path: paths.csv, columns: file}' --json
    equal "$(json '.files[]')" "$(sed 1d paths.csv | cut -d, -f1)"
}

@test "the worst mistakes name their files" {
    losses classes
    local table row file
    sed '1s/kind/label/' paths.csv >labelled.csv
    for table in classes labelled.csv; do
        succeeds eval --x "$table" --report report
        equal "$(head -1 report/worst_mistakes.csv | cut -d, -f1,8)" sample,file
        IFS=, read -r row file < <(sed -n 2p report/worst_mistakes.csv | cut -d, -f1,8)
        equal "$file" "$(sed -n "$((row + 2))p" paths.csv | cut -d, -f1)"
    done
}

@test "a run's spec has only the options that a source uses, and replays" {
    losses '{x: {path: x.npy, key: null, dtype: auto, transpose: false}, y: y.npy}'
    local spec
    spec=$(json .run_dir)/spec.yaml
    equal "$(grep -Ec 'columns|key|dtype|resize|label_offset|header|delimiter|decimal' "$spec")" 0
    grep -q 'transpose: false' "$spec"
    succeeds train "$spec" --json
    equal "$(json -c .history.loss)" "$losses"
}

@test "data that does not fit the model is refused with the likely fix" {
    refuses 3 y.npy "put Flatten" -- check spec.yaml --set model.layers.1=ReLU
    refuses 3 y.npy "1 unit" sparse_categorical_crossentropy -- check spec.yaml --set loss=mse
    refuses 3 kaggle.csv "'60..1' runs backwards" -- \
        check spec.yaml --set 'data.train.x={path: kaggle.csv, columns: 60..1}'
    LC_ALL=C sed "1s/'[<|]i[1248]'/'|S1'/; 1s/'[<|]u[1248]'/'|S1'/" y.npy >names.npy
    refuses 3 names.npy "holds text" numpy.unique -- check spec.yaml --set data.train.y=names.npy
}
