#!/usr/bin/env bats
# One long text as a source, and cnet predict --prompt.

load helpers

# repeat COUNT TEXT
repeat() {
    local i
    for ((i = 0; i < $1; i++)); do printf '%b' "$2"; done
}

# write_spec SPLIT LAYERS [DATA]: a model of story.txt with a context of 4. Its output has spare units.
write_spec() {
    cat >spec.yaml <<YAML
data:
  train:
    x:
      path: story.txt
      features: {text: {type: TextVectorization, split: $1, standardize: null}}
      window: 4
  ${3-}
model:
  layers: [{type: Embedding, output_dim: 8, name: vectors}, $2]
loss: {type: SparseCategoricalCrossentropy, from_logits: true}
optimizer: {type: Adam, learning_rate: ${RATE:-0.05}}
fit: {epochs: 6, batch_size: 16}
YAML
}

EACH_STEP='{type: Dense, units: 12}'
LAST_STEP='Flatten, {type: Dense, units: 12}'

# continues PROMPT LENGTH TEXT: the likeliest tokens make that of the prompt.
continues() {
    succeeds predict --prompt "$1" --length "$2" --temperature 0
    equal "$output" "$3"
}

@test "a model with an output at each step continues prompts of any length" {
    repeat 30 'abcé\r\n' >story.txt
    write_spec character "$EACH_STEP"
    succeeds train spec.yaml
    stderr_lacks warning
    continues b 6 $'bcé\nabc'
    continues $'abcé\nabcé\na' 2 $'abcé\nabcé\nabc'
    continues 'Za' 1 Zab
    stderr_has "the vocabulary lacks 1 of the prompt's tokens, such as 'Z'"
    succeeds predict --prompt a --length 2 --temperature 0 --json
    json_holds '.text == "abc" and .continuation == "bc"'
}

@test "a model with one output reads the latest words" {
    repeat 30 'to be or not to see\n' >story.txt
    write_spec whitespace "$LAST_STEP"
    succeeds train spec.yaml
    stderr_lacks warning
    continues 'to be or not to' 4 'to be or not to see to be or'
    echo 'be or not to' >later.txt
    succeeds predict --x later.txt --columns class_name
    equal "$output" $'class_name\nsee'
}

# The next letter does not follow from the last, but from the one before it.
@test "an LSTM and a transformer sample from what they remember" {
    repeat 60 aabb >story.txt
    local layers attention='{type: PositionEmbedding, name: places, sequence_length: 4},
        {type: Add, name: placed, from: [vectors, places]},
        {type: MultiHeadAttention, name: seen, num_heads: 2, key_dim: 4, use_causal_mask: true},
        {type: Add, from: [placed, seen]}, {type: Dense, units: 16, activation: tanh}'
    for layers in '{type: LSTM, units: 8}' '{type: LSTM, units: 8, return_sequences: true}' \
        "$attention"; do
        RATE=0.02 write_spec character "$layers, {type: Dense, units: 4}"
        succeeds train spec.yaml --epochs 15
        continues abbaa 7 abbaabbaabba
        [[ $layers == *8\} ]] || continues ba 4 baabba
    done
}

@test "recurrence and attention with dropout resume exactly, also in Nadam's first steps" {
    repeat 9 abac >story.txt
    local noisy='return_sequences: true, dropout: 0.3, recurrent_dropout: 0.3'
    write_spec character "{type: LSTM, units: 3, $noisy},
        {type: Bidirectional, layer: {type: GRU, units: 3, $noisy}},
        {type: MultiHeadAttention, num_heads: 2, key_dim: 3, dropout: 0.3}, $EACH_STEP"
    local nadam=(--set 'optimizer={type: Nadam, learning_rate: 0.01, beta_1: 0.999}'
        --set fit.batch_size=32)
    succeeds train spec.yaml "${nadam[@]}" --epochs 3 --json
    local whole
    whole=$(tensor_sum "$(json .run_dir)/last.safetensors")
    succeeds train spec.yaml "${nadam[@]}" --epochs 1 --json
    succeeds train --resume "$(json .run_dir)" --epochs 3 --json
    equal "$(tensor_sum "$(json .run_dir)/last.safetensors")" "$whole"
}

