#!/usr/bin/env bats
# Metrics that count, and averaged weights. tests/keras holds their values against Keras's.

# shellcheck disable=SC2016  # The variables in filters are jq's.

load helpers

setup() {
    enter_test_folder
    write_tiny_spec
    AVERAGE=(--set 'optimizer={type: Adam, learning_rate: 0.05, use_ema: true, ema_momentum: 0.9}')
}

@test "a metric with several results reports each, and class numbers count as one-hot rows" {
    succeeds train tiny.yaml --set 'metrics=[accuracy, F1Score, {type: F1Score, name: all,
        average: micro}, {type: TruePositives, thresholds: [0, 1]}]'
    succeeds eval --json
    json_holds '(.all - .accuracy | fabs) < 1e-6 and has("f1_score_2") and (has("f1_score") | not)'
    json_holds '.true_positives_0 == 30 and .true_positives_1 == 0'
}

@test "AUC is the same on any number of threads, and serves a gate and a callback" {
    succeeds train tiny.yaml --json --set 'metrics=[AUC]' \
        --set 'callbacks=[{type: EarlyStopping, monitor: val_auc, restore_best_weights: true}]'
    json_holds '.scores.val_auc == (.history.val_auc | max)'
    succeeds eval --json --threads 1
    local auc
    auc=$(json .auc)
    succeeds eval --json --threads 3
    json_holds --argjson auc "$auc" '(.auc - $auc | fabs) < 1e-9'
    succeeds eval --min auc=0.5
    expect_exit 1 "$CNET" eval --min auc=1.5
}

@test "options that do not suit the output are refused" {
    refuses 2 'class_id is 3' '0 to 2' -- check tiny.yaml --set 'metrics=[{type: Recall, class_id: 3}]'
    refuses 2 'sparse_y_pred: false' -- check tiny.yaml --set 'metrics=[{type: MeanIoU, num_classes: 3}]'
    refuses 2 'needs a target for each unit' -- check tiny.yaml --set 'metrics=[R2Score]'
    refuses 2 'fewer thresholds' -- check tiny.yaml \
        --set 'metrics=[{type: AUC, multi_label: true, num_thresholds: 1000000}]'
    refuses 2 'use_ema: true' -- check tiny.yaml --set 'callbacks=[SwapEMAWeights]'
}

@test "counts that would mean nothing draw a warning" {
    local logits=(--set 'model.layers.3.activation=linear'
        --set 'loss={type: SparseCategoricalCrossentropy, from_logits: true}')
    succeeds check tiny.yaml "${logits[@]}" --set 'metrics=[AUC, Precision]'
    stderr_has 'AUC needs probabilities' '{type: Precision, thresholds: 0}'
    succeeds check tiny.yaml "${logits[@]}" --strict \
        --set 'metrics=[{type: AUC, from_logits: true}, {type: Precision, top_k: 1}]'
}

@test "SwapEMAWeights validates the averages that a run ends with" {
    succeeds train tiny.yaml "${AVERAGE[@]}" --json
    local plain swapped
    plain=$(json .scores.val_loss)
    succeeds train tiny.yaml "${AVERAGE[@]}" --set 'callbacks=[SwapEMAWeights]' --json
    swapped=$(json .scores.val_loss)
    succeeds eval "$(json .run_dir)/last.safetensors" --split validation --json
    json_holds --argjson plain "$plain" --argjson swapped "$swapped" \
        '(.loss / $swapped - 1 | fabs) < 1e-6 and (.loss / $plain - 1 | fabs) > 0.01'
}

@test "a run with averages and counts resumes exactly" {
    local options=("${AVERAGE[@]}" --set 'metrics=[AUC]' --json) whole run
    succeeds train tiny.yaml "${options[@]}" --epochs 4
    whole=$(json .run_dir)
    succeeds train tiny.yaml "${options[@]}" --epochs 2
    run=$(json .run_dir)
    succeeds train --resume "$run" --epochs 4
    equal "$(tensor_sum "$run/last.safetensors")" "$(tensor_sum "$whole/last.safetensors")"
}
