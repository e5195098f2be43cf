#!/usr/bin/env bats
# `window`: samples that are runs of a source's rows, and the splits between them.

load helpers

# write_series ROWS: series.csv, in which a is the row's index and b is 100 more.
write_series() {
    awk -v rows="$1" 'BEGIN {
        print "day,a,b"
        for (i = 0; i < rows; i++) printf "%d-%02d-01,%d,%d\n", 2000 + i / 12, i % 12 + 1, i, 100 + i
    }' >series.csv
}

# write_spec X Y [DATA]: the layer `seen` shows the input. The output is 0, so a loss is a target.
write_spec() {
    cat >spec.yaml <<YAML
data:
  train:
    x: {path: ${SERIES:-series.csv}, $1}
    y: {path: ${SERIES:-series.csv}, $2}
  ${3-}
model:
  layers:
    - {type: Rescaling, scale: 1, name: seen}
    - Flatten
    - {type: Dense, units: ${UNITS:-2}, kernel_initializer: zeros}
loss: mae
optimizer: {type: SGD, learning_rate: ${RATE:-0}}
fit: {epochs: 1, batch_size: 4}
YAML
}

X='columns: a, window: 3'
Y='columns: a, window: {length: 2, offset: 3}'

# rows_of SPLIT [MODEL]: the last input row of each of its samples.
rows_of() {
    "$CNET" predict -q "${@:2}" --split "$1" --columns row | tail -n +2 | paste -sd ' '
}

@test "a window has the rows that its length, stride, sampling rate and offset say" {
    write_series 14
    write_spec 'columns: [a, b], window: {length: 2, stride: 4, sampling_rate: 2, offset: 1}' \
        'columns: b, window: {length: 2, sampling_rate: 3, offset: 5}'
    succeeds train spec.yaml
    stderr_lacks warning
    succeeds predict --x series.csv --fetch seen
    # The last window is there whatever the stride.
    equal "$(tail -n +2 <<<"$output" | paste -sd ' ')" \
        '1,101,3,103 5,105,7,107 9,109,11,111 11,111,13,113'
    succeeds predict --x series.csv --loss --keep day
    equal "$output" $'day,b+2,b+5,loss\n2000-04-01,0,0,106.5\n2000-08-01,0,0,110.5'
}

@test "a file of exactly one window gives one forecast, in its units" {
    write_series 10
    UNITS=4 write_spec "$X" 'columns: [a, b], standardize: true, window: {length: 2, offset: 3}'
    succeeds train spec.yaml
    head -4 series.csv >last.csv
    succeeds predict --x last.csv
    equal "$output" $'a+1,b+1,a+2,b+2\n4.5,104.5,4.5,104.5'
    head -3 series.csv >short.csv
    refuses 3 "short.csv has 2 rows, but one sample's windows need 3" -- predict --x short.csv
}

@test "a report names each target by its column and its step" {
    write_series 10
    UNITS=4 write_spec "$X" 'columns: [a, b], window: {length: 2, offset: 3}' 'test_split: 0.3'
    succeeds train spec.yaml
    succeeds eval --report report
    equal "$(cut -d, -f1 report/target_scores.csv | paste -sd ' ')" 'name a+1 b+1 a+2 b+2'
}

@test "arrays have windows too" {
    { idx_header 8 6 && bytes 10 11 12 13 14 15; } >series.idx
    SERIES=series.idx write_spec 'window: 3' 'window: {length: 2, offset: 3}'
    succeeds train spec.yaml --json
    json_holds '.scores.loss == 14'
    succeeds predict --x series.idx --fetch seen
    stdout_has 10,11,12 13,14,15
}

@test "carved splits share no target, and only training rows give the scales" {
    write_series 24
    write_spec 'features: {a: Number}, window: 3' "$Y, standardize: true" \
        $'validation_split: 0.25\n  test_split: 0.25'
    succeeds train spec.yaml
    stderr_lacks warning
    equal "$(rows_of train)" '2 3 4 5 6 7 8 9'
    equal "$(rows_of validation)" '11 12 13 14 15'
    equal "$(rows_of test)" '17 18 19 20 21'
    # Rows 0 to 11 train, so 5.5 is the mean of inputs and targets alike.
    printf 'a\n5.5\n5.5\n5.5\n' >mean.csv
    succeeds predict --x mean.csv --fetch seen
    stdout_has $'\n0,0,0'
    succeeds predict --x mean.csv
    stdout_has $'\n5.5,5.5'
}

@test "a fold is a stretch of time, and no window that reads its targets trains" {
    write_series 24
    write_spec "$X" "$Y" 'fold: {index: 1, of: 4}'
    succeeds train spec.yaml
    equal "$(rows_of validation)" '7 8 9 10 11'
    equal "$(rows_of train)" '2 3 4 5 16 17 18 19 20 21'
    write_spec "$X" "$Y"
    succeeds train spec.yaml --folds 2 --json
    equal "$(rows_of validation "$(json .run_dir)")" "$(seq -s ' ' 2 21)"
}

