# Forecasts 96 hours of a transformer's six loads and its oil temperature, from the 96 before.
# scripts/fetch-data etth1 gets the data. The splits are the usual 12, 4 and 4 months.
name: forecast

data:
  dir: ../data/etth1
  train:
    x:
      path: ETTh1.csv
      rows: 0..8639
      window: 96
      features: # standardized, as the targets are
        {HUFL: Number, HULL: Number, MUFL: Number, MULL: Number, LUFL: Number, LULL: Number, OT: Number}
    y:
      path: ETTh1.csv
      columns: HUFL..OT
      standardize: true
      window: {length: 96, offset: 96}
  # Each begins 96 rows before its first target.
  validation: {x: {path: ETTh1.csv, rows: 8544..11519}}
  test: {x: {path: ETTh1.csv, rows: 11424..14399}}

# One linear map over time, shared by the columns, from their distances to their own level.
model:
  input_shape: [96, 7]
  layers:
    - {type: GlobalAveragePooling1D, name: level, keepdims: true}
    - {type: Subtract, from: [input, level]}
    - {type: Permute, dims: [2, 1]}
    - {type: Dense, units: 96, kernel_initializer: zeros}
    - {type: Permute, name: change, dims: [2, 1]}
    - {type: Add, name: forecast, from: [level, change]}

loss: mse # in standardized units
metrics: [mae] # in the file's
optimizer: {type: Adam, learning_rate: 0.002, use_ema: true}
fit: {batch_size: 32, epochs: 10}
callbacks:
  - {type: SwapEMAWeights, swap_on_epoch: true}
  - {type: EarlyStopping, patience: 3, restore_best_weights: true}
