format_version: 2
input:
  windows:
    length: 4
    step: 2
    limit: 4
  kind: depth
  spacing: 0.05
augment:
  kind: depth
  frame_stride: 2
  mirror: true
  yaw: 45.0
  lean: 10.0
  posture: 1.0
  crouch: 0.4
  scale: 0.0
  shift:
  - 0.08
  - 0.03
  - 0.1
  noise: 0.025
  thin: 0.5
  erase: 3
  copies: 8
model:
  name: recurrent_attention
  rank: 4
  paths: 2
  glimpses: 2
  policy: learned
  shared_policy: false
  snap_to_body: true
  sigma: 0.06
  random_glimpse_share: 0.3
  drift_penalty: 2.0
  reward: probability
  policy_weight: 0.1
  early_weight: 1.0
  label_smoothing: 0.05
  dropout: 0.0
  extent:
  - 2.4
  - 1.4
  - 1.6
  cell: 0.1
  bins:
  - 4
  - 4
  - 4
  - 2
  bin_size:
  - 1
  - 1
  - 1
  - 1
  scales:
  - 2
  - 3
  surface: true
  encoder:
  - filters: 4
    kernel:
    - 3
    - 3
    - 3
    - 3
    stride:
    - 2
    - 2
    - 2
    - 2
  batch_norm: true
  freeze_encoder: false
  code: 8
  core: 8
  width: 8
  embedded_glimpses: 2
  embedded_state: true
train:
  steps: 4
  pretrain_share: 0.0
  batch_size: 4
  clips_per_person: 2
  optimizer: adamw
  learning_rate: 0.003
  pretrain_learning_rate: 0.002
  momentum: 0.9
  weight_decay: 0.05
  schedule: cosine
  warmup_share: 0.05
  clip_norm: 5.0
  losses: {}
  validations: 2
  mixed_precision: false
  seed: 0
  fold: 0
match:
  top_fraction: 0.05
search:
  train:
    learning_rate:
      low: 0.0003
      high: 0.006
      log: true
  model:
    dropout:
      low: 0.0
      high: 0.4
    sigma:
      low: 0.03
      high: 0.3
  augment:
    crouch:
      low: 0.0
      high: 0.6
