import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from data_pipelines.records import Clip
from data_pipelines.video.reading import read_frames
from keras_reid.detection.boxes import distinct, overlaps, purities
from keras_reid.detection.detector import find_people
from keras_reid.detection.detr import PERSON, Detr
from tests.hub import skip_without_hub

# From `DetrForObjectDetection` of transformers 5.27: every twentieth object's chance of being
# nothing, and its box.
MAKERS = [
    [0.9868, 0.0405, 0.2769, 0.0797, 0.2071],
    [0.9757, 0.5079, 0.9803, 0.8683, 0.0398],
    [0.9765, 0.846, 0.2125, 0.2591, 0.2004],
    [0.985, 0.1926, 0.1554, 0.2095, 0.1187],
    [0.9803, 0.9277, 0.8836, 0.1452, 0.2628],
]

BOXES = st.lists(st.tuples(*2 * [st.integers(0, 9)], *2 * [st.integers(1, 9)]), min_size=1)


@pytest.fixture(scope="module")
def network():
    with skip_without_hub():
        return Detr()


def chances_and_boxes(network, picture):
    logits, boxes = (np.asarray(x)[0] for x in network(np.stack([picture, picture])))
    return softmax(logits, axis=1), boxes


def test_detr_gives_what_its_makers_code_gives(network):
    cells = np.random.default_rng(0).integers(256, size=(10, 15, 3), dtype=np.uint8)
    chances, boxes = chances_and_boxes(network, cells.repeat(10, axis=0).repeat(10, axis=1))
    np.testing.assert_allclose(np.column_stack([chances[:, -1], boxes])[::20], MAKERS, atol=5e-4)


def test_the_compiled_detector_finds_what_keras_finds(network, real_data):
    picture = next(read_frames(Clip(real_data / "scenes/tud-stadtmitte.mp4")))[:384, 64:576]
    chances, boxes = chances_and_boxes(network, picture)
    boxes = boxes[chances[:, PERSON] > 0.99] * (512, 384, 512, 384)
    boxes[:, :2] -= boxes[:, 2:] / 2
    assert len(boxes) >= 5
    assert overlaps(boxes, find_people(picture)).max(axis=1).min() > 0.9


@given(BOXES)
def test_overlaps_are_those_of_the_boxes_pixels(boxes):
    cells = [{(x + i, y + j) for i in range(w) for j in range(h)} for x, y, w, h in boxes]
    expected = [[len(a & b) / len(a | b) for b in cells] for a in cells]
    np.testing.assert_allclose(overlaps(*2 * [np.array(boxes, float)]), expected)


def test_a_repeat_gives_way_to_the_more_confident():
    rows = np.array([(0, 0, 10, 30, 0.6), (1, 0, 10, 30, 0.9), (6, 0, 10, 30, 0.7)])
    assert distinct(rows)[:, 4].tolist() == [0.9, 0.7]


def test_whoever_stands_in_front_is_hidden_less():
    front, behind, alone = purities(np.array([(5, 10, 10, 30), (0, 0, 10, 30), (50, 0, 10, 30.0)]))
    assert behind < front < alone == 1
