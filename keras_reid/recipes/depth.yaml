# Our best recipe for depth video.
#   keras-reid train depth --data DATA --out RUN
extends: depth-scratch
