# Two tables read one input, under RMSprop with momentum and weight decay.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  inputs: {x: [2, 3]}
  layers:
    - {type: Embedding, name: a, input_dim: 40, output_dim: 17}
    - {type: Embedding, name: b, from: x, input_dim: 50, output_dim: 2, embeddings_regularizer: {l2: 0.1}}
    - {type: Concatenate, from: [a, b]}
    - Flatten
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: RMSprop, learning_rate: 0.003, momentum: 0.5, weight_decay: 0.5}
fit: {epochs: 3, batch_size: 6, shuffle: false}
