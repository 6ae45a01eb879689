import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_reid.gallery.database import GalleryError
from keras_reid.gallery.gallery import Gallery
from keras_reid.gallery.hosts import hosts_file
from keras_reid.gallery.rebuilding import rebuild_gallery
from tests.keras_reid.matching.pixel_model import PixelModel, pattern


def answers(path):
    gallery = Gallery(path, PixelModel())
    found = gallery.identify([pattern(person).astype("uint8") for person in range(5)])
    return [each.to_dict() for each in found], gallery.people(), gallery.clips(), gallery.cameras()


@pytest.fixture(scope="module")
def whole(tmp_path_factory, clips, passers):
    gallery = Gallery(tmp_path_factory.mktemp("whole") / "people.db", PixelModel())
    for person in range(3):
        gallery.enroll(f"person {person}", clips[person], camera="door")
    gallery.calibrate(clips=passers[:4], camera="door", false_accept_rate=0.02)
    content = gallery.path.read_bytes()
    return gallery.path, content, answers(gallery.path), [i for i, x in enumerate(content) if x]


@settings(max_examples=200)
@given(data=st.data(), random=st.randoms(use_true_random=False))
def test_damage_anywhere_changes_no_answer_or_is_reported(whole, data, random):
    path, content, expected, used = whole
    damaged = bytearray(content)
    # Most of a small file is empty, and each page begins with what matters most.
    heads = [place for place in range(len(content)) if place % 4096 < 24]
    for place in random.sample(random.choice([used, heads]), data.draw(st.integers(1, 3))):
        noise = random.choice([bytes([content[place] ^ 1 << random.randrange(8)]), bytes(64)])
        damaged[place : place + len(noise)] = noise
    path.write_bytes(damaged[: random.choice([None] * 9 + [random.randrange(1, len(content))])])
    try:
        assert answers(path) == expected
    except GalleryError as error:
        assert str(path) in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE clips SET vectors = zeroblob(length(vectors)) WHERE person = 'Grace'",
        "UPDATE clips SET person = 'Eve' WHERE person = 'Grace'",
        "UPDATE clips SET vectors = 7 WHERE person = 'Grace'",
    ],
)
def test_damage_is_named_and_the_rest_is_saved(gallery, clips, statement, tmp_path):
    with closing(sqlite3.connect(gallery.path)) as connection, connection:
        connection.execute(statement)
    with pytest.raises(GalleryError, match="is damaged"):
        Gallery(gallery.path).identify(clips[0][2])
    saved = rebuild_gallery(gallery.path, tmp_path / "saved.db", "pixels/1", skip_missing=True)
    assert saved.people() == {"Ada": 2}


def test_a_server_is_used_only_by_a_user_who_has_named_it(tmp_path, clips, monkeypatch):
    model, opened = PixelModel(), []
    model.address = "grpc://127.0.0.1:1/theirs/1"
    monkeypatch.setattr("keras_reid.gallery.models.open_model", lambda x: opened.append(x) or model)
    Gallery(tmp_path / "people.db", model).enroll("Ada", clips[0][0])
    Gallery(tmp_path / "people.db").identify(clips[0][1])
    assert opened == [model.address]

    hosts_file().unlink()  # As on someone else's machine.
    with pytest.raises(GalleryError, match="you have not named"):
        Gallery(tmp_path / "people.db").identify(clips[0][1])
    assert opened == [model.address]
    assert Gallery(tmp_path / "people.db", model.address).identify(clips[0][1])[0].candidates
