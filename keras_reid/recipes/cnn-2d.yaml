# Baseline: a five-layer CNN on front-view depth that votes over frames, augmented as `depth` is.
#   keras-reid train cnn-2d --data DATA --out RUN
extends: depth-scratch
input:
  windows: {length: 1, step: 2, limit: 48}
model: {name: depth_cnn, rank: 2, cell: 0.02, filters: [32, 64, 96, 128, 128]}
train: {steps: 5900}
search: {model: null}
