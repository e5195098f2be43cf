#!/usr/bin/env bats
# cnet predict: which rows it takes, and which columns it writes.

# shellcheck disable=SC2016  # The dollars in single quotes are awk's and jq's.

load helpers

# A table of 40 rows: `big` and `odd` are 0 or 1, and `size` is a number.
setup() {
    enter_test_folder
    awk 'BEGIN {
        print "id,a,b,big,odd,size"
        for (i = 0; i < 40; i++) {
            a = i * 7 % 10; b = i % 2
            printf "%03d,%g,%d,%d,%d,%g\n", i, a / 10, b, (a > 4), b, a / 5 + b
        }
    }' >table.csv
}

# trains COLUMNS LAYER LOSS [ARGUMENT...]
trains() {
    cat >spec.yaml <<YAML
data:
  train:
    x: {path: table.csv, columns: [a, b]}
    y: {path: table.csv, columns: [$1]}
  validation_split: 0.25
model: {input_shape: [2], layers: [{type: Dense, name: out, $2}]}
loss: $3
optimizer: {type: Adam, learning_rate: 0.1}
fit: {epochs: 8, batch_size: 8}
YAML
    succeeds train spec.yaml "${@:4}"
}

trains_classifier() {
    trains big "units: 1, activation: sigmoid" binary_crossentropy "$@"
}

# column N: that column of the last command's rows, on one line.
column() {
    tail -n +2 <<<"$output" | cut -d, -f "$1" | paste -sd ' '
}

@test "one command writes a submission" {
    trains_classifier
    cut -d, -f 1-3 table.csv >test.csv
    succeeds predict --x test.csv
    equal "${lines[0]}" class,class_name,p_0,p_1
    local classes
    classes=$(column 2)
    succeeds predict --x test.csv --keep id --columns id,Answer=class_name -o submission.csv
    output=$(cat submission.csv)
    equal "$(head -n 1 submission.csv)" id,Answer
    equal "$(column 1)" "$(seq -f %03g -s ' ' 0 39)"
    equal "$(column 2)" "$classes"
    succeeds predict --x test.csv --keep id --columns id,big
    equal "$(column 2)" "$classes"
}

@test "--keep copies cells as they are, whatever the dialect" {
    trains_classifier
    printf '%s\r\n' 'note;a;b;"x,y"' '=1+1;0,50;1;1' '" say ""hi""; ";0,25;0;2' '' \
        $'"two\nlines";1,00;1;3' ';0,10;0;4' ' -id ;0,10;0;5' >odd.csv
    succeeds predict --x odd.csv --keep note,a --keep x,y --columns note,a --columns z=x,y
    equal "$output" 'note,a,z
=1+1,"0,50",1
" say ""hi""; ","0,25",2
"two
lines","1,00",3
,"0,10",4
 -id ,"0,10",5'
    succeeds predict --x odd.csv --keep note --columns note
    stdout_has $'\n""\n'
    succeeds predict --x odd.csv --keep note --json
    json_holds '.kept.note == ["=1+1", " say \"hi\"; ", "two\nlines", "", " -id "]'
}

@test "--split gives that split's rows with their own cells, and --loss what eval averages" {
    local stream
    for stream in true false; do
        trains_classifier --set data.stratify=true --set data.pipeline.stream=$stream \
            --set data.pipeline.cache=samples
        succeeds predict --x table.csv --keep id,big --loss
        local all=$output
        equal "${lines[0]}" id,big,class,class_name,p_0,p_1,loss
        equal "$(awk -F, 'NR > 1 && ($7 + log($(5 + $2))) ^ 2 < 1e-10' <<<"$all" | wc -l)" 40
        succeeds predict --split validation --keep id,big --loss
        equal "${#lines[@]}" 11
        equal "$(grep -cFx "$output" <<<"$all")" 11
        succeeds predict --split validation --keep id --columns row,id
        equal "$(awk -F, 'NR > 1 && $1 == $2 + 0' <<<"$output" | wc -l)" 10
    done
    succeeds eval --split validation --json
    local loss
    loss=$(json .loss)
    succeeds predict --split validation --loss --json
    json_holds --argjson loss "$loss" '(.losses | add / length) - $loss | fabs < 1e-6'
}

