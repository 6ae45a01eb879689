# Baseline: a 3D CNN with average pooling over time.
#   keras-reid train cnn-3d-pooled --data DATA --out RUN
extends: cnn-3d
input:
  windows: {length: 4, step: 4, limit: 24}
train: {steps: 2100, batch_size: 16}
