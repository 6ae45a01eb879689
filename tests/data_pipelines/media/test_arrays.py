import numpy as np
import pytest
from scipy.io import savemat

from data_pipelines.media.arrays import list_arrays


@pytest.mark.parametrize("settings", [{}, {"do_compression": True}, {"format": "4"}])
def test_a_matlab_files_arrays_are_listed_as_they_were_saved(tmp_path, settings):
    rng = np.random.default_rng(0)
    saved = {"a" * 30: rng.random((90, 70)), "tiny": np.ones((1, 2)), "last": rng.random((40, 50))}
    savemat(file := tmp_path / "clip.mat", {"note": "text"} | saved, **settings)
    with list_arrays(file) as arrays:
        assert {name: each.shape for name, each in arrays.items()} == {
            name: each.shape for name, each in saved.items()
        }
        np.testing.assert_array_equal(arrays["last"].load(), saved["last"])
