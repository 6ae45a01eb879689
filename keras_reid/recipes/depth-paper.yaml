# The depth paper's grid, glimpse, frozen 4D autoencoder, LSTM and REINFORCE, trained so that they
# learn on a CPU. docs/papers.md lists what differs from `depth-published`, which is to the letter.
#   keras-reid train depth-paper --data DATA --out RUN
input:
  kind: depth
  spacing: 0.01
  windows: {length: 8, step: 8}
augment:
  kind: depth
  mirror: true
  yaw: 8
  lean: 2
  posture: 0.4
  crouch: 0.1
  shift: [0.02, 0.005, 0.02]
  noise: 0.004
  thin: 0.3
model:
  name: recurrent_attention
  encoder:
    - {filters: 32, kernel: [2, 2, 2, 8], stride: [2, 2, 2, 8]}
    - {filters: 128, kernel: [2, 2, 2, 1], stride: [2, 2, 2, 1]}
  centre_code: true
  code: 96
  paths: 2
  sigma: [0.01, 0.02, 0.02, 0.1]
  shared_policy: false
  drift_penalty: 30
  snap_to_body: true
  policy_weight: 0.02
  early_weight: 1.0
  label_smoothing: 0.05
  dropout: 0.0
train:
  steps: 1600
  pretrain_share: 0.1
  batch_size: 16
  learning_rate: 3.0e-3
  weight_decay: 0.05
  validations: 4
search:
  train:
    learning_rate: {low: 3.0e-4, high: 6.0e-3, log: true}
  model:
    dropout: {low: 0.0, high: 0.5}
  augment:
    crouch: {low: 0.0, high: 0.6}
