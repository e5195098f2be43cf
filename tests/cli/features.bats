#!/usr/bin/env bats
# `features`: the numbers, categories, dates and gaps of a table as a model's input.

load helpers

# write_spec FEATURES [DATA] [OPTIONS]: a model of train.csv whose layer `seen` shows its input.
write_spec() {
    cat >spec.yaml <<YAML
data:
  train:
    x: {path: train.csv, features: $1${3:+, $3}}
    y: {path: train.csv, columns: y}
  ${2-}
model:
  layers:
    - {type: Rescaling, scale: 1, name: seen}
    - {type: Dense, units: 1}
loss: mse
fit: {epochs: 2, batch_size: 4}
YAML
}

# write_column CELL...: train.csv with those in its column a.
write_column() {
    {
        echo a,y
        printf '%s,1\n' "$@"
    } >train.csv
}

MIXED='{a: {type: Number, bins: 3}, b: Number, kind: Category, day: Date}'

# write_mixed FILE FIRST LAST: those rows of a table with every type of feature, and gaps.
write_mixed() {
    awk -v first="$2" -v last="$3" 'BEGIN {
        print "a,b,kind,day,y"
        for (i = first; i <= last; i++)
            printf "%s,%s,k%d,2024-%02d-%02d,%d\n", i % 7 ? i * i : "", i / 4, i % 3 + int(i / 31) * 5,
                i % 12 + 1, i % 28 + 1, i % 2
    }' >"$1"
}

trains() {
    succeeds train spec.yaml --json "$@"
    run_dir=$(json .run_dir)
}

# reads_as TEXT VALUES: a file of that text gives the model those inputs, to three decimals.
reads_as() {
    printf '%b' "$1" >later.csv
    succeeds predict "$run_dir" --x later.csv --fetch seen --json
    equal "$(json -c '.predictions.seen | map([.] | flatten | map((. * 1000 | round) / 1000 + 0))')" "$2"
}

# fitted: what the latest run learned of its features.
fitted() {
    local file=$run_dir/last.safetensors
    head -c $((8 + $(od -An -tu8 -N8 "$file"))) "$file" | tail -c +9 |
        jq -ce '.__metadata__.decoding | fromjson | .inputs.input.fitted'
}

@test "a Number is standardised, and a gap gets the median and a flag" {
    write_column 1 NA 1 7 '' 1 7 1 1 1 '?' 1 1 # mean 2.2, deviation 2.4
    write_spec '{a: Number}'
    trains
    reads_as 'id,a\n1,7\n2,\n3,-0.2\n' '[[2,0],[-0.5,1],[-1,0]]'
}

@test "a spreadsheet's row of totals draws a warning, but a category of that name does not" {
    write_spec '{a: Category}'
    printf 'a,y\nShell,1\nEsso,2\nTotal,3\n' >train.csv
    succeeds train spec.yaml
    stderr_has 'row 4, the last, looks like'
    printf 'a,y\nTotal,1\nEsso,2\nTotal,3\n' >train.csv
    succeeds train spec.yaml
    stderr_lacks 'looks like'
}

@test "a Number far from zero keeps its digits, and a constant one stays at zero" {
    printf 'a,b,y\n1700000001,5,0\n1700000003,5,1\n' >train.csv
    write_spec '{a: Number, b: Number}'
    trains
    reads_as 'b,a\n9,1700000004\n5,NA\n' '[[2,0],[0,0]]'
}

@test "bins have edges at quantiles of the values and of the distinct values, and are centred" {
    write_column 0 0 0 0 0 0 10 30 # edges 0, 10 and 30; centres 1/4 and 1/8
    write_spec '{a: {type: Number, bins: 2}}'
    trains
    reads_as 'a\n-5\n5\n20\n99\n' '[[-0.25,-0.125],[0.25,-0.125],[0.75,0.375],[0.75,0.875]]'
}

