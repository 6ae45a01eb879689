# The defaults of format 1, by the class, kind or key of their section. They must never change.
depth: {kind: depth, spacing: 0.01}
video: {windows: {length: 8, step: 3, limit: 32}, kind: video, height: 128, width: 64,
  flow: false, pose: null}
skeleton: {kind: skeleton}
windows: {limit: 32}
main: {stripes: 1, pooling: mean, trainable: true}
guide: {stripes: 1, pooling: mean, trainable: true}
closed_form: {shrinkage: 0.1, channel_shrinkage: 0.2, frame_weight: 0.4, damping: 0.1}
encoder: {kernel: [3, 3, 3, 3], stride: [1, 1, 1, 1]}
CoAttentionModel: {guide: null, width: 128, snippets: 1, sharpness: 11.313708498984761, main_query_share: 0.0,
  guide_share: 0.1, mirror: false, closed_form: null, batch_statistics: true,
  verification_weight: 1.0, triplet_weight: 0.0}
DepthCnn: {extent: [2.24, 1.28, 1.28], over_time: mean, width: 128, label_smoothing: 0.05}
GaitEnergy: {extent: [2.2, 1.0, 1.0], width: 128}
RecurrentAttention: {rank: 4, extent: [2.5, 1.0, 2.0], cell: 0.01, bins: [8, 8, 8, 8], bin_size: [
    1, 1, 1, 1], scales: [1, 2, 3, 4, 5], surface: false, batch_norm: false,
  freeze_encoder: true, code: 128, core: 256, width: 128, shrinkage: 0.3,
  glimpses: 7, embedded: null, paths: 1, policy: learned, sigma: 0.22, shared_policy: true,
  anchor: 0.0, wander: 0.0, snap: false, reward: correct, policy_weight: 1.0,
  early_weight: 0.0, label_smoothing: 0.0, dropout: 0.5}
SkeletonClassifier: {units: 128}
