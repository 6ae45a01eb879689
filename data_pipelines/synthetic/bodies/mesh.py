"""A skinned body. Lengths are metres; y is up, and the body faces +z with its left towards +x."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation


class Joint(IntEnum):
    """Each moves the part that follows it. A right joint is numbered one past its left one."""

    PELVIS, WAIST, CHEST, NECK, HEAD = range(5)
    COLLAR, SHOULDER, ELBOW, WRIST, HIP, KNEE, ANKLE = range(5, 19, 2)


JOINTS = Joint.ANKLE + 2
PARENTS = (-1, 0, 1, 2, 3, 2, 2, 5, 6, 7, 8, 9, 10, 0, 0, 13, 14, 15, 16)
SIDES = np.array([1, -1])
"""The sign of x on the left and on the right."""


def both(joint: Joint) -> slice:
    """The left and the right one."""
    return slice(joint, joint + 2)


@dataclass(frozen=True)
class Mesh:
    """A surface at rest.

    Attributes:
        vertices: (vertices, 3).
        faces: (faces, 3), anticlockwise from outside.
        weights: (vertices, `JOINTS`), how much each joint moves each vertex. Rows sum to one.
        joints: (`JOINTS`, 3).
    """

    vertices: np.ndarray
    faces: np.ndarray
    weights: np.ndarray
    joints: np.ndarray

    @cached_property
    def normals(self) -> np.ndarray:
        """(vertices, 3), of unit length and outwards."""
        first, second, third = self.vertices[self.faces.T]
        normals = np.zeros_like(self.vertices)
        np.add.at(normals, self.faces, np.cross(second - first, third - first)[:, None])
        return normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12)

    def share(self, *parts: Joint | slice) -> np.ndarray:
        """(vertices,), how much each belongs to these parts."""
        return self.weights[:, np.r_[parts]].sum(axis=1)

    def posed(self, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The vertices (poses, 3, vertices) and joints (poses, `JOINTS`, 3), on the floor.

        Args:
            angles: (poses, `JOINTS`, 3) in radians. Each joint twists about y, and then swings
                about x and z at once. With all at zero, the limbs hang straight down.
        """
        flat = angles.reshape(-1, 3)
        turns = Rotation.from_rotvec(flat * [1, 0, 1]) * Rotation.from_rotvec(flat * [0, 1, 0])
        frames = turns.as_matrix().reshape(*angles.shape, 3)
        joints = np.zeros(angles.shape)
        for joint, parent in enumerate(PARENTS[1:], 1):
            bone = self._hanging[parent] @ (self.joints[joint] - self.joints[parent])
            joints[:, joint] = joints[:, parent] + frames[:, parent] @ bone
            frames[:, joint] = frames[:, parent] @ frames[:, joint]
        frames = frames @ self._hanging
        offsets = joints[..., None] - frames @ self.joints[..., None]
        maps = np.concatenate([frames, offsets], axis=-1).reshape(len(angles), JOINTS, 12)
        blended = (maps.swapaxes(1, 2).astype(np.float32) @ self.weights.T).reshape(
            len(maps), 3, 4, -1
        )
        vertices = blended[:, :, 3] + (blended[:, :, :3] * self.vertices.T.copy()).sum(axis=2)
        floor = vertices[:, 1:2].min(axis=2, keepdims=True)
        vertices[:, 1:2] -= floor
        joints[..., 1:2] -= floor
        return vertices, joints

    @cached_property
    def _hanging(self) -> np.ndarray:
        """(`JOINTS`, 3, 3): what turns each limb from its rest to straight down."""
        limbs = np.r_[Joint.SHOULDER : Joint.WRIST, Joint.HIP : Joint.ANKLE]
        bones = self.joints[limbs + 2] - self.joints[limbs]
        axes = np.cross(bones, [0, -1, 0])
        sines = np.linalg.norm(axes, axis=1, keepdims=True).clip(1e-12)
        turns = np.zeros((JOINTS, 3))
        turns[limbs] = axes / sines * np.arctan2(sines, -bones[:, 1:2])
        turns[both(Joint.WRIST)] = turns[both(Joint.ELBOW)]
        return Rotation.from_rotvec(turns).as_matrix()
