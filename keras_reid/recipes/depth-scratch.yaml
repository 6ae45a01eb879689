# The 4D recurrent attention model from random weights, tuned for a CPU.
#   keras-reid train depth-scratch --data DATA --out RUN
input:
  kind: depth
  spacing: 0.0125
  windows: {length: 3, step: 2, limit: 48}
augment:
  kind: depth
  frame_stride: 2
  mirror: true
  yaw: 45
  lean: 10
  posture: 1.0
  crouch: 0.4
  shift: [0.08, 0.03, 0.1]
  noise: 0.025
  thin: 0.5
  erase: 3
  copies: 8
model:
  name: recurrent_attention
  extent: [2.4, 1.4, 1.6]
  cell: 0.02
  bins: [16, 16, 8, 2]
  scales: [2, 3]
  surface: true
  encoder:
    - {filters: 32, stride: [1, 1, 1, 2]}
    - {filters: 64, stride: [2, 2, 1, 1]}
    - {filters: 64, stride: [2, 2, 1, 1]}
  batch_norm: true
  freeze_encoder: false
  core: 128
  glimpses: 5
  embedded_glimpses: 2
  embedded_state: true
  sigma: 0.06
  shared_policy: false
  drift_penalty: 2.0
  random_glimpse_share: 0.3
  snap_to_body: true
  reward: probability
  policy_weight: 0.1
  early_weight: 1.0
  label_smoothing: 0.05
  dropout: 0.0
train:
  steps: 3000
  batch_size: 32
  learning_rate: 3.0e-3
  weight_decay: 0.05
  validations: 3
match:
  top_fraction: 0.05
search:
  train:
    learning_rate: {low: 3.0e-4, high: 6.0e-3, log: true}
  model:
    dropout: {low: 0.0, high: 0.4}
    sigma: {low: 0.03, high: 0.3}
  augment:
    crouch: {low: 0.0, high: 0.6}
