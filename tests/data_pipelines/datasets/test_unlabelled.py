import pytest

from data_pipelines.datasets.dataset import open_dataset, read_tracklets
from data_pipelines.errors import InputError

NAMED = [f"{name}{take}.mp4,{name},door," for name in "ab" for take in range(3)]


def labels(tracklets):
    return [(each.person, each.camera) for each in tracklets]


def test_a_blank_name_is_a_fault_unless_the_caller_takes_it(manifest):
    path = manifest(*NAMED, "x.mp4,,hall,")
    for read in (open_dataset, read_tracklets):
        with pytest.raises(InputError, match="line 8: 'person' is empty"):
            read(path)
    assert labels(read_tracklets(path, unlabelled=True))[-1] == ("", "hall")


@pytest.mark.parametrize("row", ["x.mp4,,,", "x.mp4,,hall,test", "x.mp4,,hall,val"])
def test_a_blank_name_needs_a_camera_and_cannot_be_scored(manifest, row):
    with pytest.raises(InputError, match="line 2: 'person' is empty"):
        read_tracklets(manifest(row), unlabelled=True)


def test_unlabelled_clips_are_kept_apart_and_named(manifest, caplog):
    dataset = open_dataset(manifest(*NAMED, "x.mp4,,hall,"), unlabelled=True)
    assert labels(dataset.unlabelled) == [("", "hall")]
    assert "x.mp4" in caplog.text
    alone = open_dataset(manifest(*NAMED))
    assert (dataset.train, dataset.val, dataset.test) == (alone.train, alone.val, alone.test)


def test_only_the_test_may_be_labelled(manifest):
    dataset = open_dataset(manifest(*(row + "test" for row in NAMED), "x,,hall,"), unlabelled=True)
    assert (dataset.train, dataset.val, len(dataset.test)) == ((), (), 6)


def test_the_column_may_be_left_out(tmp_path, touch):
    touch("a.mp4", "b.mp4")
    (tmp_path / "manifest.csv").write_text("path,camera\na.mp4,door\nb.mp4,hall")
    dataset = open_dataset(tmp_path, unlabelled=True)
    assert (labels(dataset.unlabelled), dataset.test) == ([("", "door"), ("", "hall")], ())
    with pytest.raises(InputError, match="no column 'person'"):
        open_dataset(tmp_path)


def test_only_the_caller_can_say_that_folders_are_cameras(tmp_path, touch):
    touch("flat/door/a.mp4", "deep/ann/door/a.mp4")
    assert labels(read_tracklets(tmp_path / "flat")) == [("door", None)]
    assert labels(read_tracklets(tmp_path / "flat", by_camera=True)) == [("", "door")]
    assert labels(read_tracklets(tmp_path / "deep", by_camera=True)) == [("ann", "door")]
