import itertools

import av
import numpy as np
import pytest

from data_pipelines.datasets.dataset import read_tracklets
from data_pipelines.errors import InputError
from data_pipelines.media.videos import frame_count, skim_colour


def read(path):
    return np.array(list(skim_colour(path, lambda: True)))


@pytest.fixture
def frames(texture):
    return [np.roll(texture(), step, 0) for step in range(30)]


@pytest.mark.parametrize(("turns", "mirror"), list(itertools.product(range(4), (False, True))))
def test_a_video_is_turned_and_mirrored_as_it_says(write_video, texture, turns, mirror):
    # FFmpeg's matrix turns anticlockwise, and then mirrors.
    stored = np.rot90(texture()[:, ::-1] if mirror else texture(), -turns).copy()
    video = write_video([stored], "phone.mov", "mpeg4", rotation=(90 * turns, mirror))
    assert np.abs(read(video)[0] - texture().astype(int)).mean() < 25


def test_frames_that_are_not_wanted_keep_their_places(write_video, frames):
    video, wanted = write_video(frames, "clip.mp4", "mpeg4"), itertools.cycle([True, False, False])
    skimmed = list(skim_colour(video, wanted.__next__))
    np.testing.assert_array_equal(skimmed[::3], read(video)[::3])
    assert [each is None for each in skimmed] == [False, True, True] * 10


@pytest.mark.parametrize(("start", "length"), [(5, 25), (14, 10), (0, 7)])
def test_a_trimmed_video_gives_the_frames_that_a_player_shows(write_video, frames, start, length):
    video = write_video(frames, "clip.mp4", "mpeg4")
    whole, content = read(video), bytearray(video.read_bytes())
    with av.open(video) as container:
        tick = int(1 / container.streams.video[0].time_base / 10)
    # The edit list's one entry: its length in milliseconds, and where in the stream it starts.
    entry = content.rindex(b"elst") + 12
    content[entry : entry + 8] = (100 * length).to_bytes(4) + (tick * start).to_bytes(4)
    video.write_bytes(content)
    np.testing.assert_array_equal(read(video), whole[start : start + length])
    assert length <= frame_count(video) <= 30


@pytest.mark.parametrize(
    ("suffix", "codec"), [(".ts", "libx264"), (".m2ts", "mpeg2video"), (".h264", "libx264")]
)
def test_joined_recordings_are_read_through(write_video, frames, suffix, codec):
    parts = [write_video(frames[:n], f"{n}{suffix}", codec) for n in (30, 11, 17)]
    joined = parts[0].with_stem("joined")
    joined.write_bytes(b"".join(part.read_bytes() for part in parts))
    np.testing.assert_array_equal(read(joined), np.concatenate([*map(read, parts)]))


def test_a_hole_in_a_transport_stream_is_still_damage(write_video, texture):
    video = write_video([texture(128, 128, seed) for seed in range(12)], "clip.ts", "libx264")
    content = video.read_bytes()
    middle = len(content) // 376 * 188
    video.write_bytes(content[:middle] + content[middle + 188 * 3 :])
    with pytest.raises(InputError, match="damaged"):
        read(video)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("clip.mp4", "ffconcat version 1.0\nfile secret.ts\n"),
        ("clip.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nsecret.ts\n#EXT-X-ENDLIST\n"),
        ("clip.nfo", "Just some notes.\n" * 100),
    ],
)
def test_a_playlist_or_a_text_is_not_a_video(write_video, frames, name, text):
    file = write_video(frames, "secret.ts", "libx264").with_name(name)
    file.write_text(text)
    with pytest.raises(InputError, match=r"not a video|holds no video"):
        read(file)


def test_ffmpeg_decides_what_is_a_clip_and_the_rest_is_named(tmp_path, write_video, frames, caplog):
    (tmp_path / "ann").mkdir()
    names = ["a.3gp", "b.flv", "c.h264", "d.m2ts", "e.mp4"]
    for name in names:
        write_video(frames[:3], f"ann/{name}", "libx264")
    (tmp_path / "ann/e.mp4").rename(tmp_path / "ann/e")
    for name in ("ann/f.docx", "ann/portrait.jpg", "ann/Thumbs.db", "camera.json", "loose.mp4"):
        (tmp_path / name).write_text("junk")
    assert [each.clip.path.stem for each in read_tracklets(tmp_path)] == list("abcde")
    assert caplog.messages[0].endswith(": loose.mp4, ann/f.docx, ann/portrait.jpg.")
