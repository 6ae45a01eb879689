"""Filming a posed body with a random depth camera, and preparing it as a real clip would be."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from data_pipelines.depth.centring import floor_height, trunk_position
from data_pipelines.depth.points import thin
from data_pipelines.depth.preparation import DepthPreparation, pack_points
from data_pipelines.preparation import Prepared
from data_pipelines.synthetic.bodies.clothes import creased, scalp
from data_pipelines.synthetic.bodies.mesh import Mesh
from data_pipelines.synthetic.bodies.motion import ACTIONS, Manner
from data_pipelines.synthetic.bodies.rasterising import rasterise
from data_pipelines.synthetic.dataset import FRAME_RATE
from data_pipelines.synthetic.rendering import View
from data_pipelines.synthetic.rooms.filming import sense

_MARGIN = 4  # Pixels around each frame.
_CUBE = np.array([*itertools.product((-1, 1), repeat=3)], np.float32)
_CUBE_FACES = np.vstack([(faces := ConvexHull(_CUBE).simplices), faces[:, ::-1]])


class Take(NamedTuple):
    """One window of someone, and their joints (`JOINTS`, 3) in its coordinates, in metres."""

    prepared: Prepared
    joints: np.ndarray


def film(worn: Mesh, manner: Manner, preparation: DepthPreparation, rng: Generator) -> Take:
    """A random action, from a random side, through a sensor with faults of its own."""
    action = str(rng.choice(list(ACTIONS), p=list(ACTIONS.values())))
    times = np.arange(preparation.windows.length) * rng.uniform(0.7, 2) / FRAME_RATE
    vertices, joints = creased(worn, 0.003, rng).posed(manner.act(action, times, rng))
    faces = worn.faces
    if rng.random() < 0.2:  # Dark hair returns little light.
        faces = faces[scalp(worn)[faces].min(axis=1) < rng.uniform(0.7, 1.3, len(faces))]
    for box in _clutter(vertices[0], action, rng):
        faces = np.vstack([faces, _CUBE_FACES + vertices.shape[2]])
        vertices = np.dstack([vertices, [box] * len(vertices)])

    # People most often face the camera, at a door or a desk.
    heading = np.pi + (rng.normal(0, 0.3) if rng.random() < 0.65 else rng.uniform(-np.pi, np.pi))
    turn = Rotation.from_euler("y", heading).as_matrix().astype(np.float32)
    frames, joints = list(_seen(turn @ vertices, faces, rng)), joints[0] @ turn.T

    # With no floor in view, the camera's tilt is not known, and the lowest points stand for it.
    has_floor = rng.random() < 0.4
    tilt, roll = rng.normal(0, [1, 1] if has_floor else [6, 1.5])
    askew = Rotation.from_euler("yxz", [rng.normal(0, 8), tilt, roll], degrees=True).as_matrix()
    frames = [thin(askew.astype(np.float32) @ each, preparation.spacing) for each in frames]
    if min(each.shape[1] for each in frames) < 200:
        return film(worn, manner, preparation, rng)
    x, z = trunk_position(frames[0]) + rng.normal(0, 0.02, 2)
    origin = np.array([x, (0 if has_floor else floor_height(frames)) + rng.normal(0, 0.008), z])
    return Take(pack_points(frames, np.tile(origin, (len(frames), 1))), joints @ askew.T - origin)


def _clutter(vertices: np.ndarray, action: str, rng: Generator) -> list[np.ndarray]:
    """The corners (3, 8) of boxes that are cut out with people: some floor, a bag or a seat."""
    boxes = [(vertices[:, vertices[1].argmin()], rng.uniform(0, [0.2, 0.004, 0.2]))]
    if rng.random() < 0.1:
        boxes.append((rng.choice(vertices, axis=1), rng.uniform(0.02, 0.13, 3)))
    if action == "sit" and rng.random() < 0.5:
        centre = np.array([0, rng.uniform(0.1, 0.6), vertices[2].min()])
        boxes.append((centre, rng.uniform([0.05, 0.05, 0], 0.25)))
    return [(centre + _CUBE * half).T.astype(np.float32) for centre, half in boxes]


def _seen(vertices: np.ndarray, faces: np.ndarray, rng: Generator) -> Iterator[np.ndarray]:
    """Each frame's points (3, n), of `vertices` (frames, 3, n) that stand at the origin."""
    kind = rng.random()
    if kind < 0.05:
        away, height = rng.uniform(0.2, 1.5), rng.uniform(2.8, 3.8)
    else:
        away, height = rng.uniform(1.7, 4.5), rng.uniform(*((0.6, 1.7) if kind < 0.8 else (1.7, 3)))
    tilt, pixel = np.arctan2(height - 1, away), rng.uniform(0.009, 0.016)
    focal = float(np.hypot(height - 1, away) / pixel)
    camera = np.array([[0], [height], [-away]], np.float32)
    rotation = View((1, 1), focal, height, tilt).rotation.astype(np.float32)
    x, y, z = rotation @ np.hstack(vertices - camera)
    columns, rows = focal * x / z, -focal * y / z
    left, top = int(columns.min()) - _MARGIN, int(rows.min()) - _MARGIN
    tall, wide = int(rows.max()) + _MARGIN - top, int(columns.max()) + _MARGIN - left

    # The frames lie side by side in one picture, so that one sensor films them all.
    count, _, size = vertices.shape
    columns += wide * np.arange(count).repeat(size) - left
    corners = np.hstack([faces.T[::-1] + size * frame for frame in range(count)])
    depth = rasterise(np.stack([columns, rows - top, z]).take(corners, 1), (tall, wide * count))
    depth = _sensed(depth, pixel, rng)
    if rng.random() < 0.12:  # The picture's edge, or a desk, cuts off the legs.
        depth[int(tall * rng.uniform(0.5, 0.95)) :] = 0
    for picture in np.hsplit(depth, count):
        rows, columns = picture.nonzero()
        z = picture[rows, columns]
        points = np.stack([(columns + left) * z / focal, -(rows + top) * z / focal, z])
        yield rotation.T @ points.astype(np.float32) + camera


