"""The sparse glimpse at the paper's size, beside the fastest dense ones that we could write.

The input is a real clip, played back and forth for 500 frames. The glimpses are centred on
random occupied cells, which is the sparse glimpse's worst case.
"""

import numpy as np
import tensorflow as tf

from benchmarks.harness import best_time, data_folder, print_table
from data_pipelines.depth.preparation import DepthPreparation
from data_pipelines.preparation import collate
from data_pipelines.records import Clip
from keras_reid.layers.body import Body
from keras_reid.layers.glimpse import Glimpse
from keras_reid.layers.voxels import Voxelizer

FRAMES, WINDOW, GLIMPSES, BINS = 500, 50, 20, 8
SCALES = (1, 2, 3, 4, 5)
MARGIN = BINS * max(SCALES) // 2


def long_clip() -> np.ndarray:
    """The points of `FRAMES` frames."""
    preparation = DepthPreparation(spacing=0.005, windows={"length": WINDOW, "step": WINDOW})
    clip = preparation.prepare(Clip(data_folder() / "utd-mhad/clips/a1_s5_t1_depth.mat"))
    order = np.pad(np.arange(preparation.frame_count(clip)), (0, FRAMES), "reflect")[:FRAMES]
    frames = [preparation.cut(clip, frame, frame + 1)["points"] for frame in order]
    return np.concatenate([each + np.int16([t, 0, 0, 0]) for t, each in enumerate(frames)])


def patches(dense: np.ndarray, centre: np.ndarray) -> list[np.ndarray]:
    """Views of the patches of a padded (t, y, x, z) grid."""
    middle = np.roll(centre, 1) + MARGIN
    halves = (BINS * scale // 2 for scale in SCALES)
    return [dense[tuple(map(slice, middle - half, middle + half, strict=True))] for half in halves]


def numpy_mean(dense: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The usual way: one reshape and one mean."""
    means = [
        patch.reshape([BINS, scale] * 4).mean(axis=(1, 3, 5, 7), dtype=np.float32)
        for scale, patch in zip(SCALES, patches(dense, centre), strict=True)
    ]
    return np.moveaxis(np.stack(means, axis=-1), 0, 3)


def numpy_strided(dense: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The fastest way that we found: byte sums of strided slices, the outermost axis first."""
    means = []
    for scale, patch in zip(SCALES, patches(dense, centre), strict=True):
        patch = np.ascontiguousarray(patch)
        for axis in range(4):
            patch = patch.astype(np.uint16) if axis == 3 else patch  # 5³ fits a byte, 5⁴ does not.
            first, *rest = (patch[(slice(None),) * axis + (np.s_[k::scale],)] for k in range(scale))
            patch = sum(rest, first)
        means.append(patch * np.float32(scale**-4))
    return np.moveaxis(np.stack(means, axis=-1), 0, 3)


def main() -> None:
    """Prints the tables."""
    batch = collate([{"points": long_clip()}])
    voxelizer = Voxelizer((2.5, 1.0, 2.0), 0.01, WINDOW, WINDOW)
    clip = voxelizer(batch["points"], batch["count"])
    first = batch["points"][:, batch["points"][0, :, 0] < WINDOW]
    voxels = voxelizer(first, np.int32([first.shape[1]]))
    dense = np.pad(voxelizer.densify(voxels)[0].numpy().astype(np.uint8), MARGIN)

    rng = np.random.default_rng(0)
    cells = Body(voxels).at_share(rng.random((1, GLIMPSES), np.float32))[0]
    centres = np.column_stack([cells, rng.integers(WINDOW, size=GLIMPSES)]).astype(np.int32)
    glimpse = tf.function(Glimpse([BINS] * 4, [1] * 4, SCALES), autograph=False)
    ways = {
        "Sparse (ours)": lambda: glimpse(voxels, centres[None]).numpy(),
        "Dense NumPy, strided byte sums": lambda: [numpy_strided(dense, c) for c in centres],
        "Dense NumPy, reshape and mean": lambda: [numpy_mean(dense, c) for c in centres],
    }
    for way in ways.values():
        np.testing.assert_allclose(way(), ways["Sparse (ours)"](), atol=1e-6)
    times = {name: best_time(way) / GLIMPSES for name, way in ways.items()}
    ours = times["Sparse (ours)"]
    print_table(
        ["One 4D glimpse", "ms", "Ours is faster by"],
        [[name, f"{time * 1e3:.2f}", f"{time / ours:.1f}×"] for name, time in times.items()],
    )

    sparse = clip.keys.numpy().nbytes + clip.frames.numpy().nbytes
    sizes = {
        "Dense, a byte a cell": FRAMES * np.prod(voxelizer.grid),
        "Prepared points": batch["points"].nbytes,
        "Sparse voxels": sparse,
    }
    print_table(
        [f"A {FRAMES}-frame clip", "MB", "Share of dense"],
        [
            [n, f"{size / 1e6:.1f}", f"1/{max(sizes.values()) / size:.0f}"]
            for n, size in sizes.items()
        ],
    )


if __name__ == "__main__":
    main()
