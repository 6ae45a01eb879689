"""Proposing the places in a scene that could be the crown of a head.

Every small summit is a candidate, and a tiny network ranks them by the space around each.
"""

import cv2
import numpy as np

from data_pipelines.depth.floor import Floor
from data_pipelines.depth.networks import Network

NETWORK = Network("summits", batch=16)

_LEAST_ODDS = -3.0
_MOST_PROPOSALS = 16

# All lengths are in metres. A column of cells is one integer, whose bits are its layers.
_CELL = 0.05
_RANGE = 7.2  # From the camera. Further away, a head is a handful of noisy readings.
_CROWNS = (0.8, 2.25)  # Above a floor: someone who squats, and someone tall who jumps.
_BELOW_CAMERA = 2.2  # How far down people are looked for, where no floor is seen.
_REACH = 9  # Cells to each side of a summit that the network sees,
_ABOVE = 4  # and layers above it, out of 32.
_APART = 0.2  # Summits that are closer than this belong to one head.

_AROUND = np.arange(-_REACH, _REACH + 1)
_FLANKS = (abs(_AROUND) > 2) & (abs(_AROUND) < 7)


def propose_crowns(points: np.ndarray, floor: Floor) -> list[tuple[np.ndarray, float]]:
    """The likeliest crowns among points that are upright on `floor`, and their falling log odds."""
    crowns, views = summits(points, floor)
    if not len(crowns):
        return []
    odds = NETWORK(pictures(views))[:, 0]
    order = np.argsort(-odds)[: np.count_nonzero(odds > _LEAST_ODDS)]
    chosen: list[tuple[np.ndarray, float]] = []
    while len(order) and len(chosen) < _MOST_PROPOSALS:
        chosen.append((crowns[order[0]], float(odds[order[0]])))
        order = order[np.linalg.norm(crowns[order] - crowns[order[0]], axis=1) > _APART]
    return chosen


def summits(points: np.ndarray, floor: Floor) -> tuple[np.ndarray, np.ndarray]:
    """The (n, 3) places that could be a crown, and (n, 5, 19) views of the columns around each.

    Three views are from the front: of what is before the summit, beside it and behind it. Two are
    from the side: of its middle and of its flanks.
    """
    bottom = 0.0 if floor.seen else max(floor.drop - _BELOW_CAMERA, 0) - 2 * _CELL
    inside = (points[1] > bottom + 2 * _CELL) & (points[1] < bottom + 63 * _CELL)
    inside &= np.maximum(abs(points[0]), abs(points[2])) < _RANGE
    if not inside.any():
        return np.zeros((0, 3)), np.zeros((0, 5, len(_AROUND)), np.uint32)
    points = points.compress(inside, axis=1)
    corner = points.min(axis=1) - np.float32((_REACH + 0.5) * _CELL)
    corner[1] = bottom
    x, y, z = ((points - corner[:, None]) / np.float32(_CELL)).astype(np.intp)
    filled = np.zeros((x.max() + _REACH + 1, z.max() + _REACH + 1, 64), bool)
    filled[x, z, y] = True
    columns = np.packbits(filled, bitorder="little").view("<u8").reshape(filled.shape[:2])

    x, y, z = _narrow_tops(columns, *(_CROWNS if floor.seen else (0.35, 63 * _CELL)))
    around = columns[x[:, None, None] + _AROUND[:, None], z[:, None, None] + _AROUND]
    front = np.bitwise_or.reduceat(around, [0, _REACH - 3, _REACH + 4], axis=2).swapaxes(1, 2)
    sides = [np.bitwise_or.reduce(around[:, part], axis=1) for part in (abs(_AROUND) < 2, _FLANKS)]
    views = np.concatenate([front, np.stack(sides, axis=1)], axis=1)
    views = views << (63 - _ABOVE - y).astype(np.uint64)[:, None, None] >> 32
    crowns = corner + (np.column_stack([x, y, z]) + 0.5) * _CELL
    # Even from overhead, a head and shoulders fill several layers.
    has_body = np.bitwise_count(np.bitwise_or.reduce(views[:, 1], axis=1) << _ABOVE + 32) > 4
    return crowns[has_body], views[has_body].astype(np.uint32)


def pictures(views: np.ndarray) -> np.ndarray:
    """The network's input: each bit of `summits`' views, as (n, 19 columns, 32 layers, 5 views)."""
    planes = np.ascontiguousarray(views.swapaxes(0, 1), "<u4").view(np.uint8)
    bits = np.unpackbits(planes, bitorder="little").reshape(len(planes), -1, 32)
    return cv2.merge(list(bits)).reshape(len(views), -1, 32, len(planes)).astype(np.float32)


def _narrow_tops(columns: np.ndarray, low: float, high: float) -> tuple[np.ndarray, ...]:
    """The cells (x, y, z) with nothing just above them, which are not amid a ledge or a plane."""
    near, step = columns.ravel(), columns.shape[1]  # The margin is empty, so rows may wrap.
    for shift in (1, step):
        near = near | np.roll(near, shift) | np.roll(near, -shift)
    wanted = 2 ** min(int(high / _CELL), 64 - _ABOVE) - 2 ** int(low / _CELL)
    tops = columns.ravel() & ~(near >> 1) & np.uint64(wanted)
    cells = np.flatnonzero(tops)
    tops = tops[cells]
    for shift in (1, step, step + 1, step - 1):
        ledge = near[cells + np.outer([-8, -5, -2, 2, 5, 8], shift)]
        tops &= ~np.bitwise_and.reduce(ledge, axis=0)
    bits = np.flatnonzero(np.unpackbits(tops.view(np.uint8), bitorder="little"))
    x, z = np.divmod(cells[bits // 64], step)
    y = bits % 64
    # Neighbours would be judged alike, so one in each cube of eight cells is enough.
    first = np.unique((x // 2 * step + z // 2) * 64 + y // 2, return_index=True)[1]
    return x[first], y[first], z[first]
