import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from matplotlib import colormaps
from PIL import Image

from data_pipelines.clips import as_clip
from data_pipelines.errors import InputError
from data_pipelines.media.false_colour import is_false_colour
from data_pipelines.synthetic.dataset import write_walkers
from data_pipelines.synthetic.rendering import ROOM
from data_pipelines.video.reading import read_frames
from tests.depth_scenes import film, poses

TILED = Path(__file__).with_name("tiled.heic")
"""Six flat tiles of 64×64 in the colours below, saved by pillow-heif with `tile_size=64`."""
TILES = [
    [(200, 40, 40), (40, 200, 40)],
    [(40, 40, 200), (200, 200, 200)],
    [(120, 40, 160), (30, 30, 30)],
]


def read(clip):
    return list(read_frames(as_clip(clip)))


@pytest.mark.parametrize("name", ["IMG_1.HEIC", "misnamed.jpg"])
def test_a_tiled_photo_is_read_whole(tmp_path, name):
    shutil.copy(TILED, tmp_path / name)
    [photo] = read(tmp_path)
    assert photo.shape == (192, 128, 3)
    np.testing.assert_allclose(photo[32::64, 32::64].astype(int), TILES, atol=6)


def test_a_tile_is_never_taken_for_a_video(tmp_path):
    with pytest.raises(InputError, match=r"End its name in \.heic"):
        read(shutil.copy(TILED, tmp_path / "upload"))


def test_a_phones_photo_is_within_the_limit(tmp_path):
    Image.new("L", (4284, 5712), 90).save(tmp_path / "photo.jpg")
    assert read(tmp_path / "photo.jpg")[0].shape == (5712, 4284, 3)


@pytest.mark.parametrize("suffix", [".avif", ".jfif", ".jp2", ".qoi", ".tga"])
def test_pillow_decides_what_is_a_frame(tmp_path, suffix, caplog):
    for index in range(2):
        Image.new("RGB", (16, 32), (90, 40 * index, 20)).save(tmp_path / f"{index}{suffix}")
    (tmp_path / "2.cr3").touch()
    (tmp_path / "Thumbs.db").touch()
    np.testing.assert_allclose([f[0, 0] for f in read(tmp_path)], [(90, 0, 20), (90, 40, 20)], 0, 4)
    assert caplog.messages == [f"{tmp_path}: skipped what is not a picture: 2.cr3."]


@pytest.mark.parametrize("suffix", [".gif", ".apng", ".webp"])
def test_an_animation_is_a_clip(tmp_path, suffix):
    first, *rest = (Image.new("RGB", (16, 32), (90, 40 * index, 20)) for index in range(3))
    first.save(tmp_path / f"walk{suffix}", save_all=True, append_images=rest, lossless=True)
    assert [frame[0, 0, 1] for frame in read(tmp_path / f"walk{suffix}")] == [0, 40, 80]


def test_postscript_is_never_run(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "0.png", "EPS")
    with pytest.raises(InputError, match="cannot identify"):
        read(tmp_path)


@pytest.fixture(scope="module")
def depth():
    frame = film(poses(frames=1), boxes=ROOM)[0]
    return frame / frame.max()


@pytest.mark.parametrize("palette", ["jet", "turbo_r", "viridis", "inferno", "hsv"])
@pytest.mark.parametrize("name", ["0.png", "0.jpg"])
def test_coloured_depth_is_refused(tmp_path, depth, palette, name):
    picture = colormaps[palette](depth, bytes=True)[..., :3] * (depth > 0)[..., None]
    for channels in (picture, picture[..., ::-1]):
        (tmp_path / "clip").mkdir(exist_ok=True)
        cv2.imwrite(str(tmp_path / "clip" / name), channels)
        with pytest.raises(InputError, match="coloured or scaled for display"):
            read(tmp_path / "clip")


def test_a_few_of_a_palettes_colours_are_depth_only_if_their_name_says_so(tmp_path):
    picture = cv2.applyColorMap((film(poses(frames=1))[0] // 16).astype(np.uint8), cv2.COLORMAP_JET)
    for name in ("walk.png", "a_Depth_0.png"):
        cv2.imwrite(
            str(tmp_path / name), picture * (picture != picture[0, 0]).any(2, keepdims=True)
        )
    assert len(read(tmp_path / "walk.png")) == 1
    with pytest.raises(InputError, match="coloured or scaled for display"):
        read(tmp_path / "a_Depth_0.png")


def test_grey_is_depth_only_if_its_name_and_its_camera_say_so(tmp_path, depth):
    for name in ("ir.png", "depth.png"):
        cv2.imwrite(str(tmp_path / name), (depth * 255).astype(np.uint8))
    (tmp_path / "camera.json").touch()
    (tmp_path / "clip").mkdir()
    assert len(read((tmp_path / "ir.png").rename(tmp_path / "clip" / "ir.png"))) == 1
    with pytest.raises(InputError, match="scaled for display"):
        read(tmp_path / "depth.png")


def test_people_and_flat_colours_are_not_depth(tmp_path):
    write_walkers(tmp_path / "walkers", "video", people=6, cameras=2, clips=1, frames=1)
    pictures = [np.asarray(Image.open(file)) for file in tmp_path.rglob("*.[jp][pn]g")]
    flat = (
        np.array([[(255, 0, 0)], [(0, 0, 255)], [(255, 255, 0)]], np.uint8)
        .repeat(32, 0)
        .repeat(32, 1)
    )
    ramp = (np.arange(256)[:, None, None] * np.ones((1, 32, 1)) * (1, 0, 0)).astype(np.uint8)
    assert len(pictures) == 12
    assert not any(map(is_false_colour, [*pictures, flat, ramp]))
