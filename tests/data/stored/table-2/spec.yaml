# Synthetic data, with every kind of feature and a standardized target. `run` is a run of this by a
# cnet of format version 2, and predictions.json what it then predicted for the table. Never change them.
name: table
data:
  train:
    x:
      path: table.csv
      missing: ["-"]
      features:
        area: {type: Number, bins: 2, unit: m2}
        rooms: Number
        town: {type: Category, min_count: 2}
        sold: Date
    y: {path: table.csv, columns: price, standardize: true}
  validation_split: 0.25
model:
  layers: [{type: Dense, name: price, units: 1}]
loss: mse
metrics: [rmse]
optimizer: {type: AdamW, learning_rate: 0.05, use_ema: true}
fit: {epochs: 3, batch_size: 4}
