#!/usr/bin/env bats
# cnet train --folds, and its directory as a model.

# shellcheck disable=SC2016  # The dollars in single quotes are awk's and jq's.

load helpers

setup() {
    enter_test_folder
    awk 'BEGIN {
        print "id,a,b,kind"
        for (i = 0; i < 31; i++)
            printf "r%d,%g,%g,%s\n", i, i * 7 % 10 / 10, i % 4 / 4, (i * 7 % 10 > 4 ? "yes" : "no")
    }' >table.csv
    cat >spec.yaml <<'YAML'
data:
  train:
    x: {path: table.csv, columns: [a, b]}
    y: {path: table.csv, columns: kind}
  validation_split: 0.2
model: {input_shape: [2], layers: [{type: Dense, name: out, units: 1, activation: sigmoid}]}
loss: binary_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.5}
fit: {epochs: 5, batch_size: 4}
YAML
}

take_dir() {
    dir=$(json .run_dir)
}

# cross_validates [ARGUMENT...]: in three folds, whose directory is then $dir.
cross_validates() {
    succeeds train spec.yaml --folds 3 --json "$@"
    take_dir
}

# is_mean_of_folds COLUMN: of the predictions for the table, on which the folds differ.
is_mean_of_folds() {
    local model
    for model in "$dir" "$dir"/fold-{0,1,2}; do
        "$CNET" predict "$model" --x table.csv --columns "$1" -o "${model##*/}.csv"
    done
    equal "$(paste -d, "${dir##*/}.csv" fold-?.csv |
        awk -F, 'NR > 1 && $2 != $3 && ($1 - ($2 + $3 + $4) / 3) ^ 2 < 1e-12' | wc -l)" 31
}

@test "the scores are the mean and deviation of what each fold's kept weights score" {
    cross_validates --set 'callbacks=[{type: EarlyStopping, monitor: val_loss, mode: max,
        patience: 1, restore_best_weights: true}]'
    json_holds '.status == "finished" and [.folds[].fold] == [0, 1, 2]'
    json_holds 'any(.folds[]; .kept_epoch < .epochs) and .scores.val_accuracy == .scores.accuracy'
    local fold
    for fold in "$dir"/fold-*; do "$CNET" eval "$fold" --split validation --json; done >evals
    json_holds --slurpfile evals evals '($evals | map(.loss)) as $all | ($all | add / 3) as $mean |
        ($all | map(pow(. - $mean; 2)) | add / 3 | sqrt) as $std |
        (.scores.loss.mean - $mean | fabs) < 1e-6 and (.scores.loss.std - $std | fabs) < 1e-6'
    local mean
    mean=$(json .scores.loss.mean)
    succeeds runs --json
    json_holds --argjson mean "$mean" '.runs | length == 1 and .[0].folds == 3 and
        (.[0].scores.val_loss - $mean | fabs) < 1e-9'
    succeeds train --resume "$dir"
    stdout_has val_accuracy mean std "$dir/out_of_fold.csv"
    succeeds runs
    stdout_has "(3 folds)"
    succeeds clean
    [[ ! -e $dir ]]
}

@test "each row is predicted by the fold that did not train on it, in the file's order" {
    cross_validates
    equal "$(head -n 1 "$dir/out_of_fold.csv")" row,fold,class,class_name,p_no,p_yes,loss
    local fold
    for fold in 0 1 2; do
        "$CNET" predict "$dir/fold-$fold" --split validation --loss \
            --columns row,class,class_name,p_no,p_yes,loss | sed "1d; s/,/,$fold,/"
    done | sort -n >expected
    equal "$(cut -d, -f 1 expected)" "$(seq 0 30)"
    tail -n +2 "$dir/out_of_fold.csv" | diff - expected
    succeeds predict --split validation --keep id --columns id
    equal "$output" "$(cut -d, -f 1 table.csv)"
    succeeds predict --split train --json
    json_holds '.samples == 31'
}

@test "as a model, the directory is the mean of its folds' probabilities" {
    cross_validates
    is_mean_of_folds p_yes
    succeeds predict --x table.csv --keep id --columns id,kind,p_yes
    stderr_has "using $dir"
    equal "$(awk -F, '$1 == "r" NR - 2 && ($2 == "yes") == ($3 > 0.5)' <<<"$output" | wc -l)" 31

    local logits=(--set model.layers.0.activation=linear --set loss.from_logits=true)
    cross_validates --set loss=BinaryCrossentropy "${logits[@]}"
    is_mean_of_folds p_yes
    cross_validates --set loss=SparseCategoricalCrossentropy "${logits[@]}" \
        --set model.layers.0.units=2
    is_mean_of_folds p_yes
}

