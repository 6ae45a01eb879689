format_version: 2
input:
  windows:
    length: 4
    step: 2
    limit: 10
  kind: video
  height: 32
  width: 16
  flow: true
  pose: null
augment:
  kind: video
  mirror: true
  geometry: 0.8
  colour: 1.0
  optics: 1.6
  background: 0.0
  erase: 0.5
  copies: 1
model:
  name: co_attention
  main:
    inputs:
    - rgb
    backbone: resnet
    stripes: 2
    pooling: centred
    trainable: true
    depth: 18
    weights: null
    taps:
    - 1
  guide:
    inputs:
    - flow
    backbone: resnet
    stripes: 2
    pooling: centred
    trainable: true
    depth: 18
    weights: null
    taps:
    - 0
  width: 8
  snippets: 3
  sharpness: 11.313708498984761
  main_query_share: 0.0
  guide_share: 0.1
  mirror: true
  mirror_photos: false
  adapt_frames: null
  closed_form:
    shrinkage: 0.3
    channel_shrinkage: 0.2
    frame_weight: 0.4
    damping: 0.1
  batch_statistics: true
  verification_weight: 1.0
  triplet_weight: 1.0
train:
  steps: 4
  pretrain_share: 0.0
  batch_size: 4
  clips_per_person: 2
  optimizer: adamw
  learning_rate: 2.0e-05
  pretrain_learning_rate: 0.002
  momentum: 0.9
  weight_decay: 0.0005
  schedule: cosine
  warmup_share: 0.05
  clip_norm: 5.0
  losses: {}
  validations: 2
  mixed_precision: false
  seed: 0
  fold: 0
match:
  top_fraction: 0.2
search:
  train:
    learning_rate:
      low: 0.0001
      high: 0.003
      log: true
  model:
    guide_share:
      low: 0.0
      high: 0.3
    verification_weight:
      low: 0.0
      high: 4.0
  augment:
    colour:
      low: 0.0
      high: 1.5
