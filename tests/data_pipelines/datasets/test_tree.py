import numpy as np
import pytest

from data_pipelines.datasets.dataset import open_dataset, read_tracklets
from data_pipelines.errors import InputError


def found(root):
    return [
        (each.clip.path.relative_to(root).as_posix(), each.person, each.camera)
        for each in read_tracklets(root)
    ]


def test_each_form_of_clip_is_found_with_or_without_a_camera(tmp_path, touch):
    touch("007/walk10.MP4", "007/walk2.npz", "007/walk3/0.png")
    touch("ann/door/a.avi", "ann/hall/b/0.JPG", "bo/0.png", "bo/1.png")
    assert found(tmp_path) == [
        ("007/walk2.npz", "007", None),
        ("007/walk3", "007", None),
        ("007/walk10.MP4", "007", None),
        ("ann/door/a.avi", "ann", "door"),
        ("ann/hall/b", "ann", "hall"),
        ("bo", "bo", None),
    ]


def test_what_lies_beside_the_clips_is_not_a_clip(tmp_path, touch):
    touch("camera.json", ".DS_Store", "__MACOSX/ann/a.mp4", ".trash/a.mp4")
    touch("ann/a.mp4", "ann/._a.mp4", "ann/Thumbs.db", "ann/portrait.jpg", "ann/notes.txt")
    touch("bo/a/0.png", "bo/a/masks/0.png", "bo/b/0.png", "bo/b/1.png", "bo/b/keypoints.npy")
    assert [path for path, _, _ in found(tmp_path)] == ["ann/a.mp4", "bo/a", "bo/b"]


def test_an_npy_file_is_a_frame_or_a_clip_by_its_shape(tmp_path):
    for folder, shape in [("ann/walk", (4, 5)), ("bo/door", (3, 4, 5))]:
        (tmp_path / folder).mkdir(parents=True)
        np.save(tmp_path / folder / "0.npy", np.zeros(shape))
    assert found(tmp_path) == [("ann/walk", "ann", None), ("bo/door/0.npy", "bo", "door")]


def test_folders_named_after_splits_are_not_people(tmp_path, touch):
    touch(*(f"{split}/{name}/1.mp4" for split in ("Train", "val", "test") for name in "ab"))
    dataset = open_dataset(tmp_path)
    assert dataset.people == ("a", "b")
    assert {each.clip.path.parts[-3] for each in dataset.query} == {"test"}


def test_the_folder_above_the_people_is_refused(tmp_path, touch):
    touch("clips/ann/door/1.mp4")
    with pytest.raises(InputError, match="deeper than person/camera/clip"):
        read_tracklets(tmp_path)


def test_a_link_back_up_the_tree_ends_in_a_message(tmp_path, touch):
    touch("ann/1.mp4")
    for name in ("up", "up again"):
        (tmp_path / "ann" / name).symlink_to(tmp_path)
    with pytest.raises(InputError, match="deeper than person/camera/clip"):
        read_tracklets(tmp_path)


def test_no_data_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no clips"):
        read_tracklets(tmp_path)
    with pytest.raises(InputError, match="does not exist"):
        read_tracklets(tmp_path / "nowhere")


def test_a_folder_with_an_invisible_name_is_not_a_person(tmp_path, touch):
    touch("ann/1.mp4", " /1.mp4")
    with pytest.raises(InputError, match=r"must be visible.*Rename that folder"):
        read_tracklets(tmp_path, unlabelled=True)
