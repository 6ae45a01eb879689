import pytest

from keras_reid.gallery.gallery import Gallery
from tests.keras_reid.matching.pixel_model import PixelModel, film


@pytest.fixture(scope="package")
def clips(tmp_path_factory):
    """`clips[person][take]`."""
    folder = tmp_path_factory.mktemp("clips")
    return [[film(folder / f"{p}-{take}", p, take) for take in range(3)] for p in range(6)]


@pytest.fixture(scope="package")
def passers(tmp_path_factory):
    """One clip each of people who are not in `clips`."""
    folder = tmp_path_factory.mktemp("passers")
    return [film(folder / str(person), person) for person in range(20, 32)]


@pytest.fixture(autouse=True)
def models(monkeypatch):
    """Lets `pixels/N` be opened as a model, and the first of them stand in for the ready one."""

    def open_model(address):
        return PixelModel(1 if address == "video" else int(address.removeprefix("pixels/")))

    monkeypatch.setattr("keras_reid.gallery.models.open_model", open_model)
    monkeypatch.setattr("keras_reid.embedding.opening.open_model", open_model)


@pytest.fixture
def gallery(tmp_path, clips):
    gallery = Gallery(tmp_path / "people.db", "pixels/1")
    gallery.enroll("Ada", clips[0][:2])
    gallery.enroll("Grace", clips[1][0])
    return gallery
