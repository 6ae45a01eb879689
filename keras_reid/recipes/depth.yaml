# Our best recipe for depth: the ready model, fitted to your people in closed form.
# With many people, `--set train.steps=N` also fine-tunes it.
#   keras-reid train depth --data DATA --out RUN
extends: ../ready/depth.yaml
augment:
  frame_stride: 2
  mirror: true
  yaw: 15
  lean: 5
  shift: [0.02, 0.01, 0.02]
  noise: 0.005
  thin: 0.2
model:
  sigma: 0.02
  reward: probability
  policy_weight: 0.1
  label_smoothing: 0.05
  dropout: 0.0
train:
  batch_size: 32
  learning_rate: 5.0e-5
  validations: 3
search:
  model:
    reach: {low: 0.3, high: 0.7}
  match:
    top_fraction: {low: 0.05, high: 1.0, log: true}
