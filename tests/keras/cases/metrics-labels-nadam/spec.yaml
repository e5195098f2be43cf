# Every count of several labels, the binary focal loss, and Nadam.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.3}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 19, activation: selu}
    - {type: Dense, units: 3, activation: sigmoid}
loss: {type: BinaryFocalCrossentropy, apply_class_balancing: true, alpha: 0.4, label_smoothing: 0.1}
metrics:
  - AUC
  - {type: AUC, name: each, multi_label: true, num_labels: 3, label_weights: [1, 2, 0.5]}
  - {type: AUC, name: pr, curve: PR, num_thresholds: 30}
  - {type: AUC, name: low, curve: PR, summation_method: minoring, thresholds: [0.3, 0.5, 0.6]}
  - {type: AUC, name: high, summation_method: majoring, num_thresholds: 7}
  - {type: Precision, thresholds: 0.45}
  - {type: Recall, class_id: 2}
  - {type: F1Score, average: weighted, threshold: 0.5}
  - TruePositives
  - TrueNegatives
  - FalsePositives
  - {type: FalseNegatives, thresholds: 0.4}
optimizer: {type: Nadam, learning_rate: 0.01, beta_1: 0.8}
fit: {epochs: 3, batch_size: 8, shuffle: false}