@test "a model that can read its targets draws a warning" {
    repeat 9 abc >story.txt
    local layer attention='type: MultiHeadAttention, num_heads: 1, key_dim: 4'
    local conv='type: Conv1D, filters: 3, kernel_size: 3' gru='type: GRU, units: 3, return_sequences: true'
    for layer in "$attention" "$conv, padding: same" "type: Bidirectional, layer: {$gru}"; do
        write_spec character "{$layer}, $EACH_STEP"
        succeeds check spec.yaml
        stderr_has "'dense' sees the token that it is to predict"
    done
    for layer in "$attention, use_causal_mask: true" "$conv, padding: causal" "$gru" \
        'type: Bidirectional, layer: {type: GRU, units: 3}'; do
        write_spec character "{$layer}, $EACH_STEP"
        succeeds check spec.yaml
        stderr_lacks warning
    done
}

@test "draws follow the seed, and are never padding, [UNK] or a spare unit" {
    repeat 9 abc >story.txt
    RATE=0 write_spec character "$EACH_STEP"
    succeeds train spec.yaml
    succeeds predict --prompt a --length 59 --seed 1
    local first=$output
    [[ $first =~ ^[abc]{60}$ && $first == *a* && $first == *b* && $first == *c* ]]
    succeeds predict --prompt a --length 59 --seed 1
    equal "$output" "$first"
    succeeds predict --prompt a --length 59 --seed 2
    [[ $output != "$first" ]]
}

@test "the vocabulary is that of the training rows, and the targets may be spelt out" {
    { repeat 30 abc && printf xyz; } >story.txt
    write_spec character "$EACH_STEP" $'  y: {path: story.txt, window: {offset: 1}}\n  validation_split: 0.1'
    succeeds train spec.yaml --json
    local scores
    scores=$(json -e .scores.val_loss)
    grep -q 'input_dim: 5' "$(json .run_dir)/spec.yaml"
    write_spec character "$EACH_STEP" $'  y: x\n  validation_split: 0.1'
    succeeds train spec.yaml --json
    equal "$(json .scores.val_loss)" "$scores"
    repeat 4 cab >later.txt
    succeeds eval --x later.txt --json
    json_holds '.samples == 8 and .loss < 0.1'
    repeat 4 CAb >later.txt
    succeeds eval --x later.txt
    stderr_has 'the vocabulary lacks 8 of its 12 tokens'
}

@test "a sample cannot control a terminal" {
    repeat 30 'a\033\n' >story.txt
    write_spec character "$EACH_STEP"
    succeeds train spec.yaml
    expect_exit 0 script -qec "'$CNET' predict -q --prompt a --length 3 --temperature 0" /dev/null
    stdout_has $'a<U+001B>\r\na'
}

@test "what does not suit one long text is refused with its fix" {
    repeat 9 abc >story.txt
    write_spec character '{type: Dense, units: 4}'
    refuses 2 'the vocabulary has 5 indices' 'raise its units to 5' -- train spec.yaml
    write_spec 'character, ngrams: 2' "$EACH_STEP"
    refuses 2 'takes single words or characters' -- train spec.yaml
    write_spec character "$EACH_STEP" '  y: {path: story.txt, offset: 1}'
    refuses 2 'write window: {offset: ...}' -- train spec.yaml
    write_spec character "$EACH_STEP" '  y: {path: story.txt, window: {offset: 2}}'
    succeeds train spec.yaml
    refuses 2 'trained on the next tokens' -- predict --prompt a
    refuses 2 'expected a number from 0 up' -- predict --prompt a --temperature -1
    refuses 2 'go with --prompt' -- predict --x story.txt --length 3
}
