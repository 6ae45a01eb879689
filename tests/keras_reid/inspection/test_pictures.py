import numpy as np

from data_pipelines.windows import spread
from keras_reid.inspection.pictures import EXTENT, PAPER, draw_points


def test_the_nearest_point_is_drawn_where_it_stands():
    points = np.array([[0.305, 1.505, -0.1], [0.305, 1.505, 0.1], [9, 9, 0]])
    picture = draw_points(points, np.uint8([[255, 0, 0], [0, 0, 255], [0, 0, 0]]))
    rows, columns = np.nonzero((picture != PAPER).any(axis=-1))
    assert (picture[rows, columns] == [255, 0, 0]).all()
    left, _, _, top = EXTENT
    assert (rows.mean(), columns.mean()) == (int((top - 1.505) * 100), int((0.305 - left) * 100))


def test_spread_reaches_both_ends_and_never_repeats():
    assert spread(10, 4) == [0, 3, 6, 9]
    assert spread(2, 4) == [0, 1]
    assert spread(0, 4) == []
