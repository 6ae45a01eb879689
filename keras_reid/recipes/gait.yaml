# The 4D recurrent attention model on whole strides, for people who walk past the camera.
#   keras-reid train gait --data DATA --out RUN
input:
  kind: depth
  spacing: 0.03
  windows: {length: 32, step: 8}
augment:
  kind: depth
  yaw: 10
  shift: [0.04, 0.03, 0.04]
model:
  name: recurrent_attention
  extent: [2.0, 1.4, 1.0]
  cell: 0.05
  bins: [12, 12, 6, 4]
  bin_size: [1, 1, 2, 3]
  scales: [1]
  surface: true
  encoder:
    - {filters: 32, kernel: [3, 3, 1, 4], stride: [2, 2, 1, 4]}
    - {filters: 64, stride: [2, 2, 1, 1]}
  batch_norm: true
  centre_code: true
  freeze_encoder: false
  core: 128
  paths: 2
  glimpses: 5
  embedded_state: true
  sigma: [0.03, 0.03, 0.02, 0.25]
  shared_policy: false
  drift_penalty: [30, 30, 30, 0.01]
  reward: probability
  policy_weight: 0.02
  early_weight: 1.0
  label_smoothing: 0.05
  dropout: 0.0
train:
  steps: 1000
  batch_size: 16
  clips_per_person: 1
  learning_rate: 4.0e-3
  weight_decay: 0.05
  validations: 1
