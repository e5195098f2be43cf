#!/usr/bin/env bats
# Later splits, later files and fine-tuning read data as training did; and the names of classes.

load helpers

# write_spec DATA [UNITS=1]: a model whose layer `seen` shows its two inputs as they were read. With
# several units it classifies.
write_spec() {
    local units=${2:-1} activation=linear loss=mse metric=mae
    ((units == 1)) || activation=softmax loss=sparse_categorical_crossentropy metric=accuracy
    cat >spec.yaml <<YAML
data: $1
model:
  input_shape: [2]
  layers:
    - {type: Rescaling, scale: 1, name: seen}
    - {type: Dense, units: $units, activation: $activation}
loss: $loss
metrics: [$metric]
optimizer: {type: Adam, learning_rate: 0.3}
fit: {epochs: $((units == 1 ? 1 : 20))}
YAML
}

# write_classes FILE A B C: three classes that a line can tell apart.
write_classes() {
    printf 'a,b,label\n3,0,%s\n0,3,%s\n-3,-3,%s\n' "${@:2}" >"$1"
}

trains() {
    succeeds train spec.yaml --json "$@"
    run_dir=$(json .run_dir)
}

# reads_as TEXT VALUES: a file of that text gives the model those inputs.
reads_as() {
    printf '%b' "$1" >later
    succeeds predict "$run_dir" --x later --fetch seen --json
    json_holds ".predictions.seen == $2"
}

# names_are FILE NAMES NUMBERS: the classes that the model gives its rows.
names_are() {
    succeeds predict "$run_dir" --x "$1" --json
    equal "$(json -c '[.class_names[], .classes[]]')" "[$2,$3]"
}

@test "validation and test take over every option, unless they set their own" {
    printf 'a,b,y\n1,2,3000\n2,1,5000\n' >t.csv
    printf 'a,b,y\n1,2,4\n2,1,6\n' >scaled.csv
    write_spec '{train: {x: t.csv, y: {path: t.csv, scale: 1/1000, offset: 1}}, validation: t.csv,
        test: {x: scaled.csv, y: {path: scaled.csv, scale: 1, offset: 0}}}'
    trains
    local mae
    mae=$(json '.history.val_mae[0]')
    json_holds '.history.val_mae[0] < 20'
    stderr_has "t.csv with scale: 0.001, offset: 1, as in training"
    for where in "--split validation" "--split test" "--x t.csv"; do
        # shellcheck disable=SC2086
        succeeds eval "$run_dir" $where --json
        json_holds "[.. | .mae? | numbers][0] == $mae"
    done
}

@test "a run that began before splits inherited goes on as it began, and says so" {
    printf 'a,b,y\n1,2,3000\n2,1,5000\n' >t.csv
    write_spec '{train: {x: t.csv, y: {path: t.csv, scale: 1/1000}}, validation: t.csv}'
    trains --set 'data.validation={x: t.csv, y: {path: t.csv, scale: 1}}'
    local unscaled
    unscaled=$(jq .data "$run_dir/run.json")
    trains
    jq "del(.reading_version) | .data = $unscaled" "$run_dir/run.json" >old.json
    mv old.json "$run_dir/run.json"
    for epochs in 2 3; do
        succeeds train --resume "$run_dir" --epochs "$epochs" --json
        stderr_has warning "without the training data's scale"
        json_holds '.history.val_mae[-1] > 3000'
    done
}

@test "a later table has training's dialect, unless it plainly has another" {
    printf 'a;b;y;version\n1.200;0,5;1;1.5\n1.300;2;2;2.5\n' >t.csv
    write_spec '{train: {x: {path: t.csv, columns: a..b, decimal: ","}, y: t.csv}}'
    trains
    reads_as 'a;b;version\n1.200;950;1.5\n' '[[1200,950]]'
    reads_as 'b,a\n1.250,3\n' '[[3,1.25]]'
    reads_as 'a;b\n1.25;0.5\n' '[[1.25,0.5]]'
    reads_as '1,5;2,5\n3,5;4\n' '[[1.5,2.5],[3.5,4]]'
    printf 'a\tb\n1.200\t3\n' >t.tsv
    refuses 3 t.tsv "set decimal" -- predict "$run_dir" --x t.tsv
}

@test "a checkpoint that has the dialect only in its spec keeps it too" {
    printf 'a;b;y\n1.200;0,5;1\n1.300;2;2\n' >t.csv
    write_spec '{train: {x: {path: t.csv, decimal: ","}, y: t.csv}}'
    trains
    local file=$run_dir/last.safetensors size header
    size=$(($(od -An -tu8 -N8 "$file")))
    header=$(head -c $((8 + size)) "$file" | tail -c +9 | jq -c '.__metadata__ |= {spec,
        decoding: ({inputs: {input: {format: "CSV", columns: ["a", "b"]}}} | tojson)}')
    { head -c 8 "$file" && printf '%-*s' "$size" "$header" && tail -c +$((9 + size)) "$file"; } \
        >old.safetensors
    mv old.safetensors "$file"
    reads_as 'a\tb\n1.200\t0,5\n' '[[1200,0.5]]'
    reads_as 'a;b\n1.200;950\n' '[[1200,950]]'
}

@test "a stated delimiter, a header of numbers and an order of columns carry over" {
    printf '2020:2021:y\n1:2:3\n4:6:5\n' >t.csv
    write_spec '{train: {x: {path: t.csv, delimiter: ":", header: true}, y: t.csv}}'
    trains
    reads_as '2021:2020\n7:9\n1:5\n' '[[9,7],[5,1]]'
    printf '1,5\n7,3\n' >x.csv
    printf '1\n2\n' >y.csv
    write_spec '{train: {x: {path: x.csv, columns: [1, 0], header: false}, y: y.csv}}'
    trains
    reads_as '4,8\n' '[[8,4]]'
    reads_as 'p;q\n4;8\n' '[[8,4]]'
}

