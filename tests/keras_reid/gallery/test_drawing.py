from types import SimpleNamespace

import av
import numpy as np
import pytest

from data_pipelines.errors import InputError
from data_pipelines.memory import MemoryClip
from data_pipelines.records import Clip, Track
from data_pipelines.video.reading import read_frames
from keras_reid.gallery.drawing import caption, draw_names

SCENE = (np.zeros((120, 200, 3), np.uint8),) * 2
TRACK = Track(7, (0, 1), ((170, 40, 30, 60), (500, 40, 30, 60)))


def answer(status="known", person="Ada", clip=None):
    return SimpleNamespace(
        clip=clip or MemoryClip(frames=SCENE, track=TRACK), status=status, person=person, times=None
    )


@pytest.mark.parametrize("status", ["unknown", "unsure", "no-person"])
def test_a_status_never_looks_like_a_name(tmp_path, status):
    answers = [answer(status, None), answer("known", status)]
    assert [caption(each, 7) for each in answers] == [f"({status}) #7", f"#7 {status}"]
    outlines = []
    for each in answers:
        draw_names([each], tmp_path / "out.mp4")
        first, second = read_frames(Clip(tmp_path / "out.mp4"))
        assert first[24:40, 140:170].max() > 200, "the caption is moved into the picture"
        assert second.max() < 60, "a box outside the picture has no caption"
        outlines.append(first[50:90, 170].mean(axis=0))
    assert np.abs(outlines[0] - outlines[1]).max() > 50


def test_a_name_that_no_font_can_show_is_a_number_that_the_output_explains(caplog):
    assert caption(answer(person="Ελένη Ёж"), 7) == "#7 Ελένη Ёж"
    assert caption(answer(person="\U0010fff0"), 7) == "#7"
    assert caplog.messages == ["Drawn as #7, since no installed font can show the name: \U0010fff0"]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".mov", ".avi"])
def test_only_an_earlier_drawing_is_replaced(tmp_path, suffix):
    out = tmp_path / f"monday{suffix}"
    with av.open(out, "w") as container:
        stream = container.add_stream("libx264", 25, width=200, height=120)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(SCENE[0])) + stream.encode())
    recording = out.read_bytes()
    with pytest.raises(InputError, match="not an earlier drawn video"):
        draw_names([answer()], out)
    with pytest.raises(InputError, match="never replaced"):
        draw_names([answer()], out, force=True, keep=[Clip(out)])
    with pytest.raises(InputError, match="never replaced"):
        draw_names([answer(clip=Clip(out, track=TRACK))], out, force=True)
    assert out.read_bytes() == recording
    draw_names([answer()], out, force=True)
    draw_names([answer()], out)
    assert len(list(read_frames(Clip(out)))) == 2
