# The colour paper's network: two ResNet-50s on colour, flow and pose, at a size that needs a GPU.
# It starts from a closed-form fit, keeps its normalisation statistics frozen and embeds at most
# 32 snippets of a clip, none of which the paper does. docs/papers.md says how to undo that.
#   keras-reid train video-paper --data DATA --out RUN
input:
  kind: video
  height: 256
  width: 128
  flow: true
  pose: blazepose
  windows: {length: 8, step: 3, limit: 32}
augment:
  kind: video
  colour: 0.0
  optics: 0.0
  background: 0.0
  erase: 0.5
  copies: 0
model:
  name: co_attention
  main: {inputs: [rgb, pose], depth: 50, weights: timm/resnet50.tv_in1k, taps: [16]}
  guide: {inputs: [flow, pose], depth: 50, weights: timm/resnet50.tv_in1k, taps: [16], int8: true}
  width: 128
  guide_share: 0.1
  # The paper does not say how its dense layers start. From random values, or with statistics from
  # small batches, a short run learns little.
  closed_form: {shrinkage: 0.3, channel_shrinkage: null, frame_weight: 1.0, damping: 0.0}
  batch_statistics: false
train:
  steps: 10000
  batch_size: 16
  optimizer: sgd
  learning_rate: 3.0e-4
  weight_decay: 5.0e-4
  validations: 20
  mixed_precision: true
match:
  top_fraction: 0.2
search:
  train:
    learning_rate: {low: 1.0e-4, high: 3.0e-3, log: true}
  model:
    guide_share: {low: 0.0, high: 0.3}
    verification_weight: {low: 0.0, high: 4.0}
  augment:
    colour: {low: 0.0, high: 1.5}
