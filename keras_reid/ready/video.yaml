# The ready model `video`. Galleries hold its vectors, so nothing here may change once released.
input:
  kind: video
  height: 168
  width: 70
  windows: {length: 4, step: 2, limit: 4}
augment:
  kind: video
model:
  name: co_attention
  main:
    inputs: [rgb]
    backbone: body_parts
    weights: crowds-1
    dinov2: {weights: facebook/dinov2-small, taps: [3, 6, 9]}
    resnet: {weights: timm/resnet18.tv_in1k, depth: 18, taps: [0, 4, 6]}
    channels: 128
    trainable: false
  width: 512
  sharpness: 8
  mirror: true
  mirror_photos: true
  batch_statistics: false
train:
  steps: 0
match:
  top_fraction: 1.0