@test "a stray text among numbers is an error, unless it is listed as missing" {
    write_column 1 12a 3
    write_spec '{a: Number}'
    refuses 3 "train.csv: row 3, column 'a': '12a' is not a finite number" -- train spec.yaml
    write_spec '{a: Number}' '' 'missing: [12a, -999]'
    trains
    reads_as 'a\n-999.0\n3\n' '[[0,1],[1,0]]'
    printf 'a\n1\nNA\n' >later.csv
    refuses 3 "later.csv: row 3, column 'a': 'NA'" -- predict "$run_dir" --x later.csv
}

@test "a Category has places for gaps, for rare and unseen values, and for the commonest first" {
    write_column b 3 3.0 3 b rare NA
    write_spec '{a: {type: Category, min_count: 2}}'
    trains
    reads_as 'a,id\n,1\nrare,2\nnew,3\n3,4\nb,5\n' '[[1,0,0,0],[0,1,0,0],[0,1,0,0],[0,0,1,0],[0,0,0,1]]'
    write_spec '{a: {type: Category, max_tokens: 3}}'
    trains
    reads_as 'a,id\n3,1\nb,2\n' '[[0,0,1],[0,1,0]]'
}

@test "a category is the same in any encoding, and in a table of nothing but text" {
    printf 'a,y\ncaf\xe9,1\nNA,0\nNA,1\n' >train.csv
    write_spec '{a: Category}' '' 'missing: []'
    trains
    reads_as 'a\ncafe\xcc\x81\nNA\n' '[[0,0,0,1],[0,0,1,0]]'
    printf 'a,y\nred,yes\nblue,no\nred,yes\n' >train.csv
    trains --set loss=binary_crossentropy --set model.layers.1.activation=sigmoid
    reads_as 'a\nblue\n' '[[0,0,0,1]]'
}

@test "too many places for one-hot are refused with the fix" {
    write_column $(seq 10000)
    write_spec '{a: Category}'
    refuses 3 "column 'a'" "10002 places" max_tokens -- check spec.yaml
}

@test "indices of several columns share an Embedding, beside another input" {
    printf 'user,film,age,y\nann,up,1,1\nann,up,3,2\nbob,it,2,3\n' >train.csv
    cat >spec.yaml <<'YAML'
data:
  train:
    x:
      ids:
        path: train.csv
        features: {user: &index {type: Category, output_mode: int}, film: *index}
      amounts: {path: train.csv, features: {age: Number}}
    y: {path: train.csv, columns: y}
model:
  layers:
    - {type: Embedding, input_dim: 8, output_dim: 2, from: ids}
    - {type: Flatten, name: tastes}
    - {type: Concatenate, from: [tastes, amounts]}
    - {type: Dense, units: 1}
loss: mse
YAML
    trains
    printf 'user,film,age\nbob,up,1\nnew,,1\n' >later.csv
    succeeds predict "$run_dir" --x ids=later.csv --x amounts=later.csv --fetch ids --json
    json_holds '.predictions.ids == [[3, 6], [1, 4]]'
    refuses 2 "need 8 rows" input_dim -- check spec.yaml --set model.layers.0.input_dim=7
    refuses 2 "'film' gives no index" -- check spec.yaml --set data.train.x.ids.features.film=Category
}

@test "a Date is a trend and cycles, in any usual spelling" {
    write_column '1970-01-01 00:00' '1970-01-01 12:00'
    write_spec '{a: Date}'
    trains
    local date six='[0,1,0,0.223,0.975,0.004,1]'
    for date in 1970-01-01T06:00:00.000Z '1/1/1970 6:00 AM' '"January 1, 1970 06:00"' \
        '01-Jan-1970 06:00:00 +02:00' '19700101 06:00'; do
        reads_as "a,id\n$date,1\n" "[$six]"
    done
    printf 'a,id\n21600,1\n' >later.csv
    TZ=EST5 succeeds predict "$run_dir" --fetch seen --json \
        --x '{path: later.csv, features: {a: {type: Date, format: "%s"}}}'
    json_holds '.predictions.seen[0][:2] == [0, 1]'
    printf 'a,id\n1970-02-30,1\n' >later.csv
    refuses 3 "row 2, column 'a': '1970-02-30' is not a date" -- predict "$run_dir" --x later.csv
}

