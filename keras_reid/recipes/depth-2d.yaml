# The recurrent attention model on single depth images, voting over frames.
#   keras-reid train depth-2d --data DATA --out RUN
extends: depth-3d
model: {rank: 2}
train: {steps: 5900}
