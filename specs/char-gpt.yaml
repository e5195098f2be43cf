# A character-level transformer of the size of nanoGPT's recipe for CPUs: 4 blocks, 4 heads, a width
# of 128, 64 characters of context, and 2,000 steps of 12 windows.
#
#   scripts/fetch-data tinyshakespeare
#   cnet train specs/char-gpt.yaml
#   cnet predict specs/char-gpt.yaml --prompt 'ROMEO:' --length 300 --temperature 0.8
name: char-gpt
seed: 1

# The targets are the next characters. For another text, set the rows, the schedule's steps, and
# the units of the last layer.
data:
  dir: ../data/tinyshakespeare
  train:
    x:
      path: input.txt
      features: {text: {type: TextVectorization, split: character, standardize: null}}
      rows: 0..984023 # 24,000 windows
      window: {length: 64, stride: 41}
  validation:
    x:
      path: input.txt
      rows: 1003854..1115393 # the last tenth
      window: {stride: 64}

model:
  import: transformer # blocks/transformer.yaml
  layers:
    - {type: Embedding, name: characters, output_dim: 128, embeddings_initializer: normal}
    - {type: PositionEmbedding, name: places, sequence_length: 64, initializer: normal}
    - {type: Add, name: embedded, from: [characters, places]}
    - {type: Transformer, name: block, repeat: 4, width: 128, heads: 4, causal: true}
    - {type: LayerNormalization, name: norm, epsilon: 1e-05}
    # The 65 characters, and the indices for padding and for an unknown one.
    - {type: Dense, name: next, units: 67, activation: softmax}
  set:
    block.*.attention.kernel_initializer: {type: RandomNormal, stddev: 0.03}
    block.*.contract.kernel_initializer: {type: RandomNormal, stddev: 0.01}

loss: sparse_categorical_crossentropy
optimizer:
  type: AdamW
  beta_2: 0.99
  weight_decay: 0.05
  global_clipnorm: 1
  learning_rate:
    type: CosineDecay
    initial_learning_rate: 0.00003
    warmup_target: 0.003
    warmup_steps: 100
    decay_steps: 1900
    alpha: 0.03
fit: {epochs: 1, batch_size: 12}
