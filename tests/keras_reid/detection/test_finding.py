import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_reid.detection.boxes import overlaps
from keras_reid.detection.detector import SURE
from keras_reid.detection.finding import Finder
from keras_reid.detection.tiling import Tiling
from tests.streets import find_blobs


def frame_of(boxes):
    pixels = np.zeros((1080, 1920, 3), np.uint8)
    for left, top, width, height in boxes:
        pixels[top : top + height, left : left + width] = 200
    return pixels


@pytest.mark.parametrize(("height", "rows"), [(600, 320), (112, 544), (84, 704)])
def test_frames_are_scaled_to_their_people(height, rows):
    sizes = []
    finder = Finder(lambda picture: sizes.append(len(picture)) or find_blobs(picture))
    (found,) = finder(frame_of([(100, 100, 60, height)]))
    assert sizes[-1] == pytest.approx(rows, abs=32)
    assert found[:4] == pytest.approx([100, 100, 60, height], abs=5)


def test_a_crowd_is_tiled_until_the_detector_can_count_it():
    def overwhelmed(picture):
        found = find_blobs(picture)
        return found[np.argsort(-found[:, 3])][: 20 if len(found) <= 20 else 5]

    crowd = [(x, y, 50, 130) for x in range(20, 1500, 140) for y in range(30, 900, 200)]
    boxes = np.array([*crowd, (1600, 100, 280, 900)])
    found = Finder(overwhelmed)(frame_of(boxes))
    assert len(found) == len(boxes)
    assert overlaps(boxes, found).max(axis=1).min() > 0.85


def test_someone_tiny_is_background_only_beside_larger_people():
    tiny, large = (100, 100, 30, 40), [(x, 300, 80, 200) for x in (400, 600)]
    sure = [(Finder(find_blobs)(frame_of(x))[:, 4] >= SURE).sum() for x in ([tiny], [tiny, *large])]
    assert sure == [1, 2]


@given(*2 * [st.integers(8, 60)], *2 * [st.integers(1, 4)], st.integers(0, 40))
def test_tiles_lie_in_the_frame_and_their_cores_cover_it_once(width, height, across, down, person):
    tiling = Tiling.of(np.array([width, height]), (across, down), np.array([person, person]))
    corners = tiling.windows[:, :2] + tiling.windows[:, 2:]
    assert tiling.windows.min() >= 0
    assert corners.max(axis=0).tolist() == [width, height]
    np.testing.assert_allclose(
        overlaps(tiling.cores, tiling.cores), np.eye(len(corners)), atol=1e-9
    )
    assert tiling.cores[:, 2:].prod(axis=1).sum() == pytest.approx(width * height)
