import numpy as np
import pytest

from data_pipelines.errors import InputError
from keras_reid.embedding.archive import write_embeddings
from tests.keras_reid.matching.pixel_model import PixelModel, pattern

FRAMES = pattern(0).astype(np.uint8)[None]


def test_only_an_earlier_archive_is_replaced(tmp_path):
    model, out = PixelModel(), tmp_path / "walk.npz"
    np.savez(out, FRAMES)
    with pytest.raises(InputError, match="not an earlier archive"):
        write_embeddings(model, FRAMES, out)
    with pytest.raises(InputError, match="never replaced"):
        write_embeddings(model, out, out, force=True)
    assert model.calls == 0
    write_embeddings(model, FRAMES, out, force=True)
    write_embeddings(model, [FRAMES, FRAMES], out)
    assert np.load(out)["counts"].tolist() == [1, 1]
