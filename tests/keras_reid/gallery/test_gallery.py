import shutil
import stat

import numpy as np
import pytest

from data_pipelines.errors import InputError, NoPersonError
from data_pipelines.video.preparation import VideoPreparation
from keras_reid.gallery.gallery import Gallery
from tests.keras_reid.matching.fakes import unit


def test_names_the_enrolled_and_not_strangers_with_the_model_it_remembers(gallery, clips):
    answers = Gallery(gallery.path).identify([own[2] for own in clips[:5]])
    assert [answer.person for answer in answers] == ["Ada", "Grace", None, None, None]
    assert [answer.status for answer in answers[1:3]] == ["known", "unknown"]
    assert [each.person for each in answers[1].candidates] == ["Grace", "Ada"]


def test_the_score_is_the_cosine_of_mean_vectors_about_the_cameras_mean(gallery, clips):
    def mean(*clips):
        return np.mean([unit(gallery.embedder.embed(x).vectors.mean(0)) for x in clips], axis=0)

    ada, grace, query = mean(*clips[0][:2]), mean(clips[1][0]), mean(clips[0][2])
    centre = (ada + grace) / 2
    [answer] = gallery.identify(str(clips[0][2]))
    assert answer.score == pytest.approx(unit(ada - centre) @ unit(query - centre), abs=2e-3)


def test_the_answer_follows_other_writers(gallery, clips):
    assert gallery.identify(clips[2][1])[0].person is None
    Gallery(gallery.path).enroll("Alan", clips[2][0])
    assert gallery.identify(clips[2][1])[0].person == "Alan"


def test_a_closed_set_names_the_closest(gallery, clips):
    [answer] = gallery.identify(clips[4][0], closed_set=True)
    assert answer.person == gallery.identify(clips[4][0])[0].candidates[0].person


def test_a_name_cannot_pass_for_a_status(gallery, clips):
    gallery.enroll("unknown", clips[2][0])
    named, stranger = map(str, gallery.identify([clips[2][1], clips[4][0]]))
    assert named.startswith(f'{clips[2][1]}: "unknown" (')
    assert stranger.startswith(f'{clips[4][0]}: unknown; closest is "')


def test_one_wrong_clip_is_forgotten_even_once_its_files_have_gone(gallery, clips, tmp_path):
    wrong = shutil.copytree(clips[2][0], tmp_path / "wrong")
    gallery.enroll("Ada", [wrong, clips[3][0]])
    shutil.rmtree(wrong)
    with pytest.raises(InputError, match="is not a clip of 'Ada'"):
        gallery.forget("Ada", [wrong, clips[1][0]])
    assert gallery.forget("Ada", [wrong, shutil.copytree(clips[3][0], tmp_path / "copy")]) == 2
    assert [clip.path for clip in gallery.clips()["Ada"]] == clips[0][:2]


def test_a_new_gallery_takes_the_ready_model_for_colour(tmp_path, clips):
    Gallery(tmp_path / "colour.db").enroll("Ada", clips[0][0])
    assert Gallery(tmp_path / "colour.db").model_address == "pixels/1"


def test_enrolling_a_clip_again_changes_nothing(gallery, clips, tmp_path):
    before, calls = gallery.path.read_bytes(), gallery.embedder.calls
    copy = shutil.copytree(clips[0][0], tmp_path / "copy")
    assert gallery.enroll("Ada", [clips[0][0], copy]) == 0
    assert (gallery.path.read_bytes(), gallery.embedder.calls) == (before, calls)
    with pytest.raises(InputError, match="as 'Ada', so it cannot also be 'Alan'"):
        gallery.enroll("Alan", copy)


def test_one_bad_clip_enrols_none(gallery, clips, tmp_path):
    (tmp_path / "bad.png").write_text("not a picture")
    for bad in ("bad.png", "missing"):
        with pytest.raises(InputError, match=bad):
            gallery.enroll("Alan", [clips[2][0], tmp_path / bad])
        with pytest.raises(InputError, match=bad):
            Gallery(tmp_path / "new.db", "pixels/1").enroll("Alan", tmp_path / bad)
    assert gallery.people() == {"Ada": 2, "Grace": 1}
    assert not (tmp_path / "new.db").exists()


def test_another_model_is_refused(gallery, clips):
    other = Gallery(gallery.path, "pixels/2")
    with pytest.raises(InputError, match="different model"):
        other.enroll("Alan", clips[2][0])
    with pytest.raises(InputError, match="different model"):
        other.identify(clips[0][2])


def test_nobody_in_view_is_not_unknown(gallery, clips, tmp_path, monkeypatch):
    def prepare_all(self, clips):
        yield 1, InputError("damaged")
        yield 0, NoPersonError("shows nobody")

    monkeypatch.setattr(VideoPreparation, "prepare_all", prepare_all)
    answers = gallery.identify(clips[0][:2])
    assert [(each.status, each.score) for each in answers] == [
        ("no-person", None),
        ("unreadable", None),
    ]


def test_names_are_text_however_they_are_typed(gallery, clips):
    gallery.enroll("Zoe\u0308 '; DROP TABLE clips; --", clips[2][0])
    gallery.enroll(" Zo\u00eb  '; DROP TABLE clips; -- ", clips[2][1])
    assert gallery.people()["Zoë '; DROP TABLE clips; --"] == 2
    for name in ("", "  ", "\u200b", "a\x1b[2J"):
        with pytest.raises(InputError, match="printable"):
            gallery.enroll(name, clips[3][0])


def test_only_the_gallery_is_written_and_only_its_owner_can_read_it(tmp_path, clips, monkeypatch):
    monkeypatch.setenv("KERAS_REID_CACHE", str(tmp_path / "cache"))
    gallery = Gallery(tmp_path / "a?b#c%20.db", "pixels/1")
    gallery.enroll("Ada", clips[0][0])
    gallery.identify(clips[0][1])
    assert list(tmp_path.iterdir()) == [gallery.path]
    assert stat.S_IMODE(gallery.path.stat().st_mode) == 0o600


def test_a_missing_or_empty_gallery_says_so(gallery, clips, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        Gallery(tmp_path / "typo.db").identify(clips[0][0])
    assert not (tmp_path / "typo.db").exists()
    assert [gallery.forget(name) for name in ("Ada", "Grace")] == [2, 1]
    with pytest.raises(InputError, match="holds nobody"):
        gallery.identify(clips[0][0])
