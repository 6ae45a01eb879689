# The colour paper's network: two ResNet-50s on colour, flow and pose, trained by descent at a size
# that suits a CPU. docs/papers.md lists what differs from the paper, and how to undo it.
#   keras-reid train video-paper --data DATA --out RUN
input:
  kind: video
  height: 128
  width: 64
  flow: true
  pose: blazepose
  windows: {length: 8, step: 3, limit: 32}
augment:
  kind: video
  frames: 2
  copies: 0
model:
  name: co_attention
  main: {inputs: [rgb, pose], depth: 50, weights: timm/resnet50.tv_in1k, taps: [16], frozen: 7}
  guide:
    inputs: [flow, pose]
    depth: 50
    weights: timm/resnet50.tv_in1k
    taps: [16]
    frozen: 13
    int8: true
  width: 128
  guide_share: 0.1
  closed_form: {shrinkage: 0.3, channel_shrinkage: null, frame_weight: 1.0, damping: 0.0}
  batch_statistics: false
train:
  steps: 400
  batch_size: 16
  learning_rate: 1.0e-4
  weight_decay: 0.05
  warmup_share: 0.1
  validations: 4
  mixed_precision: true
match:
  top_fraction: 0.2
search:
  train:
    learning_rate: {low: 1.0e-5, high: 1.0e-3, log: true}
  model:
    guide_share: {low: 0.0, high: 0.3}
    verification_weight: {low: 0.0, high: 4.0}
  augment:
    colour: {low: 0.0, high: 1.5}