@test "fine-tuning keeps columns and class numbers, and replays from its spec" {
    write_classes t.csv cat dog fox
    write_spec '{train: t.csv}' 3
    trains
    local first=$run_dir still=(--epochs 1 --set optimizer.learning_rate=0)
    printf 'b,a,kind\n3,0,dog\n-3,-3,fox\n' >swapped.csv
    trains --init-weights "$first" "${still[@]}" \
        --set 'data.train={x: swapped.csv, y: {path: swapped.csv, columns: kind}}'
    json_holds '.history.accuracy == [1]'
    stderr_lacks warning
    write_classes new.csv cat dog ant
    trains --init-weights "$first" "${still[@]}" --set data.train=new.csv
    stderr_has warning "class 2 was 'fox' and is now 'ant'"
    names_are new.csv '["cat","dog","ant"]' '[0,1,2]'
    succeeds train "$run_dir/spec.yaml" --json
    equal "$(tensor_sum "$(json .run_dir)/last.safetensors")" \
        "$(tensor_sum "$run_dir/last.safetensors")"
    sed 1s/a,b/p,q/ t.csv >renamed.csv
    trains --init-weights "$first" "${still[@]}" --set data.train=renamed.csv
    stderr_has warning "'p' in place of 'a'"
}

@test "fine-tuning takes over options, or warns that the data does not bear them" {
    write_classes t.csv 1 2 3
    write_spec '{train: {x: t.csv, y: {path: t.csv, label_offset: 1}}}' 3
    trains
    local again=(--init-weights "$run_dir" --epochs 1 --set optimizer.learning_rate=0)
    trains "${again[@]}" --set data.train=t.csv
    json_holds '.history.accuracy == [1]'
    write_classes from0.csv 0 1 2
    trains "${again[@]}" --set data.train=from0.csv
    json_holds '.history.accuracy == [1]'
    stderr_has warning "label_offset: 1"
}

@test "a moved project is told about --data-dir" {
    mkdir project
    write_classes project/t.csv 0 1 2
    write_spec '{dir: project, train: t.csv, test: t.csv}' 3
    trains --epochs 1
    mv project moved
    refuses 3 t.csv --data-dir -- eval "$run_dir"
    refuses 3 t.csv --data-dir -- train --resume "$run_dir" --epochs 2
}

@test "numbers are class names on request, in tables and in arrays" {
    write_classes t.csv 10 3.0 5
    write_spec '{train: t.csv}' 3
    refuses 3 "labels found are 3.0, 5, 10" "classes: true" -- train spec.yaml
    stderr_lacks label_offset
    trains --set 'data.train={x: t.csv, y: {path: t.csv, classes: true}}'
    names_are t.csv '["10","3","5"]' '[2,0,1]'
    { idx_header 8 3 && bytes 10 3 5; } >y.idx
    succeeds eval "$run_dir" --x t.csv --y y.idx --min accuracy=1
    trains --set 'data.train={x: {path: t.csv, columns: a..b}, y: {path: y.idx, classes: true}}'
    names_are t.csv '["10","3","5"]' '[2,0,1]'
}

@test "a list numbers the classes, and a map gives their other spellings" {
    write_classes t.csv NA EU AS
    write_spec '{train: {x: t.csv, y: {path: t.csv, classes: [NA, EU, AS]}}}' 3
    trains
    names_are t.csv '["NA","EU","AS"]' '[0,1,2]'
    write_classes dots.csv NA. EU. AS
    succeeds eval "$run_dir" --x dots.csv --y '{path: dots.csv, classes: {NA.: NA, EU: [EU.]}}' \
        --min accuracy=1
    refuses 2 "'AS' was not class 0" -- eval "$run_dir" --x t.csv \
        --y '{path: t.csv, classes: [AS, EU, NA]}'
    refuses 2 "listed twice" -- train spec.yaml --set 'data.train.y.classes=[1, 1.0]'
}

@test "two spellings of an accent are one class" {
    write_classes t.csv $'caf\xc3\xa9' tea $'cafe\xcc\x81'
    write_spec '{train: t.csv}' 2
    trains
    names_are t.csv $'["caf\xc3\xa9","tea","caf\xc3\xa9"]' '[0,1,0]'
}

# trains_on TEXT FEATURES: a table with those features, and a column y.
trains_on() {
    printf '%b' "$1" >t.csv
    write_spec "{train: {x: {path: t.csv, features: $2}, y: {path: t.csv, columns: y}}}"
    trains --set model.input_shape=null
}

@test "among words alone, a header with other names draws a warning" {
    trains_on 'c,d,y\na,u,1\nb,v,2\na,v,1\n' '{c: Category, d: Category}'
    printf 'colour,size\na,u\n' >later.csv
    succeeds predict "$run_dir" --x later.csv
    stderr_has "later.csv: row 1 is no header with the training table's names"
    succeeds predict "$run_dir" --x '{path: later.csv, header: false}'
    stderr_lacks warning
}

@test "a no-break space around a category is trimmed in Windows-1252 too" {
    trains_on 'c,y\ncaf\xc3\xa9,1\ntea,2\n' '{c: Category}'
    reads_as 'c\ncaf\xe9\xa0\n\xa0tea\n' '[[0, 0, 1, 0], [0, 0, 0, 1]]'
}

@test "a gap that opens a table of one column is not its header" {
    trains_on 'a,y\n1,1\n3,2\n' '{a: Number}'
    reads_as 'a\nNA\n2\n2\n' '[[0], [0], [0]]'
}