def _sensed(depth: np.ndarray, pixel: float, rng: Generator) -> np.ndarray:
    """Exact `depth` as a sensor and a cut-out leave it, with 0 for the background."""
    furthest = depth[np.isfinite(depth)].max(initial=1) + np.float32(0.05)
    depth = np.minimum(depth, furthest + np.float32(rng.uniform(0.2, 2)))
    # Matching blocks of pixels fills narrow gaps, makes outlines ragged and fattens or thins them.
    gap = np.ones(1 + 2 * rng.integers(int(0.04 / pixel), size=2), np.uint8)
    depth = cv2.morphologyEx(depth, cv2.MORPH_OPEN, gap)
    coarse = rng.standard_normal((len(depth) // 4 + 1, depth.shape[1] // 4 + 1, 3), np.float32)
    noise = cv2.resize(coarse, depth.shape[::-1])
    places = np.moveaxis(np.indices(depth.shape, np.float32)[::-1], 0, 2)
    places = places + np.float32(rng.uniform(0, 0.007) / pixel) * noise[..., :2]
    depth = cv2.remap(depth, places, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    growth, cross = rng.normal(0.005, 0.0045), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    moved = (cv2.erode if growth > 0 else cv2.dilate)(depth, cross)
    is_moved = (abs(moved - depth) > 0.08) & (noise[..., 2] < 3 * abs(growth) / pixel - 1.5)
    depth = np.where(is_moved, moved, depth)
    depth = cv2.bilateralFilter(depth, 5, 0.04, rng.uniform(0.3, 2))
    read = sense(View((len(depth), depth.shape[1]), 1), depth, rng) / np.float32(1000)
    if rng.random() < 0.6:  # Many cameras fill their holes.
        read = np.where(read > 0, read, depth)
    return read * (read < furthest)
