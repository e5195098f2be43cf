# A warm-up, a cosine and the floor after it; AdamW's decay follows the rate.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer:
  type: AdamW
  weight_decay: 0.3
  learning_rate: {type: CosineDecay, initial_learning_rate: 0.001, warmup_target: 0.03, warmup_steps: 4, decay_steps: 11, alpha: 0.2}
fit: {epochs: 4, batch_size: 8, shuffle: false}
