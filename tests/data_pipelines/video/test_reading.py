import av
import numpy as np
import pytest
from PIL import Image

from data_pipelines.errors import InputError
from data_pipelines.records import Clip
from data_pipelines.video.reading import declared_frames, frame_rate, read_frames

CONTAINERS = [
    ("clip.avi", "mpeg4", {}),
    ("clip.mp4", "mpeg4", {}),
    ("clip.mp4", "libx264", {"movflags": "faststart"}),
    ("clip.mkv", "libx264", {}),
    ("clip.mkv", "ffv1", {}),
]


def read(path):
    return list(read_frames(Clip(path)))


def test_a_folder_is_read_in_natural_order_without_its_junk(tmp_path):
    for level, name in enumerate(["frame1.png", "frame2.PNG", "Frame10.BMP"]):
        Image.new("RGB", (4, 8), (level, 0, 9)).save(tmp_path / name)
    for junk in (".DS_Store", "._frame1.png", "Thumbs.db", "notes.txt"):
        (tmp_path / junk).write_bytes(b"junk")
    assert [tuple(frame[0, 0]) for frame in read(tmp_path)] == [(0, 0, 9), (1, 0, 9), (2, 0, 9)]


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGBA"])
def test_other_pixel_formats_become_rgb(tmp_path, texture, mode):
    grey = texture()[..., 0]
    Image.fromarray(grey).convert(mode).save(tmp_path / "one.png")
    np.testing.assert_array_equal(read(tmp_path / "one.png"), [np.dstack([grey] * 3)])


def test_exif_rotation_is_undone(tmp_path, texture):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(texture())).save(
        tmp_path / "a.jpg", exif=exif, quality=100, subsampling=0
    )
    np.testing.assert_allclose(read(tmp_path)[0], texture().astype(int), atol=6)


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
@pytest.mark.parametrize("share", [0, 0.1, 0.8])
def test_a_damaged_frame_is_named(write_frames, texture, suffix, share):
    file = write_frames([texture()]) / f"frame1{suffix}"
    Image.fromarray(texture(256, 128)).save(file)
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    with pytest.raises(InputError, match=f"frame1{suffix} is empty, damaged"):
        read(file.parent)


def test_depth_images_and_animations_are_refused(tmp_path, texture):
    Image.fromarray(np.full((8, 8), 3000, np.uint16)).save(tmp_path / "depth.png")
    with pytest.raises(InputError, match="depth recipe"):
        read(tmp_path / "depth.png")
    pages = [Image.fromarray(texture(seed=seed)) for seed in range(2)]
    pages[0].save(tmp_path / "pages.tif", save_all=True, append_images=pages[1:])
    with pytest.raises(InputError, match="several frames"):
        read(tmp_path / "pages.tif")


def test_a_huge_frame_is_refused_from_its_header(tmp_path):
    (tmp_path / "huge.ppm").write_bytes(b"P6 9200 9200 255 ")
    with pytest.raises(InputError, match="9200×9200 is past the limit"):
        read(tmp_path)


def test_an_array_is_read_only_if_it_is_colour(tmp_path, texture):
    frames = np.stack([texture(seed=seed) for seed in range(3)])
    np.save(tmp_path / "colour.npy", frames)
    np.testing.assert_array_equal(read(tmp_path / "colour.npy"), frames)
    np.save(tmp_path / "depth.npy", frames[..., 0])
    np.savez(tmp_path / "depth.npz", frames[..., 0])
    for name in ("depth.npy", "depth.npz"):
        with pytest.raises(InputError, match="depth recipe"):
            read(tmp_path / name)


def test_a_lossless_video_gives_its_frames_back(write_video, texture):
    frames = [texture(seed=seed) for seed in range(5)]
    video = write_video(frames, "clip.avi")
    np.testing.assert_array_equal(read(video), frames)
    assert (frame_rate(video), declared_frames(video)) == (10, 5)


@pytest.mark.parametrize(("name", "codec", "options"), CONTAINERS)
def test_a_truncated_video_is_never_silently_shorter(write_video, texture, name, codec, options):
    video = write_video([texture(seed=seed) for seed in range(30)], name, codec, **options)
    assert len(read(video)) == 30
    with av.open(video) as container:
        between_frames = [packet.pos for packet in container.demux()][20]
    content = video.read_bytes()
    for size in (0, len(content) // 2, between_frames):
        video.write_bytes(content[:size])
        with pytest.raises(InputError, match=f"{name} is .*cut short"):
            read(video)


@pytest.mark.parametrize("name", ["clip.avi", "clip.mp4", "clip.mkv"])
def test_dropped_frames_are_not_mistaken_for_truncation(write_video, texture, name):
    assert len(read(write_video([texture()] * 5, name, "mpeg4", times=[0, 1, 2, 20, 21]))) == 5


def test_what_is_not_a_video_is_named(tmp_path):
    (tmp_path / "junk.mp4").write_bytes(b"not a video" * 100)
    with pytest.raises(InputError, match=r"junk\.mp4 is damaged"):
        read(tmp_path / "junk.mp4")
    with pytest.raises(InputError, match="does not exist"):
        read(tmp_path / "missing.mp4")
