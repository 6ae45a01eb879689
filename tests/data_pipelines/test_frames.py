import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_pipelines.errors import InputError
from data_pipelines.frames import frame_files
from data_pipelines.limits import MAX_CLIP_FRAMES
from data_pipelines.records import Clip


def test_frames_are_in_natural_order_without_junk(tmp_path):
    frames = ["frame1.png", "Frame2.PNG", "frame10.png"]
    for name in [*frames, ".DS_Store", "._frame1.png", "Thumbs.db", "camera.json"]:
        (tmp_path / name).touch()
    assert [file.name for file in frame_files(Clip(tmp_path), "video")] == frames


@pytest.mark.parametrize(("name", "cause"), [("", "holds no frames"), ("gone", "does not exist")])
def test_a_clip_without_frames_is_named(tmp_path, name, cause):
    with pytest.raises(InputError, match=f"{tmp_path / name} {cause}"):
        frame_files(Clip(tmp_path / name), "video")


def test_a_clip_past_the_length_limit_is_refused_unread(tmp_path):
    files = (tmp_path / "absent.png",) * MAX_CLIP_FRAMES
    assert len(frame_files(Clip(tmp_path, files), "video")) == MAX_CLIP_FRAMES
    with pytest.raises(InputError, match="past the limit"):
        frame_files(Clip(tmp_path, (*files, files[0])), "video")


def in_order(folder, stems):
    for stem in stems:
        (folder / f"{stem}.png").touch()
    return [file.stem for file in frame_files(Clip(folder), "video")] == stems


@given(
    st.sets(st.integers(0, 3000), min_size=1, max_size=12),
    st.sampled_from(["{}", "{:.3f}", "t{:g}"]),
)
def test_frames_named_by_time_are_in_time_order(tmp_path_factory, times, form):
    stems = [form.format(time / 1000) for time in sorted(times)]
    assert in_order(tmp_path_factory.mktemp("times"), stems)


def test_a_counter_after_a_dot_is_not_a_fraction(tmp_path):
    assert in_order(tmp_path, [f"cam1.{count}" for count in range(1, 13)])
