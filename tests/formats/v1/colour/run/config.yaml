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
  background: 0.5
  erase: 0.0
  copies: 1
model:
  name: co_attention
  main:
    inputs:
    - rgb
    depth: 18
    weights: null
    taps:
    - 0
    - 1
    stripes: 2
    pooling: centred
    trainable: true
  guide:
    inputs:
    - flow
    depth: 18
    weights: null
    taps:
    - 0
    stripes: 2
    pooling: centred
    trainable: true
  width: 8
  snippets: 3
  sharpness: 14.0
  main_query_share: 0.7
  guide_share: 0.05
  mirror: true
  closed_form:
    shrinkage: 0.1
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
  warmup_share: 0.2
  clip_norm: 5.0
  validations: 2
  mixed_precision: false
  seed: 0
  fold: 0
match:
  top_fraction: 0.3
  bounded: false
search:
  model:
    sharpness:
      low: 0.0
      high: 20.0
    closed_form:
      shrinkage:
        low: 0.03
        high: 1.0
        log: true
      damping:
        low: 0.0
        high: 0.3
  augment:
    colour:
      low: 0.3
      high: 2.0
  match:
    top_fraction:
      low: 0.05
      high: 1.0
      log: true
