import pytest

from keras_reid.gallery.gallery import Gallery
from keras_reid.matching.strangers import Strangers
from tests.keras_reid.matching.pixel_model import PixelModel
from tests.keras_reid.report.conftest import browser  # noqa: F401
from tests.streets import Walk, body, find_blobs, record

HALL = [Walk(person, 0, 13, lane=person - 1) for person in (1, 2, 3, 4)]
HALL += [Walk(5, 20, 34, 1, 200, 280), Walk(1, 41, 55, 3, 100, 20)]
YARD = [Walk(person, 0, 13, lane=lane) for lane, person in enumerate((6, 7, 2, 8))]


@pytest.fixture(autouse=True)
def stand_ins(monkeypatch):
    def open_model(address):
        model = PixelModel(1 if address == "video" else int(address.removeprefix("pixels/")))
        strangers = Strangers(variance=1, spread=0.1)
        model.card = model.card.model_copy(update={"strangers": strangers})
        return model

    monkeypatch.setattr("keras_reid.gallery.models.open_model", open_model)
    monkeypatch.setattr("keras_reid.detection.detector.find_people", find_blobs)


@pytest.fixture(scope="package")
def hall(tmp_path_factory):
    return record(tmp_path_factory.mktemp("videos") / "hall.mp4", HALL, 60)


@pytest.fixture(scope="package")
def yard(tmp_path_factory):
    return record(tmp_path_factory.mktemp("videos") / "yard.mp4", YARD, 15)


@pytest.fixture
def gallery(tmp_path):
    gallery = Gallery(tmp_path / "people.db")
    for person, name in ((1, "Ada"), (30, "Grace"), (31, "Mary")):
        gallery.enroll(name, body(person))
    return gallery
