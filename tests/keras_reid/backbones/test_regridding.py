import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from keras_reid.backbones.regridding import regrid

SIDES = st.integers(1, 12)


@given(SIDES, SIDES, SIDES, SIDES)
def test_each_cell_is_the_mean_of_what_it_covers(height, width, rows, columns):
    maps = np.random.default_rng(0).random((1, height, width, 2), np.float32)
    fine = maps[0].repeat(rows, axis=0).repeat(columns, axis=1)
    expected = fine.reshape(rows, height, columns, width, 2).mean(axis=(1, 3))
    np.testing.assert_allclose(regrid(maps, rows, columns)[0], expected, atol=1e-5)