@test "what takes one model says so, and names a fold's run" {
    cross_validates
    local texts=("is a cross-validation" "$dir/fold-0")
    refuses 2 "${texts[@]}" -- export --onnx model.onnx
    refuses 2 "${texts[@]}" -- eval --split train
    refuses 2 "${texts[@]}" -- graph "$dir"
    refuses 2 "${texts[@]}" -- predict --x table.csv --fetch out
    refuses 2 "${texts[@]}" -- predict --x table.csv --loss
    refuses 2 "${texts[@]}" -- train spec.yaml --init-weights "$dir"
    refuses 3 "cnet train --resume" -- sweep --resume "$dir"
    rm -r "$dir/fold-1"
    refuses 3 "$dir/fold-1" "needs every fold" -- predict --x table.csv
    jq '.format_version = 99' "$dir/folds.json" >newer.json
    mv newer.json "$dir/folds.json"
    refuses 3 "folds.json: has format version 99" -- predict --x table.csv
}

@test "an interrupted cross-validation is no model, and resumes to the same result" {
    local long=(--epochs 120 --threads 1) pid status=0
    cross_validates "${long[@]}" --log-dir whole
    local whole=$dir
    "$CNET" train spec.yaml --folds 3 "${long[@]}" --json >out 2>err 3>&- &
    pid=$!
    until compgen -G 'logs/fit/*/fold-0/spec.yaml' >/dev/null; do kill -0 $pid; done
    kill -TERM $pid
    wait $pid || status=$?
    equal $status 143
    jq -e '.status == "interrupted" and .scores == {} and .out_of_fold == null' out
    output=$(cat out)
    take_dir
    grep -F "continue with: cnet train --resume $dir" err
    refuses 3 "has not finished" "cnet train --resume" -- predict --x table.csv
    refuses 2 "keeps its epochs" -- train --resume "$dir" --epochs 2
    mkdir moved
    mv table.csv moved
    succeeds train --resume "$dir" --data-dir moved
    cmp "$dir/out_of_fold.csv" "$whole/out_of_fold.csv"
}

@test "a fold that diverges fails the whole" {
    refuses 4 fold-0 -- train spec.yaml --folds 2 --json --set loss=mse --set metrics=[] \
        --set model.layers.0.activation=linear --set 'data.train.y.columns=a' \
        --set 'optimizer={type: SGD, learning_rate: 1e20}'
    json_holds '.status == "diverged" and .scores == {}'
}

@test "folds that cannot be made are refused before anything is written" {
    refuses 2 "--folds" -- train spec.yaml --folds 1
    refuses 2 "limit of 100" -- train spec.yaml --folds 101
    refuses 3 "31 samples are too few" -- train spec.yaml --folds 32
    refuses 2 "--jobs goes with --folds" -- train spec.yaml --jobs 2
    [[ ! -e logs ]]
}

@test "each fold fits its own features, and reads later data by them" {
    # Only the first row is rare, so the fold that it validates has one category fewer.
    awk '{ print $0 "," (NR == 1 ? "town" : NR == 2 ? "rare" : "t" NR % 2) }' table.csv >towns.csv
    mv towns.csv table.csv
    sed -i 's/columns: \[a, b\]/features: {a: Number, town: {type: Category, min_count: 1}}/
        s/input_shape: \[2\], //' spec.yaml
    cross_validates
    local fold
    for fold in "$dir"/fold-*; do "$CNET" graph "$fold" --json | jq .parameters; done >sizes
    equal "$(sort -u sizes | wc -l)" 2
    is_mean_of_folds p_yes
    succeeds predict --split validation --loss --json
    json_holds --slurpfile run "$dir/fold-1/run.json" '[.folds, .losses] | transpose |
        map(select(.[0] == 1)[1]) | add / length - $run[0].scores.val_loss | fabs < 1e-6'
}

@test "eval scores the average, on rows that no fold has seen" {
    cross_validates --set data.test_split=0.3
    "$CNET" predict --split test --keep kind --columns kind,p_yes -o test.csv
    equal "$(cat test.csv "$dir/out_of_fold.csv" | wc -l)" $((31 + 2))
    local expected
    expected=$(awk -F, 'NR > 1 {
        p = $1 == "yes" ? $2 : 1 - $2; loss -= log(p); right += p > 0.5
    } END { printf "[%.9g, %.9g]", loss / (NR - 1), right / (NR - 1) }' test.csv)
    succeeds eval --json
    json_holds --argjson expected "$expected" '.samples == 10 and
        (.loss - $expected[0] | fabs) < 1e-5 and (.accuracy - $expected[1] | fabs) < 1e-6'
    refuses 1 "gate failed" -- eval --max loss=0
}

@test "folds that standardize their targets are averaged, and scored, in the file's units" {
    awk 'BEGIN { print "a,b,price"; for (i = 0; i < 31; i++) print i / 31 "," i % 2 "," 1000 + i * i }' \
        >table.csv
    cross_validates --set 'data.train.y={path: table.csv, columns: price, standardize: true}' \
        --set model.layers.0.activation=linear --set loss=mse --set 'metrics=[mae]'
    equal "$(head -n 1 "$dir/out_of_fold.csv")" row,fold,price,loss
    succeeds predict --x table.csv --keep price
    equal "${lines[0]}" price,price.1
    local mae
    mae=$(awk -F, 'NR > 1 { sum += sqrt(($1 - $2) ^ 2) } END { print sum / 31 }' <<<"$output")
    succeeds eval --x table.csv --json
    json_holds --argjson mae "$mae" '(.mae - $mae | fabs) < 0.01 and .mae < 300'
}
