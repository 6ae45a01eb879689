"""Clothes, shoes and hair: a padding of the skin, and tubes that hang clear of it."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from data_pipelines.synthetic.bodies.mesh import Joint, Mesh, both

_RINGS, _AROUND = 8, 16
_BEARINGS = np.linspace(0, 2 * np.pi, _AROUND, endpoint=False)
_OUTWARDS = np.stack([np.sin(_BEARINGS), 0 * _BEARINGS, np.cos(_BEARINGS)], axis=1)
_TRUNK = (Joint.PELVIS, Joint.WAIST, Joint.CHEST, both(Joint.COLLAR))
_LEGS = (both(Joint.HIP), both(Joint.KNEE))


def dress(body: Mesh, rng: Generator) -> Mesh:
    """The body in a random outfit. Its own vertices come first, in their order."""
    worn = _padded(body, rng)
    hip, knee, chest = body.joints[[Joint.HIP, Joint.KNEE, Joint.CHEST], 1]
    if (kind := rng.random()) < 0.8:  # A loose shirt or a jacket; less often a coat or a dress.
        length = rng.uniform(-0.3, 0.45) if kind < 0.65 else rng.uniform(0.4, 1.5)
        heights = np.linspace(chest + 0.1, hip + length * (knee - hip), _RINGS)
        worn = _hung(worn, (*_TRUNK, *_LEGS), heights, rng.uniform(0, 0.2), rng)
    if rng.random() < 0.3:
        top = body.joints[Joint.HEAD, 1] + 0.08
        heights = np.linspace(top, top - rng.uniform(0.14, 0.36), _RINGS)
        worn = _hung(worn, (Joint.HEAD,), heights, rng.uniform(0, 0.08), rng, face=True)
    return creased(worn, 0.005, rng)


def creased(worn: Mesh, depth: float, rng: Generator) -> Mesh:
    """With folds about `depth` metres deep, which spare the face."""
    folds = depth * _lumps(worn.vertices, 0.25, rng) * (1 - 0.7 * worn.share(Joint.HEAD))
    return replace(worn, vertices=worn.vertices + folds[:, None] * worn.normals)


def scalp(body: Mesh) -> np.ndarray:
    """(vertices,), 1 where hair grows: above a line from the brow to the nape."""
    _, up, ahead = (body.vertices - body.joints[Joint.HEAD]).T
    return body.share(Joint.HEAD) * ((up - 0.8 * ahead - 0.005) / 0.03).clip(0, 1)


def _padded(body: Mesh, rng: Generator) -> Mesh:
    top, trousers = rng.triangular(0.002, 0.006, [0.035, 0.025])
    sleeves = top * rng.uniform(0.6, 1.3) + 0.004
    padding = (
        top * body.share(*_TRUNK)
        + sleeves * body.share(both(Joint.SHOULDER))
        + sleeves * (rng.random() < 0.65) * body.share(both(Joint.ELBOW))
        + trousers * body.share(both(Joint.HIP))
        + rng.triangular(0, 0.012, 0.04) * body.share(both(Joint.KNEE))
        + rng.uniform(0.005, 0.025) * body.share(both(Joint.ANKLE))
        + rng.uniform(-0.04, 0.035, 1).clip(0) * body.share(Joint.NECK)  # A collar or a hood.
    )
    hair = rng.triangular(0, 0.01, 0.04) * np.exp(0.35 * _lumps(body.vertices, 0.3, rng))
    padding += scalp(body) * hair
    return replace(
        body, vertices=body.vertices + padding.astype(np.float32)[:, None] * body.normals
    )


def _hung(
    worn: Mesh,
    parts: tuple[Joint | slice, ...],
    heights: np.ndarray,
    flare: float,
    rng: Generator,
    face: bool = False,
) -> Mesh:
    """With a tube around `parts` that falls straight from whatever juts out above.

    It moves as the nearest skin does. With `face`, its front is cut away.
    """
    inside = worn.share(*parts) > 0.7
    skin, weights = worn.vertices[inside], worn.weights[inside]
    axis = np.array([0, 0, np.median(skin[:, 2])]) if not face else worn.joints[Joint.HEAD]
    reach = (skin - axis) @ _OUTWARDS.T  # (skin, around)
    is_near = abs(skin[:, 1] - heights[:, None]) < 0.04  # (rings, skin)
    support = np.where(is_near[..., None], reach, 0.01).max(axis=1)
    hanging = np.maximum.accumulate(support)
    support += rng.uniform(0.4, 1) * (hanging - support) if not face else hanging - support
    support += flare * (heights[0] - heights[:, None]) ** 2 / (heights[0] - heights[-1])
    # The outline lies within the tangent of every bearing.
    radii = (support[:, None] / (_OUTWARDS @ _OUTWARDS.T).clip(1e-3)).min(axis=2)
    rings = radii[..., None] * _OUTWARDS + axis * [1, 0, 1]
    rings[..., 1] = heights[:, None]
    rings = rings.reshape(-1, 3)

    distances = np.square(rings).sum(1)[:, None] - 2 * rings @ skin.T + np.square(skin).sum(1)
    pull = np.exp((distances.min(axis=1, keepdims=True) - distances) / 0.07**2)
    index = len(worn.vertices) + np.arange(len(rings)).reshape(_RINGS, _AROUND)
    after = np.roll(index, -1, axis=1)
    quads = np.stack([index[:-1], index[1:], after[1:], after[:-1]], axis=-1)
    if face:
        quads = quads[:, 2:-2]
    faces = quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return Mesh(
        np.vstack([worn.vertices, rings], dtype=np.float32),
        np.vstack([worn.faces, faces, *[faces[:, ::-1]] * face]),
        np.vstack([worn.weights, pull @ weights / pull.sum(axis=1)[:, None]], dtype=np.float32),
        worn.joints,
    )


def _lumps(points: np.ndarray, wavelength: float, rng: Generator) -> np.ndarray:
    """Smooth noise with a spread of one."""
    waves = rng.standard_normal((8, 3), np.float32) * (2 * np.pi / wavelength / 3**0.5)
    return np.sin(waves @ points.T + 2 * np.pi * rng.random((8, 1), np.float32)).sum(axis=0) / 2
