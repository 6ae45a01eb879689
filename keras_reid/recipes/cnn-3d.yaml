# Baseline: a 3D CNN on single point clouds that votes over frames.
#   keras-reid train cnn-3d --data DATA --out RUN
extends: cnn-2d
model: {rank: 3, cell: 0.04, filters: [16, 32, 64, 128]}
train: {steps: 4200}
