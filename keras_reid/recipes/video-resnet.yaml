# Colour video on small ImageNet trunks, under a head that is fitted in closed form on your people
# alone. It needs tens of them, and is the one to extend with flow, pose or another backbone.
#   keras-reid train video-resnet --data DATA --out RUN
input:
  kind: video
  height: 128
  width: 64
  windows: {length: 24, step: 6, limit: 10}
augment:
  kind: video
  geometry: 0.8
  optics: 1.6
  copies: 2
model:
  name: co_attention
  main:
    inputs: [rgb]
    depth: 18
    weights: timm/resnet18.tv_in1k
    taps: [0, 4, 6]
    stripes: 8
    pooling: centred
    int8: true
  guide:
    inputs: [rgb]
    depth: 18
    weights: timm/resnet18.tv_in1k
    taps: [0]
    stripes: 8
    pooling: centred
  width: 320
  snippets: 3
  sharpness: 14
  main_query_share: 0.7
  guide_share: 0.05
  mirror: true
  closed_form: {shrinkage: 0.1, channel_shrinkage: 0.2, frame_weight: 0.4, damping: 0.1}
  batch_statistics: false
  verification_weight: 0.0
  triplet_weight: 1.0
train:
  steps: 0
  batch_size: 8
  learning_rate: 2.0e-5
  warmup_share: 0.2
match:
  top_fraction: 0.3
search:
  model:
    sharpness: {low: 0.0, high: 20.0}
    closed_form:
      shrinkage: {low: 0.03, high: 1.0, log: true}
      damping: {low: 0.0, high: 0.3}
  augment:
    colour: {low: 0.3, high: 2.0}
  match:
    top_fraction: {low: 0.05, high: 1.0, log: true}