@test "--threshold moves the choice between two classes, and no probability" {
    local head
    for head in "1, activation: sigmoid|binary_crossentropy" \
        "2|{type: SparseCategoricalCrossentropy, from_logits: true}"; do
        trains big "units: ${head%|*}" "${head#*|}"
        succeeds predict --x table.csv
        local classes probabilities middle
        classes=$(column 1) probabilities=$(column 4)
        middle=$(tr ' ' '\n' <<<"$probabilities" | sort -g | sed -n 36p)
        succeeds predict --x table.csv --threshold "$middle"
        equal "$(column 4)" "$probabilities"
        [[ $(column 1) != "$classes" ]]
        equal "$(awk -F, -v p="$middle" 'NR > 1 && $1 == ($4 > p)' <<<"$output" | wc -l)" 40
        classes=$(column 1)
        succeeds predict --x table.csv --threshold "$middle" --json
        equal "$(json '.classes.out | join(" ")')" "$classes"
    done
}

@test "--threshold lists the labels above it" {
    trains "big, odd" "units: 2, activation: sigmoid" binary_crossentropy
    succeeds predict --x table.csv
    equal "${lines[0]}" out_0,out_1
    succeeds predict --x table.csv --threshold 0.6
    equal "${lines[0]}" labels,out_0,out_1
    stdout_has "big odd,"
    equal "$(awk -F, 'NR > 1 && ($1 ~ /big/) == ($2 > 0.6) && ($1 ~ /odd/) == ($3 > 0.6)' \
        <<<"$output" | wc -l)" 40
}

@test "labels that shared a cell go by their names, and are listed as they were read" {
    awk -F, '{ print $0 "," (NR == 1 ? "tags" : ($4 ? "big|" : "") ($5 ? "odd" : "even")) }' \
        table.csv >tagged.csv
    mv tagged.csv table.csv
    trains tags "units: 3, activation: sigmoid" binary_crossentropy --set 'data.train.y.separator="|"'
    succeeds predict --x table.csv --threshold 0
    equal "${lines[0]}" labels,big,even,odd
    equal "$(column 1 | tr ' ' '\n' | uniq)" "big|even|odd"
}

@test "a number is picked by its target's name, and a kept column keeps its own" {
    trains size "units: 1" mse
    succeeds predict --x table.csv
    equal "${lines[0]}" out
    local predicted
    predicted=$(column 1)
    succeeds predict --x table.csv --columns size
    equal "${lines[0]} $(column 1)" "size $predicted"
    succeeds predict --x table.csv --keep size --columns size,guess=out
    equal "$(column 1)" "$(tail -n +2 table.csv | cut -d, -f 6 | paste -sd ' ')"
    refuses 2 "two classes or several labels" -- predict --x table.csv --threshold 0.5
}

@test "mistakes in the options are refused, and leave the output as it was" {
    trains_classifier
    echo before >out.csv
    local common=(predict --x table.csv -o out.csv)
    refuses 3 "--keep: table.csv" "did you mean 'size'" -- "${common[@]}" --keep id,sise
    refuses 2 "no column 'id'" "needs --keep" -- "${common[@]}" --columns id,class
    refuses 2 "did you mean 'class_name'" -- "${common[@]}" --columns a=class_nam
    refuses 2 "two columns would be called 'a'" -- "${common[@]}" --columns a=p_0,a=p_1
    refuses 2 "from 0 to 1" -- "${common[@]}" --threshold 50
    refuses 2 "either --x or --split" -- "${common[@]}" --split train
    refuses 2 "has no test data" -- predict --split test -o out.csv
    refuses 2 "write a .csv file" -- predict --x table.csv --keep id -o out.npy
    refuses 2 "give -o FILE.csv" -- predict --x table.csv --columns class --json
    equal "$(cat out.csv)" before
    write_images x.idx 4 1 2
    refuses 2 "CSV or TSV table" -- predict --x x.idx --keep id
}
