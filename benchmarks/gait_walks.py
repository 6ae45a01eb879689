"""Semi-synthetic depth clips: KinectGait's real walks, all on one body.

Only the directions of the trunk and of the limbs' bones are kept. Their lengths, the flesh on
them, the walker's heading and their place before the camera are the same for everyone. Shoulders,
hips and head are rigid, since from the side the tracker only guesses at them.
"""

import csv
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from data_pipelines.depth.camera import CAMERA_FILE
from data_pipelines.storage import atomic_path
from data_pipelines.synthetic.rendering import View, render_depth
from data_pipelines.synthetic.walker import Ellipsoids

SPLITS = {1: "train", 2: "train", 3: "train", 4: "val", 5: "test"}
"""What each of a person's walks is for."""

_VIEW = View((128, 96), focal=150, height=0.9)
_DISTANCE = 2.6
_JITTER = 1.0  # Frames over which the tracked joints are smoothed.
_TRUNK = (
    (0.06, (0.19, 0.17, 0.115)),
    (0.32, (0.26, 0.18, 0.115)),
    (0.57, (0.1, 0.05, 0.05)),
    (0.69, (0.115, 0.08, 0.095)),
)
"""The height above the hips of the belly, chest, neck and head, and their radii, in metres."""

_LIMBS = {
    (0.48, 0.19): (("Shoulder", "Elbow", 0.30, 0.048), ("Elbow", "Wrist", 0.34, 0.038)),
    (0.0, 0.09): (
        ("Hip", "Knee", 0.43, 0.08),
        ("Knee", "Ankle", 0.42, 0.056),
        ("Ankle", "Foot", 0.16, 0.042),
    ),
}
"""For a limb that starts this far up and out, each bone's two joints, length and radius."""

Joints = dict[str, np.ndarray]
"""Each joint's (frames, 3) positions."""

Part = tuple[np.ndarray, np.ndarray]
"""An ellipsoid's (frames, 3) centres and (frames, 3, 3) semi-axes."""


def write_walks(source: Path, folder: Path, people: int) -> Path:
    """Renders five walks of the first `people` who have them, once, and returns their manifest."""
    if not folder.exists():
        with np.load(source) as walks, atomic_path(folder) as draft:
            draft.mkdir(parents=True)
            _write(walks, draft, people)
    return folder / "manifest.csv"


def _write(walks: np.lib.npyio.NpzFile, folder: Path, people: int) -> None:
    names = sorted({key.partition("_")[0] for key in walks})
    names = [name for name in names if all(f"{name}_{walk}" in walks for walk in SPLITS)]
    rows, rng = [("path", "person", "split")], np.random.default_rng(0)
    for name in names[:people]:
        for walk, split in SPLITS.items():
            joints = dict(
                zip(walks["joint_names"], walks[f"{name}_{walk}"].swapaxes(0, 1), strict=True)
            )
            depth = np.stack([render_depth(_VIEW, [body], rng) for body in on_one_body(joints)])
            np.savez_compressed(folder / f"{name}_{walk}.npz", depth=depth)
            rows.append((f"{name}_{walk}.npz", name, split))
    (folder / CAMERA_FILE).write_text(_VIEW.camera.model_dump_json(exclude_none=True))
    with (folder / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def on_one_body(joints: Joints) -> list[Ellipsoids]:
    """The body in each frame of a walk: side on to the camera, on the spot and on the floor."""
    joints = {name: gaussian_filter1d(1.0 * each, _JITTER, 0) for name, each in joints.items()}
    centres, axes = (np.stack(each, 1) for each in zip(*_parts(_side_on(joints)), strict=True))
    lowest = (centres[..., 1] - np.linalg.norm(axes[..., 1, :], axis=-1)).min(axis=1)
    centres += np.outer(lowest, [0, -1, 0])[:, None] + [0, 0, _DISTANCE]
    return [Ellipsoids(*pose, np.ones_like(pose[0])) for pose in zip(centres, axes, strict=True)]


def _side_on(joints: Joints) -> Joints:
    """Turns a walk so that its feet swing along x."""
    swing = (joints["Ankle-Left"] - joints["Ankle-Right"])[:, ::2]
    x, z = np.linalg.eigh(np.cov(swing.T)).eigenvectors[:, -1]
    cos, sin = abs(x), np.sign(x) * z
    turn = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
    return {name: each @ turn.T for name, each in joints.items()}


def _parts(joints: Joints) -> list[Part]:
    """The body's ellipsoids, measured from the middle of its hips."""

    def along(start: str, end: str) -> np.ndarray:
        return _unit(joints[end] - joints[start])

    up = along("Hip-centro", "Shoulder-Center")
    across = _unit(np.cross(up, [1, 0, 0]))
    parts = [_ellipsoid(height * up, up, across, radii) for height, radii in _TRUNK]
    for side, sign in (("Left", -1), ("Right", 1)):
        for (height, width), bones in _LIMBS.items():
            joint = height * up + sign * width * across
            for start, end, length, radius in bones:
                bone = along(f"{start}-{side}", f"{end}-{side}")
                radii = (0.68 * length, radius, radius)
                parts.append(_ellipsoid(joint + length / 2 * bone, bone, across, radii))
                joint = joint + length * bone
    return parts


def _ellipsoid(
    centre: np.ndarray, along: np.ndarray, across: np.ndarray, radii: tuple[float, float, float]
) -> Part:
    third = _unit(np.cross(along, across))
    return centre, np.stack([along, np.cross(third, along), third], axis=-1) * radii


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
