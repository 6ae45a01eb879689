"""A body of ellipsoids, which stands in for the population's mesh, since that needs PyTorch."""

import numpy as np
import trimesh

from data_pipelines.synthetic.bodies.mesh import JOINTS, Mesh

# Each joint, where its part ends, and that part's radius. The limbs are the left ones.
_TRUNK = [
    ((0, 0.95, 0), (0, 1.05, 0), 0.14),
    ((0, 1.05, 0), (0, 1.2, 0), 0.13),
    ((0, 1.2, 0), (0, 1.42, 0), 0.14),
    ((0, 1.46, 0), (0, 1.55, 0), 0.05),
    ((0, 1.55, 0), (0, 1.67, 0.02), 0.085),
]
_LIMBS = [
    ((0.02, 1.42, 0), (0.18, 1.4, 0), 0.05),
    ((0.18, 1.4, 0), (0.36, 1.18, 0), 0.045),
    ((0.36, 1.18, 0), (0.48, 1.03, 0.15), 0.04),
    ((0.48, 1.03, 0.15), (0.52, 0.97, 0.21), 0.03),
    ((0.09, 0.92, 0), (0.12, 0.5, 0), 0.08),
    ((0.12, 0.5, 0), (0.15, 0.08, 0), 0.055),
    ((0.15, 0.08, 0), (0.15, 0.04, 0.14), 0.04),
]


def manikin(size=1.0, girth=1.0):
    limbs = [
        (np.multiply(joint, side), np.multiply(end, side), radius)
        for joint, end, radius in _LIMBS
        for side in ([1, 1, 1], [-1, 1, 1])
    ]
    ball, vertices = trimesh.creation.icosphere(1), []
    for joint, end, radius in _TRUNK + limbs:
        along = ball.vertices @ np.subtract(end, joint) / np.linalg.norm(np.subtract(end, joint))
        axis = np.add(joint, end) / 2 + np.outer(along, np.subtract(end, joint)) / 2
        vertices.append(axis + girth * radius * ball.vertices)
    count = len(ball.vertices)
    return Mesh(
        size * np.vstack(vertices).astype(np.float32),
        np.vstack([ball.faces + count * part for part in range(JOINTS)]),
        np.eye(JOINTS, dtype=np.float32).repeat(count, axis=0),
        size * np.array([joint for joint, _, _ in _TRUNK + limbs], np.float32),
    )
