import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from data_pipelines.preparation import collate
from keras_reid.layers.body import Body
from keras_reid.layers.glimpse import Glimpse
from keras_reid.layers.voxels import Voxelizer

EXTENT, CELL, GRID = (1.0, 0.5, 0.75), 0.0625, (16, 8, 12)


def cloud(seed, frames, points=300):
    """Some of the points lie outside the grid, and many share a cell."""
    rng = np.random.default_rng(seed)
    frame = np.sort(np.arange(points) % frames)
    xyz = rng.integers((-300, -50, -450), (300, 1100, 450), (points, 3))
    return np.column_stack([frame, xyz]).astype(np.int16)


def dense_windows(points, length, step, flat=False):
    """(windows, y, x, z, t), one point at a time."""
    frames = points[-1, 0] + 1
    clip = np.zeros((*GRID[:2], 1 if flat else GRID[2], frames))
    for frame, x, y, z in points:
        place = np.array([y, x + 250, z + 375]) / 62.5
        if (place >= 0).all() and (place < GRID).all():
            cell = (int(place[0]), int(place[1]), 0 if flat else int(place[2]), frame)
            clip[cell] = max(clip[cell], 1 - place[2] / GRID[2] if flat else 1)
    starts = range(0, max(frames - length, 0) + 1, step)
    return np.stack([clip[..., np.minimum(s + np.arange(length), frames - 1)] for s in starts])


def dense_glimpse(window, centre, bins, bin_size, scales):
    patches, margin = [], 40
    padded = np.pad(window, [(margin // 2, margin // 2)] * 4)
    for scale in scales:
        size = scale * np.array(bin_size)
        corner = centre - size * bins // 2 + margin // 2
        patch = padded[tuple(map(slice, corner, corner + size * bins, strict=True))]
        patches.append(patch.reshape(np.column_stack([bins, size]).ravel()).mean(axis=(1, 3, 5, 7)))
    return np.stack(patches, axis=-1)


def voxelize(clips, length, step, flat=False):
    voxelizer = Voxelizer(EXTENT, CELL, length, step, flat)
    batch = collate([{"points": clip} for clip in clips])
    return voxelizer, voxelizer(batch["points"], batch["count"])


@given(
    seed=st.integers(0, 999),
    frames=st.lists(st.integers(1, 12), min_size=1, max_size=3),
    length=st.integers(1, 7),
    step=st.integers(1, 5),
)
def test_voxels_equal_a_dense_grid(seed, frames, length, step):
    clips = [cloud(seed + i, count, 100 + 50 * i) for i, count in enumerate(frames)]
    voxelizer, voxels = voxelize(clips, length, step)
    expected = [dense_windows(clip, length, step) for clip in clips]
    assert voxels.counts.numpy().tolist() == [len(each) for each in expected]
    actual = np.moveaxis(voxelizer.densify(voxels), 1, -1)
    np.testing.assert_array_equal(actual, np.concatenate(expected))


@pytest.mark.parametrize(
    ("bins", "bin_size", "scales", "length"),
    [
        ((4, 4, 4, 4), (1, 1, 1, 1), (1, 2, 3), 9),
        ((5, 3, 2, 2), (1, 2, 3, 2), (1, 3), 6),
        ((4, 4, 4, 1), (1, 1, 1, 1), (2,), 1),
    ],
)
def test_glimpse_equals_a_dense_reference_at_edges_too(bins, bin_size, scales, length):
    points = cloud(0, frames=length + 2, points=3000)
    windows = dense_windows(points, length, step=2)
    size = np.array([*GRID, length])
    rng = np.random.default_rng(0)
    corners = np.indices((2,) * 4).reshape(4, -1).T * (size - 1)
    centres = np.stack(
        [np.concatenate([corners, rng.integers(size, size=(8, 4))]) for _ in windows]
    )

    actual = Glimpse(bins, bin_size, scales)(voxelize([points], length, 2)[1], centres)

    expected = [
        dense_glimpse(window, centre, bins, bin_size, scales)
        for window, own in zip(windows, centres, strict=True)
        for centre in own
    ]
    np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_a_flat_glimpse_reads_the_depth_image():
    points = cloud(1, frames=1, points=400)
    shape = (4, 4, 1, 1), (1, 1, 1, 1), (1,)
    centre = np.array([7, 1, 0, 0])
    actual = Glimpse(*shape)(voxelize([points], 1, 1, flat=True)[1], centre[None, None])
    expected = dense_glimpse(dense_windows(points, 1, 1, flat=True)[0], centre, *shape)
    np.testing.assert_allclose(actual[0], expected, atol=1e-6)


@pytest.mark.parametrize("height", [900, 5000], ids=["empty region", "empty grid"])
def test_a_glimpse_of_nothing_is_zero(height):
    voxels = voxelize([np.int16([[0, 0, height, 0]])], 4, 4)[1]
    glimpse = Glimpse((2, 2, 2, 2), (1, 1, 1, 1), (1, 2))(voxels, np.array([[[0, 0, 0, 0]]]))
    np.testing.assert_array_equal(glimpse, np.zeros((1, 2, 2, 2, 2, 2)))


def test_places_on_the_body_are_its_cells():
    clips = [cloud(2, 1, 20), cloud(3, 1, 200)]
    body = Body(voxelize(clips, 1, 1)[1])
    places = np.random.default_rng(0).integers(GRID, size=(2, 9, 3)).astype(np.float32)
    nearest, ends = body.nearest(places).numpy(), body.at_share(tf.constant([[0, 0.999]] * 2))
    for index, clip in enumerate(clips):
        cells = np.argwhere(dense_windows(clip, 1, 1)[0, ..., 0])
        least = np.linalg.norm(places[index][:, None] - cells, axis=-1).min(axis=1)
        np.testing.assert_allclose(
            np.linalg.norm(nearest[index] - places[index], axis=-1), least, 1e-6
        )
        np.testing.assert_array_equal(ends[index], cells[[0, -1]])


@pytest.mark.parametrize("frames", [30, 63])
def test_the_longest_window_keeps_every_frame(frames):
    points = cloud(4, frames, points=20_000)
    voxelizer, voxels = voxelize([points], 63, 1)
    actual = np.moveaxis(voxelizer.densify(voxels), 1, -1)
    np.testing.assert_array_equal(actual, dense_windows(points, 63, 1))


def test_an_empty_window_stands_on_the_corner_and_not_on_its_neighbour():
    body = Body(voxelize([np.int16([[0, 0, 5000, 0]]), cloud(2, 1)], 1, 1)[1])
    assert not body.at_share(tf.fill([2, 1], 0.5))[0].numpy().any()
    assert not body.nearest(tf.fill([2, 1, 3], 5.0))[0].numpy().any()
