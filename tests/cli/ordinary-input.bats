#!/usr/bin/env bats
# Tables and specs as people have them are read, or refused with the right advice.

load helpers

setup() {
    enter_test_folder
    printf 'a,b,y\n1,2,3\n4,5,6\n' >t.csv
    cat >spec.yaml <<'YAML'
data: {train: t.csv}
model:
  input_shape: [2]
  layers: [{type: Rescaling, scale: 1, name: seen}, {type: Dense, units: 1}]
loss: mse
YAML
}

# reads TABLE OPTIONS: with these options, the table's samples are 1,2 and 4,5.
reads() {
    printf '%b' "$1" >table
    succeeds predict --x "{path: table, $2}" --fetch seen
    equal "$1: ${output#*$'\n'}" "$1: 1,2"$'\n'"4,5"
}

# resolved TEXT...: the latest run's spec has these, and the last command's output was its JSON.
resolved() {
    output=$(<"$(json .run_dir)/spec.yaml")
    stdout_has "$@"
}

@test "blanks separate cells, with words, tabs and quotes among them" {
    succeeds train spec.yaml
    reads 'P01   1.0  2.0   cp\nP02   4.0  5.0   im \n' 'columns: 1..2'
    reads '9.5   1   2\t"blue estate car"\n8.5   4   5\t"van"\n' 'columns: 1..2'
    reads '1\t2 "a b"\n4 5\t"c"\n' 'columns: 0..1, delimiter: space'
    reads '# a b y\n1 2 3\n4 5 6\n' 'columns: [a, b]'
    reads 'a\tb\n1\t2\n4\t5\n' 'delimiter: tab'
    reads '1\t7 8 9\t2\n4\t6 7 8\t5\n' 'columns: [0, 2], header: false'
}

@test "blanks within the labels of a single column separate nothing" {
    printf 'a,b\n1,2\n4,5\n7,8\n' >t.csv
    for labels in 'size 1.5\nsize 2.5\nsize 1.5\n' 'label\nT 3 2019\nT 3 2020\nT 3 2019\n'; do
        printf '%b' "$labels" >y.csv
        succeeds train spec.yaml --set data.train.y=y.csv --set loss=binary_crossentropy \
            --set model.layers.1.activation=sigmoid
        succeeds predict --x t.csv
        stdout_has "p_$(tail -n 1 y.csv)"
    done
}

@test "a column is found however its accents are spelt" {
    succeeds train spec.yaml
    reads 'b,cafe\xcc\x81\n2,1\n5,4\n' $'columns: [caf\xc3\xa9, b]'
}

@test "a header with one cell too few names all but R's row names" {
    succeeds train spec.yaml
    reads '"a"\t"b"\t"y"\n"1"\t1\t2\t3\n"2"\t4\t5\t6\n' 'columns: [a, b]'
    stderr_has 'the header has 3 cells and the rows have 4'
    reads '"a" "b"\n"Mazda RX4" 1 2\n"Valiant" 4 5\n' 'columns: [a, b]'
    reads 'a,b\n1,2,\n4,5,\n' 'columns: [a, b]'
    stderr_lacks header
    reads 'id,a,b\n0.5,1,2,3\n0.5,4,5,6\n' 'columns: [a, b]'
    stderr_has 'warning: table: the header has one cell fewer'
}

@test "predict says which rows have no line" {
    succeeds train spec.yaml
    reads 'a,b\n1,2\n,\n4,5\n"",""\n' 'header: true'
    stderr_has 'warning: table: row 3 and 1 more have only empty cells'
    reads ',\n1,2\n4,5\n' 'header: false'
    stderr_has 'row 1 has only empty cells'
    reads 'a,b\n\n1,2\n\n4,5\n\n' 'header: true'
    stderr_lacks 'passed over'
    succeeds train spec.yaml --set 'model.input_shape=[1]' --set data.train.x.columns=a
    printf 'a\n1\n\n4\n\n\n' >table
    succeeds predict --x table
    stderr_has 'row 3 has only empty cells'
}

@test "a first row that could be data is not taken for a header or a title in silence" {
    local by_index='data.train={x: {path: t.csv, columns: 0..1}, y: {path: t.csv, columns: 2}}'
    succeeds check spec.yaml --set "$by_index"
    stderr_lacks 'row 1'
    printf '<0.1,<0.1,2\n1,2,3\n4,5,6\n' >t.csv
    succeeds check spec.yaml --set "$by_index"
    stderr_has 'row 1 is taken as the header' 'header: false'
    printf '7\n1,2,3\n4,5,6\n' >t.csv
    succeeds check spec.yaml --set "$by_index"
    stderr_has 'row 1 is passed over as a title'
}