@test "overlapping windows are not split at random" {
    write_series 40
    local random=$'validation_split: 0.25\n  random_split: true'
    write_spec "$X" "$Y" "$random"
    refuses 2 'random_split would make a row a target in two splits' -- train spec.yaml
    UNITS=1 write_spec "$X" 'columns: a, window: {offset: 3}' "$random"
    succeeds train spec.yaml
    stderr_has 'the model trains on the rows that it is scored on'
    write_spec 'columns: a, window: {length: 3, stride: 5}' "$Y" "$random"
    succeeds train spec.yaml
    stderr_lacks warning
}

@test "ranges of one file may share inputs, but not targets" {
    write_series 20
    write_spec "$X, rows: 0..11" "$Y" 'validation: {x: {path: series.csv, rows: 9.., window: {stride: 2}}}'
    succeeds train spec.yaml
    stderr_lacks warning
    equal "$(rows_of validation)" '11 13 15 17'
    write_spec "$X, rows: 0..-9" "$Y" 'test: {x: {path: series.csv, rows: 7..}}'
    succeeds train spec.yaml
    succeeds eval --json
    stderr_has '2 of the 9 test windows have targets that an earlier split has too'
    json_holds '.samples == 7 and .loss == 15.5'
    write_spec "$X" "$Y" 'validation: series.csv'
    refuses 3 'every validation window has targets that an earlier split has' -- train spec.yaml
}

@test "no window spans a row that is skipped" {
    write_series 14
    sed -i 's/,6,106/,,106/' series.csv
    write_spec "$X" "$Y" 'pipeline: {skip_corrupt: true}'
    succeeds train spec.yaml
    equal "$(rows_of train)" '2 3 9 10 11'
}

@test "windows that do not line up, or give the targets away, are reported" {
    write_series 20
    write_spec "$X" 'columns: a'
    refuses 2 'needs one too; write window: {offset: 3}' -- train spec.yaml
    write_spec "$X" 'columns: a, window: 2'
    refuses 2 'add offset: 3 for the rows after those' -- train spec.yaml
    write_spec "$X" 'columns: a, window: {length: 2, offset: 1}'
    succeeds check spec.yaml
    stderr_has 'are among the rows that'
    write_spec "$X" 'columns: a, window: {length: 3, offset: 3}'
    refuses 2 'a window has 3 rows, but' 'has the shape [2]' -- train spec.yaml
    write_spec 'columns: a, window: {length: 3, stride: 2}' 'columns: a, window: {length: 2, offset: 3, stride: 3}'
    refuses 2 'would drift apart' -- train spec.yaml
    write_spec "$X" "$Y" 'pipeline: {stream: true}'
    refuses 2 'remove data.pipeline.stream' -- train spec.yaml
}

# checks_dates DATE...: of a series with those dates.
checks_dates() {
    { echo day,a && printf '%s,1\n' "$@"; } >series.csv
    succeeds check spec.yaml
}

@test "dates that run backwards, repeat or jump draw a warning, and weekends do not" {
    write_spec "$X" "$Y"
    checks_dates 2024-01-0{6,5,4,3,2,1}
    stderr_has "the dates in column 'day' run backwards in 5 of the rows, first at index 1"
    checks_dates 2024-01-0{1,2,2,3,4,5}
    stderr_has 'repeat in 1 of the rows, first at index 2'
    checks_dates 0{3,4,5,6,8,9}/01/2024
    stderr_has 'jump in 1 of the rows, first at index 4'
    checks_dates 01/0{3,4,5,8,9}/2024
    stderr_lacks 'the dates'
    checks_dates 10/2{7,6,5,4,3,2}/23
    stderr_has 'run backwards in 5 of the rows'
    checks_dates 1{1,2,3,4,5,6}-Oct-23
    stderr_lacks 'dates'
    checks_dates 2024-01-0{6,5} NA 2024-01-0{3,2,1}
    stderr_has 'run backwards in 3 of the rows'
    checks_dates 2024-01-0{1,1,2,2,3,3}
    stderr_has "note" 'have several rows'
}

@test "a run on windows resumes exactly" {
    write_series 30
    RATE=0.001 write_spec "$X" "$Y, standardize: true" 'validation_split: 0.3'
    succeeds train spec.yaml --epochs 3 --json
    local whole
    whole=$(json -e .scores.val_loss)
    succeeds train spec.yaml --json
    succeeds train --resume "$(json .run_dir)" --epochs 3 --json
    equal "$(json -e .scores.val_loss)" "$whole"
}