@test "day and month are refused until the training file or the spec says which is first" {
    write_column 01/02/2024 01/04/2024
    write_spec '{a: Date}'
    refuses 3 "column 'a': '01/02/2024' could have the day or the month first" "order: day_first" \
        -- train spec.yaml
    write_spec '{a: {type: Date, format: "%m/%d/%Y"}}'
    trains
    equal "$(fitted | jq '.[0].deviation + 0')" 86400

    write_column 01/02/2024 13/02/2024
    write_spec '{a: Date}'
    trains
    printf 'a,id\n07/02/2024,1\n2024-02-07,2\n' >later.csv
    succeeds predict "$run_dir" --x later.csv --fetch seen --json
    json_holds '.predictions.seen | .[0] == .[1] and .[0][0] == 0'
    write_column 13/02/2024 02/14/2024
    refuses 3 "row 3, column 'a'" "day_first" -- train spec.yaml
}

@test "no validation or test row affects a vocabulary, a bin or a scale" {
    write_mixed train.csv 1 30
    write_spec "$MIXED"
    trains
    local alone
    alone=$(fitted)
    write_mixed other.csv 31 40
    write_spec "$MIXED" 'validation: other.csv
  test: other.csv'
    trains
    equal "$(fitted)" "$alone"
    write_mixed train.csv 1 40
    write_spec "$MIXED" 'validation_split: 0.25'
    trains
    equal "$(fitted)" "$alone"
    trains --set data.validation_split=0.125 --set data.test_split=0.125
    equal "$(fitted)" "$alone"
    write_mixed train.csv 0 40
    trains --set data.train.x.rows=1..40 --set data.train.y.rows=1..40
    equal "$(fitted)" "$alone"
    trains --set data.validation_split=0
    [[ $(fitted) != "$alone" ]]
}

@test "a stratified split leaves its validation rows out of the vocabulary" {
    seq 20 | awk 'BEGIN { print "a,y" } { print "v" $1 "," $1 % 2 }' >train.csv
    write_spec '{a: Category}' 'validation_split: 0.3'
    trains --set data.stratify=true --set loss=binary_crossentropy \
        --set model.layers.1.activation=sigmoid
    equal "$(fitted | jq '.[0].vocabulary | length')" 14
}

@test "features are the same streamed, cached and resumed" {
    write_mixed train.csv 1 40
    write_spec "$MIXED" 'validation_split: 0.25'
    trains
    local losses option
    losses=$(json -c .history.val_loss)
    for option in stream=true cache=samples cache=samples; do
        trains --set "data.pipeline.$option"
        equal "$(json -c .history.val_loss)" "$losses"
    done
    trains --epochs 1
    succeeds train --resume "$run_dir" --epochs 2 --json
    equal "$(json -c .history.val_loss)" "$losses"
    succeeds eval "$run_dir" --split validation --json
    json_holds "(.loss / ${losses}[1] - 1 | fabs) < 1e-5"
}

@test "quantiles of a long column come from a draw of all its rows" {
    seq 100000 | awk 'BEGIN { print "a,y" } { print $1 ",1" }' >train.csv
    write_spec '{a: {type: Number, bins: 2}}'
    trains --epochs 1 --set fit.batch_size=1000
    output=$(fitted)
    json_holds '.[0] | .mean == 50000.5 and (.median - 50000 | fabs) < 1000 and
        .edges[0] == 1 and .edges[-1] == 100000'
}

@test "initial weights bring what was fitted for them" {
    write_mixed train.csv 1 30
    write_spec "$MIXED"
    trains
    local first=$run_dir before
    before=$(fitted)
    write_mixed train.csv 25 70
    trains --init-weights "$first"
    equal "$(fitted)" "$before"
    trains --init-weights "$first" --set data.train.x.features.kind.max_tokens=5
    stderr_has "fitted afresh"
}

