# The colour model on the backbone of own_parts.py, with its loss beside the identity loss.
input:
  kind: video
  height: 64
  width: 32
  windows: {length: 4, step: 2}
augment: {kind: video}
model:
  name: co_attention
  main: {inputs: [rgb], backbone: SmallNet, filters: [16, 32], stripes: 4}
  width: 64
  verification_weight: 0
train:
  steps: 200
  losses: {contrastive: 1.0}
