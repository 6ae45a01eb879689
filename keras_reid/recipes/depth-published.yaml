# The depth paper's settings to the letter. After 1,000 steps it is still at chance: `depth-paper`
# is the same model, trained so that it learns.
#   keras-reid train depth-published --data DATA --out RUN
input:
  kind: depth
  spacing: 0.005
  windows: {length: 40, step: 20, limit: 32}
augment:
  kind: depth
  noise: 0.039  # A mean variance of 5 cm².
  shift: [0.05, 0.05, 0.05]
  scale: 0.2
model:
  name: recurrent_attention
  encoder:
    - {filters: 16, stride: [2, 2, 2, 2]}
    - {filters: 32, stride: [2, 2, 2, 2]}
train:
  steps: 20000
  pretrain_share: 0.2
  batch_size: 20
  clips_per_person: 1
  optimizer: sgd
  learning_rate: 1.0e-4
  momentum: 0.9
  weight_decay: 5.0e-4
  schedule: constant
  warmup_share: 0.0
  validations: 20
