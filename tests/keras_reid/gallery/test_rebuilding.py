import shutil

import pytest

from data_pipelines.errors import InputError
from keras_reid.gallery.gallery import Gallery
from keras_reid.gallery.rebuilding import rebuild_gallery
from tests.keras_reid.matching.pixel_model import pattern


def test_an_upgrade_and_a_rollback(gallery, clips, tmp_path):
    before, queries = gallery.path.read_bytes(), [own[2] for own in clips[:3]]
    upgraded = rebuild_gallery(gallery.path, tmp_path / "v2.db", "pixels/2")
    assert Gallery(upgraded.path).model_address == "pixels/2"
    assert [each.person for each in upgraded.identify(queries)] == ["Ada", "Grace", None]
    assert gallery.path.read_bytes() == before
    assert upgraded.path.stat().st_mode & 0o077 == 0

    upgraded.enroll("Alan", clips[2][0])
    upgraded.forget("Grace")
    back = rebuild_gallery(upgraded.path, tmp_path / "v1.db", "pixels/1")
    assert [each.person for each in back.identify(queries)] == ["Ada", None, "Alan"]
    gallery.enroll("Alan", clips[2][0])
    gallery.forget("Grace")
    assert back.identify(queries[0])[0].score == gallery.identify(queries[0])[0].score


def test_relative_paths_are_found_from_another_folder(gallery, clips, tmp_path, monkeypatch):
    monkeypatch.chdir(clips[2][0].parent)
    gallery.enroll("Alan", clips[2][0].name)
    monkeypatch.chdir(tmp_path)
    assert rebuild_gallery(gallery.path, "v2.db", "pixels/2").people()["Alan"] == 1


@pytest.mark.parametrize("replaced", [False, True])
def test_a_source_that_has_gone_or_changed_is_never_enrolled(gallery, clips, tmp_path, replaced):
    latest = shutil.copytree(clips[2][0], tmp_path / "latest")
    gallery.enroll("Alan", latest)
    shutil.rmtree(latest)
    if replaced:
        shutil.copytree(clips[3][0], latest)

    with pytest.raises(InputError, match="has changed" if replaced else "does not exist"):
        rebuild_gallery(gallery.path, tmp_path / "v2.db", "pixels/2")
    assert not (tmp_path / "v2.db").exists()
    rebuilt = rebuild_gallery(gallery.path, tmp_path / "v2.db", "pixels/2", skip_missing=True)
    assert rebuilt.people() == {"Ada": 2, "Grace": 1}


def test_nothing_is_overwritten(gallery):
    with pytest.raises(InputError, match="never replaced"):
        rebuild_gallery(gallery.path, gallery.path, "pixels/2")


def test_arrays_and_kept_files_survive_a_rebuild_and_go_with_forget(gallery, clips, tmp_path):
    upload, frames = shutil.copytree(clips[2][0], tmp_path / "upload"), pattern(3).astype("uint8")
    picture = (upload / "0.png").read_bytes()
    gallery.enroll("Alan", upload, camera="Door", keep=True)
    gallery.enroll("Edsger", frames, camera="door")
    shutil.rmtree(upload)
    for name in ("v2.db", "v3.db"):
        gallery = rebuild_gallery(gallery.path, tmp_path / name, "pixels/2")
    answers = gallery.identify([clips[2][1], clips[3][1]], camera="door")
    assert [each.person for each in answers] == ["Alan", "Edsger"]
    assert picture[100:132] in gallery.path.read_bytes()
    gallery.forget("Alan")
    assert picture[100:132] not in gallery.path.read_bytes()
    assert sorted(each.name for each in tmp_path.iterdir()) == ["people.db", "v2.db", "v3.db"]
