"""Several people in a depth clip get an answer each, and enrolment asks which is meant."""

import json

import numpy as np
import pytest

from data_pipelines.synthetic.rendering import ROOM
from keras_reid.cli.main import main
from tests.depth_scenes import film, poses, save_frames, top_of, write_camera
from tests.keras_reid.matching.yardstick import Yardstick


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Two clips of a short and a tall person, who are on the left and the right in `one`."""
    monkeypatch.setattr("keras_reid.gallery.models.open_model", lambda _: Yardstick())
    monkeypatch.chdir(tmp_path)
    short, *_, tall = sorted(range(5), key=lambda person: top_of(poses(person)[0]))
    write_camera(tmp_path)
    for name, x in (("one", 0.9), ("two", -0.4)):
        walks = poses(short, (-x, 3.2), np.pi), poses(tall, (x, 3.3), np.pi)
        save_frames(tmp_path / name, film(*walks, boxes=ROOM))


def test_enrolment_asks_which_and_everyone_gets_an_answer(site, capsys):
    enroll = ["enroll", "people.db", "one", "--model", "yardstick", "--person"]
    assert main([*enroll, "Ada"]) != 0
    question = capsys.readouterr().err
    assert "1: frames 1 to 4, first on the left" in question
    assert "Say which with --track N." in question

    assert main([*enroll, "Ada", "--track", "1"]) == 0
    assert main([*enroll, "Grace", "--track", "2"]) == 0
    capsys.readouterr()
    assert main(["identify", "people.db", "two", "--closed-set", "--json"]) == 0
    answers = json.loads(capsys.readouterr().out)
    found = [(each["track"], each["frames"], each["person"]) for each in answers]
    assert found == [(1, [1, 4], "Grace"), (2, [1, 4], "Ada")]
