# Our best recipe for colour: the ready model, with your clips added to what it was fitted on.
# Any number of people will do, and clips that have a camera need no names.
#   keras-reid train video --data DATA --out RUN
extends: ../ready/video.yaml
augment:
  copies: 0
model:
  main: {int8: true}
  adapt_frames: 8
  verification_weight: 0.0
  triplet_weight: 1.0
train:
  batch_size: 8
  learning_rate: 2.0e-5
  warmup_share: 0.2
search:
  model:
    sharpness: {low: 0.0, high: 20.0}
  match:
    top_fraction: {low: 0.05, high: 1.0, log: true}
