# The ready model `depth`. Galleries hold its vectors, so nothing here may change once released.
input:
  kind: depth
  spacing: 0.0125
  windows: {length: 2, step: 4, limit: 32}
augment:
  kind: depth
model:
  name: body_attention
  weights: bodies-1
  extent: [2.4, 1.6, 1.6]
  cell: 0.02
  bins: [28, 28, 16, 2]
  scales: [1, 3]
  surface: true
  encoder:
    - {filters: 32, kernel: [4, 4, 1, 2], stride: [2, 2, 1, 2]}
    - {filters: 64, stride: [2, 2, 1, 1]}
    - {filters: 96}
    - {filters: 128, stride: [2, 2, 1, 1]}
  batch_norm: true
  centre_code: true
  freeze_encoder: false
  code: 192
  core: 256
  traits: 64
  reach: 0.38
  width: 512
  glimpses: 4
  embedded_state: true
  shared_policy: false
train:
  steps: 0
match:
  top_fraction: 1.0
