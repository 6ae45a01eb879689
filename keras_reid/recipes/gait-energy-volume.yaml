# Baseline: the gait energy volume, matched by nearest neighbour.
#   keras-reid train gait-energy-volume --data DATA --out RUN
input:
  kind: depth
  spacing: 0.0125
  windows: {length: 63, step: 63, limit: 8}
augment: {kind: depth}
model: {name: gait_energy, rank: 3, extent: [2.2, 1.6, 1.6], cell: 0.04}
train: {steps: 0}
