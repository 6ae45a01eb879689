# The recurrent attention model on single point clouds, voting over frames.
#   keras-reid train depth-3d --data DATA --out RUN
extends: depth-scratch
input:
  windows: {length: 1, step: 6}
model: {rank: 3}
train: {steps: 4900}
