import shutil

import numpy as np
import pytest

from data_pipelines.errors import InputError
from data_pipelines.memory import MemoryClip
from data_pipelines.records import Track
from keras_reid.gallery.gallery import Gallery
from tests.keras_reid.matching.pixel_model import film, pattern


@pytest.fixture
def alone(tmp_path, clips):
    gallery = Gallery(tmp_path / "my people.db", "pixels/1")
    gallery.enroll("Ada", clips[0][0], camera="door")
    return gallery


def test_one_person_is_unsure_until_the_advice_is_taken(alone, clips, passers):
    [answer] = alone.identify(clips[0][1], camera="door")
    assert (answer.status, answer.person, answer.candidates[0].person) == ("unsure", None, "Ada")
    assert answer.advice == f"keras-reid calibrate '{alone.path}' CLIP... --camera door"

    assert alone.calibrate(clips=passers, camera="Door", false_accept_rate=0.01) == {"door": 12}
    before = alone.path.read_bytes()
    known, stranger = Gallery(alone.path).identify([clips[0][1], clips[1][1]], camera="door")
    assert (known.person, stranger.status, known.advice) == ("Ada", "unknown", None)
    assert known.chance < 0.01 < stranger.chance
    assert alone.identify(clips[0][1], 0.2, "door")[0].threshold < known.threshold
    assert (alone.people(), alone.path.read_bytes()) == ({"Ada": 1}, before)


def test_a_person_who_passes_often_counts_once(alone, clips, tmp_path):
    with pytest.raises(InputError, match="more people"):
        alone.calibrate(clips=[film(tmp_path / str(take), 9, take) for take in range(8)])
    assert alone.calibrate(clips=[clip for own in clips for clip in own]) == {None: 6}


def test_a_trees_folders_are_cameras_if_the_gallery_knows_one(alone, passers, tmp_path):
    for index, clip in enumerate(passers):
        shutil.copytree(clip, tmp_path / "site" / ("door", "yard")[index % 2] / clip.name)
    assert alone.calibrate(tmp_path / "site") == {"door": 6, "yard": 6}


FLAWS = {
    "too dark": lambda frame: frame // 2,
    "without colour": lambda frame: frame[..., :1].repeat(3, axis=-1),
    "too small": lambda frame: frame[::2, ::2],
    "not the shape of a whole person": lambda frame: frame[:16].repeat(2, 0).repeat(2, 1),
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_poor_clip_is_enrolled_only_from_a_camera_that_is_known_for_it(alone, passers, flaw):
    poor = [FLAWS[flaw](pattern(person).astype(np.uint8)) for person in range(40, 50)]
    alone.calibrate(clips=passers, camera="door")
    with pytest.raises(InputError, match=flaw):
        alone.enroll("Grace", poor[0], camera="door")
    alone.calibrate(clips=poor[1:], camera="night")
    assert alone.enroll("Grace", poor[0], camera="night") == 1


def test_tracks_in_view_together_judge_each_other_and_never_share_a_name(alone):
    people = 0, 0, 7, 8, 9, 10, 11, 12
    scene = np.hstack([pattern(person) for person in people]).astype(np.uint8)
    frames = (scene, scene)

    def track(place, frame=0):
        return MemoryClip(frames=frames, track=Track(place, (frame,), ((16 * place, 0, 16, 32),)))

    answers = alone.identify([track(place) for place in range(len(people))] + [track(1, frame=1)])
    assert [each.person for each in answers] == ["Ada", *[None] * 8]
    assert [answers[1].status, answers[-1].status] == ["unknown", "unsure"]