@test "a later file may rename the columns, but not change the features" {
    write_column 1 3
    write_spec '{a: Number}'
    trains
    printf 'id,other\n9,4\n' >later.csv
    succeeds predict "$run_dir" --x '{path: later.csv, columns: other}' --fetch seen --json
    json_holds '.predictions.seen | flatten == [2]'
    refuses 3 "no column 'a'" -- predict "$run_dir" --x later.csv
    refuses 2 "not the features" -- predict "$run_dir" --x '{path: later.csv, features: {other: Category}}'
    write_labels later.idx 2
    refuses 3 "features of a table" -- predict "$run_dir" --x later.idx
}

@test "a later file of mostly unseen values or new gaps earns a warning, but one of new names does not" {
    seq 30 | awk 'BEGIN { print "sex,age,name,y" } { print "male," $1 ",n" $1 ",1" }' >train.csv
    write_spec '{sex: Category, age: Number, name: Category}'
    trains
    sed 's/,n/,other/; 1s/otherame/name/' train.csv >later.csv
    succeeds predict "$run_dir" --x later.csv
    stderr_lacks warning
    sed -E 's/^male,[0-9]+/M,/' train.csv >later.csv
    succeeds predict "$run_dir" --x later.csv
    stderr_has "column 'sex' has values that training did not see, such as 'M', in 30 of" \
        "column 'age' has gaps in 30 of"
    printf 'sex,age,name\nMALE.,1,n1\n' >later.csv
    succeeds predict "$run_dir" --x later.csv
    stderr_has "'MALE.', which counts as unseen, though training had 'male'"
}

@test "a target that is also a feature earns a warning" {
    write_column 1 2
    write_spec '{a: Number, y: Number}'
    succeeds check spec.yaml
    stderr_has "is also an input"
}

@test "each trial of a sweep has the width of its own features" {
    write_mixed train.csv 1 40
    write_spec "$MIXED" 'validation_split: 0.25'
    echo 'sweep: {data.train.x.features.kind.max_tokens: [3, 4]}' >>spec.yaml
    succeeds sweep spec.yaml
    equal "$(grep -rh --include=spec.yaml 'input_shape: \[' logs | sort -u | wc -l)" 2
}

@test "mistakes around features are refused with the fix" {
    write_column red blue
    write_spec '{a: Category}'
    refuses 2 "make 4 numbers" "leave the shape out" -- check spec.yaml --set 'model.input_shape=[1]'
    refuses 2 "scale does not go with features" -- check spec.yaml --set data.train.x.scale=2
    refuses 2 "features are for inputs" -- check spec.yaml --set 'data.train.y={path: train.csv, features: {y: Number}}'
    refuses 3 "features: {COLUMN: Category" -- check spec.yaml --set 'data.train.x={path: train.csv, columns: [a, y]}'
    refuses 3 "such as 'red'" "features: {COLUMN: Category" -- check spec.yaml --set 'data.train.x={path: train.csv, columns: a}'
    write_column 1 NA
    refuses 3 "features: {COLUMN: Number" -- check spec.yaml --set 'data.train.x={path: train.csv, columns: a}'
}

@test "input_shape is taken from the data, and recorded" {
    write_column red blue
    write_spec '{a: Category}'
    trains
    grep -F 'input_shape: [4]' "$run_dir/spec.yaml"
    succeeds graph spec.yaml
    stdout_has "[4]"

    printf 'a,b,c,y\n1,2,3,4\n' >train.csv
    trains --set data.train.x=train.csv
    grep -F 'input_shape: [3]' "$run_dir/spec.yaml"

    write_images x.idx 6 4 5
    write_labels y.idx 6
    trains --set 'data.train={x: x.idx, y: y.idx}' --set model.layers.0=Flatten
    grep -F 'input_shape: [4, 5]' "$run_dir/spec.yaml"
    trains --set 'data.train={x: x.idx, y: y.idx}' \
        --set 'model.layers=[{type: Conv2D, filters: 1, kernel_size: 2}, Flatten, {type: Dense, units: 1}]'
    grep -F 'input_shape: [4, 5, 1]' "$run_dir/spec.yaml"
}
