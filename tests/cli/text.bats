#!/usr/bin/env bats
# Texts as input: from a column, from class folders and from --text. tests/readers/test_text.py
# compares their encoding with Keras's.

load helpers

BAG='{type: TextVectorization, output_mode: count}'

# write_spec X [FIRST_LAYERS]: a model of two classes.
write_spec() {
    cat >spec.yaml <<YAML
data:
  train: $1
model:
  layers: [${2:+$2, }{type: Dense, units: 1, activation: sigmoid}]
loss: binary_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.3}
fit: {epochs: 8}
YAML
}

# write_table_spec FEATURES [FIRST_LAYERS]. By their counts, the tokens are film, good, bad and a.
write_table_spec() {
    printf 'body,mood\n"good,\nfilm",up\nbad film,down\na good film,up\n' >train.csv
    write_spec "{x: {path: train.csv, features: $1}, y: {path: train.csv, columns: mood}}" "${2-}"
}

write_folders() {
    mkdir -p reviews/up reviews/down
    printf 'good,\nfilm' >reviews/up/1.txt
    echo 'a good film' >reviews/up/2.TXT
    echo 'bad film' >reviews/down/1.txt
    write_spec "{x: {path: reviews, features: {body: $BAG}}}"
}

trains() {
    succeeds train spec.yaml --json "$@"
    run_dir=$(json .run_dir)
}

# gives INPUTS ARGUMENT...: what the model is given by those arguments of predict.
gives() {
    succeeds predict "$run_dir" --fetch input --json "${@:2}"
    equal "$(json -c '.predictions.input | map(map(. + 0))')" "$1"
}

takes_every_form_of_text() {
    local both='[[1,0,2,0,0],[0,1,0,1,0]]'
    mkdir new
    echo 'Good, good body' >new/a.txt
    printf '\xff\xfeb\0a\0d\0 \0f\0i\0l\0m\0' >new/b.txt
    printf 'id,body\n1,"Good, good\nbody"\n2,bad film\n' >new.csv
    gives "$both" --text 'Good, good body' --text 'bad film'
    gives "$both" --x new.csv
    gives "$both" --x new
    gives "$both" --x 'new/*.txt'
    gives '[[1,0,2,0,0]]' --x new/a.txt
    printf 'body\nbad\nfilm\n' >column.csv
    gives '[[0,0,0,1,0],[0,1,0,0,0]]' --x column.csv
    succeeds eval "$run_dir" --x reviews --json
    json_holds '.samples == 3 and .accuracy == 1'
}

@test "a model of a column takes a table, a folder, files and --text alike" {
    write_folders
    write_table_spec "{body: $BAG}"
    trains
    takes_every_form_of_text
    cp new.csv table.txt
    gives '[[1,0,2,0,0],[0,1,0,1,0]]' --x table.txt
}

@test "so does a model of class folders" {
    write_folders
    trains
    takes_every_form_of_text
    succeeds predict "$run_dir" --x new
    stdout_has 'new/a.txt' ',up' ',down'
}

@test "a changed text file keeps a streamed run from resuming" {
    write_folders
    trains --set data.pipeline.stream=true
    succeeds train --resume "$run_dir" --epochs 9
    echo 'sad film' >reviews/down/1.txt
    expect_exit 3 "$CNET" train --resume "$run_dir" --epochs 10
}

@test "a folder of texts says what it lacks, and names a file that is no text" {
    write_folders
    printf 'a\0b' >reviews/down/2.txt
    expect_exit 3 "$CNET" train spec.yaml
    stderr_has 'reviews/down/2.txt has a zero byte'
    write_spec reviews
    expect_exit 3 "$CNET" train spec.yaml
    stderr_has 'features: {text: TextVectorization}'
}

@test "an Embedding takes its input_dim from the vocabulary, and one too small is refused" {
    write_table_spec '{body: TextVectorization}' '{type: Embedding, output_dim: 2}, Flatten'
    trains
    grep -q 'input_dim: 6' "$run_dir/spec.yaml"
    gives '[[3,1,0]]' --text 'good grief'
    succeeds predict "$run_dir" --text 'a b c d'
    stderr_has "'body' is cut to the 3 tokens"
    trains --set 'model.input_shape=[3]'
    grep -q 'input_dim: 6' "$run_dir/spec.yaml"
    expect_exit 2 "$CNET" train spec.yaml --set model.layers.0.input_dim=5
    stderr_has "these tokens need 6 rows of an Embedding, but input 'input' takes 5"
    write_table_spec "{body: $BAG}" '{type: Embedding, output_dim: 2}, Flatten'
    expect_exit 2 "$CNET" train spec.yaml
    stderr_has "Embedding needs 'input_dim'"
}

@test "convolutions, pools and positions fit a text whose length the data gives" {
    local filters='{type: Conv1D, filters: 2, kernel_size: 2}, MaxPooling1D, Flatten'
    write_table_spec '{body: TextVectorization}' "{type: Embedding, output_dim: 2}, $filters"
    trains
    gives '[[3,1,0]]' --text 'good grief'
    write_table_spec '{body: TextVectorization}' "{type: Embedding, output_dim: 2}, $filters,
        {type: LSTM, units: 2}"
    refuses 2 'LSTM reads [steps, features]' -- check spec.yaml
    write_table_spec '{body: TextVectorization}' \
        '{type: Embedding, output_dim: 2}, {type: PositionEmbedding, sequence_length: 3}, Flatten'
    succeeds check spec.yaml
    write_table_spec '{body: {type: TextVectorization, output_sequence_length: 4}}' \
        "{type: Embedding, output_dim: 2, input_length: 4}, $filters"
    trains
    gives '[[3,1,0,0]]' --text 'good grief'
}

@test "the layer in a wrapper may have a name, as in Keras" {
    write_table_spec '{body: TextVectorization}' '{type: Embedding, output_dim: 2},
        {type: TimeDistributed, layer: {type: Dense, name: each, units: 2}},
        {type: Bidirectional, layer: {type: GRU, name: both, units: 2}}'
    trains
    tensor "$run_dir/last.safetensors" time_distributed/kernel
}

@test "texts in one input share an Embedding and its padding" {
    write_table_spec '{body: TextVectorization, mood: TextVectorization}' \
        '{type: Embedding, output_dim: 2}, Flatten'
    trains
    grep -q 'input_dim: 10' "$run_dir/spec.yaml"
    printf 'body,mood\nfilm,up\nbad,\n' >new.csv
    gives '[[2,0,0,8],[4,0,0,0]]' --x new.csv
    expect_exit 2 "$CNET" predict "$run_dir" --text good
    stderr_has 'takes something other than one text'
}

@test "a vocabulary is read from a file, which later commands do not need" {
    printf 'bad\r\ngood\r\n' >words
    write_table_spec '{body: {type: TextVectorization, output_mode: count, vocabulary: words}}'
    trains
    rm words
    gives '[[1,0,2]]' --text 'good good film'
}

@test "each fold has the vocabulary of its own training rows" {
    write_table_spec "{body: $BAG}"
    printf 'body,mood\na,up\nb c,down\nd e f,up\ng h i j,down\n' >train.csv
    trains --folds 4
    equal "$(grep -rh --include spec.yaml 'input_shape: \[' "$run_dir"/*/ | tr -dc '0-9\n' | sort -n | xargs)" '7 8 9 10'
    succeeds predict "$run_dir" --text 'a d' --json
    json_holds '.samples == 1'
}