@test "text, gaps and empty columns are called what they are" {
    printf 'review,y\nA fine film.,1\nToo long.,0\n' >t.csv
    refuses 3 "column 1 ('review'): it holds text such as 'A fine film.'" -- train spec.yaml
    printf 'a,b,label\n1,2,rust\n4,5,rust scab\n' >t.csv
    refuses 3 '2 columns of 0 and 1' -- train spec.yaml --set loss=binary_crossentropy \
        --set 'model.layers.1={type: Dense, units: 2, activation: sigmoid}'
    printf 'a,b,y\n1,,3\n4,5,6\n' >t.csv
    refuses 3 'missing value' skip_corrupt -- train spec.yaml
    printf 'a,b,kind,notes\n1,2,cat,\n4,5,dog,\n' >t.csv
    refuses 3 "column 4 ('notes'): the column seems to be empty" -- train spec.yaml \
        --set data.train.x.columns=0..1 --set data.train.y.columns=-1 \
        --set loss=binary_crossentropy --set model.layers.1.activation=sigmoid
}

@test "a row may have 32 MiB and no more" {
    long_row() {
        printf 'a,b,y,note\n'
        printf '1,2,3,x\n%.0s' {1..9}
        printf '4,5,6,'
        head -c $(((32 << 20) - 6 + $1)) /dev/zero | tr '\0' x
        printf '%b' "$2"
    }
    long_row 0 '\r\n' >t.csv
    succeeds check spec.yaml --set data.train.x.columns=a..b
    for end in '\n' ''; do
        long_row 1 "$end" >t.csv
        refuses 3 'row 11 is longer than the limit' -- check spec.yaml --set data.train.x.columns=a..b
    done
}

@test "a no-break space in a spec is a space, except in quotes and within a word" {
    local space=$'\xc2\xa0'
    printf 'a%sb,c%s:,y\n1,2,3\n4,5,6\n' "$space" "$space" >t.csv
    sed -i "1c data: {train: {x: {path:${space}t.csv$space, columns: [a${space}b, 'c$space:']}}}" spec.yaml
    printf 'fit:%s# it'\''s short\n%s%sepochs%s:%s2\n' "$space"{,,,,} >>spec.yaml
    succeeds train spec.yaml --json
    json_holds '.history.loss | length == 2'
    succeeds train "$(json .run_dir)/spec.yaml"
}

@test "a spec that was pasted with its fence is told so" {
    sed -i $'1i \x60\x60\x60yaml' spec.yaml
    refuses 2 "spec.yaml:1:1: this line is Markdown's fence" -- check spec.yaml
}

@test "a spec in JSON may have surrogate pairs" {
    printf '%s' '{"name":"go \ud83d\ude80 \\ud83d\\ude80","data":{"train":"t.csv"},"loss":"mse",' \
        '"model":{"input_shape":[2],"layers":[{"type":"Dense","units":1}]}}' >spec.json
    succeeds check spec.json --json
    equal "$(json .name)" $'go \xf0\x9f\x9a\x80 \\ud83d\\ude80'
}

@test "--set reaches beneath short forms and defaults, and choices have any case" {
    succeeds train spec.yaml --json --set data.train.x.header=true --set data.train.y.scale=2 \
        --set optimizer.learning_rate=0.25 --set metrics=mae --set metrics.1=mse \
        --set model.layers.1.activation=TANH
    json_holds '.history | has("mae") and has("mse")'
    resolved 'header: true' 'scale: 2' 'type: RMSprop' 'learning_rate: 0.25' 'activation: tanh'
    printf 'sweep: {optimizer.learning_rate: [0.1, 0.2]}\n' >>spec.yaml
    succeeds sweep spec.yaml --set data.validation=t.csv
}

@test "~ is the home folder in specs and in options" {
    mkdir home
    mv t.csv home
    export HOME=$PWD/home
    succeeds train spec.yaml --set 'data.train=~/t.csv' --set 'logs.dir=~/runs'
    succeeds check spec.yaml --set 'data.dir=~'
    succeeds check spec.yaml '--data-dir=~'
    succeeds predict home/runs '--x=~/t.csv' '--output=~/out.csv'
    equal "$(wc -l <home/out.csv)" 3
    [[ ! -e ./~ ]]
}

@test "a name that only Keras has is not taken for a typo" {
    local assignment
    for assignment in metrics=SpecificityAtSensitivity metrics=poisson loss=squared_hinge \
        optimizer=ftrl model.layers.0=ConvLSTM3D callbacks=RemoteMonitor \
        model.layers.1.activation=softsign model.layers.1.kernel_constraint=RadialConstraint; do
        refuses 2 'not supported' -- check spec.yaml --set "$assignment"
        stderr_lacks 'did you mean'
    done
    refuses 2 "did you mean 'Conv2D'" -- check spec.yaml --set model.layers.0=conv_2d
    refuses 2 "did you mean 'Dense'" -- check spec.yaml --set model.layers.0=Dens
}
