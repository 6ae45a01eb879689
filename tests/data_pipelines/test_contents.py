import av
import numpy as np
import pytest
from PIL import Image

from data_pipelines.clips import as_clip
from data_pipelines.contents import clip_files, clip_kind
from data_pipelines.datasets.dataset import read_tracklets
from data_pipelines.errors import InputError
from data_pipelines.records import Clip
from data_pipelines.video.reading import read_frames
from tests.depth_scenes import film, poses, prepare, save_array, save_frames, write_camera

DEPTH = film(poses(frames=2))
COLOUR = np.random.default_rng(0).integers(256, size=(2, 32, 16, 3), dtype=np.uint8)


def save_video(path, *streams):
    with av.open(path, "w") as container:
        outputs = [container.add_stream("ffv1", rate=10) for _ in streams]
        for output, frames in zip(outputs, streams, strict=True):
            output.height, output.width = frames.shape[1:3]
            output.pix_fmt = "bgr0" if frames.ndim == 4 else "gray16le"
        for output, frames in zip(outputs, streams, strict=True):
            for frame in frames:
                form = "rgb24" if frame.ndim == 3 else "gray16le"
                container.mux(output.encode(av.VideoFrame.from_ndarray(frame, form)))
            container.mux(output.encode())


def save_pictures(folder, frames, name="{}.png"):
    save_frames(folder, frames[..., ::-1] if frames.ndim == 4 else frames, name)


def save_each(folder, frames):
    folder.mkdir()
    for index, frame in enumerate(frames):
        np.save(folder / f"{index}.npy", frame)


def save_apart(folder):
    save_pictures(folder / "Color", COLOUR)
    save_pictures(folder / "depth", DEPTH)


def save_together(folder):
    save_pictures(folder, COLOUR, "frame-{}.color.png")
    save_pictures(folder, DEPTH, "frame-{}.depth.png")


def save_two_files(folder):
    folder.mkdir()
    save_video(folder / "rgb.mkv", COLOUR)
    np.savez(folder / "depth.npz", DEPTH)


ONE_KIND = {
    "a.npy": np.save,
    "a.npz": lambda path, frames: np.savez(path, frames, times=np.arange(2)),
    "a.mkv": save_video,
    "pictures": save_pictures,
    "arrays": save_each,
}
BOTH_KINDS = {
    "apart": save_apart,
    "together": save_together,
    "files": save_two_files,
    "a.npz": lambda path: np.savez(path, rgb=COLOUR, depth=DEPTH),
    "a.mkv": lambda path: save_video(path, DEPTH, COLOUR),
}


@pytest.fixture(scope="module")
def points(tmp_path_factory):
    return prepare(save_array(tmp_path_factory.mktemp("clean"), DEPTH))


@pytest.fixture
def person(tmp_path):
    write_camera(tmp_path)
    (tmp_path / "ann").mkdir()
    return tmp_path / "ann"


def only_clip(person):
    [tracklet] = read_tracklets(person.parent)
    assert tracklet.camera is None
    return tracklet.clip


@pytest.mark.parametrize("name", ONE_KIND)
def test_colour_is_never_taken_for_depth(person, name):
    ONE_KIND[name](person / name, COLOUR)
    clip = only_clip(person)
    assert clip_kind(clip) == clip_kind(as_clip(COLOUR)) == "video"
    np.testing.assert_array_equal(list(read_frames(clip)), COLOUR)
    with pytest.raises(InputError, match="use a video model"):
        prepare(clip)


@pytest.mark.parametrize("name", ONE_KIND)
def test_depth_is_never_taken_for_colour(person, points, name):
    ONE_KIND[name](person / name, DEPTH)
    clip = only_clip(person)
    assert clip_kind(clip) == clip_kind(as_clip(DEPTH)) == "depth"
    np.testing.assert_array_equal(prepare(clip), points)
    with pytest.raises(InputError, match="depth recipe"):
        list(read_frames(clip))


@pytest.mark.parametrize("name", BOTH_KINDS)
def test_a_clip_of_both_is_read_in_the_models_kind(person, points, name):
    BOTH_KINDS[name](person / name)
    clip = only_clip(person)
    np.testing.assert_array_equal(list(read_frames(clip)), COLOUR)
    np.testing.assert_array_equal(prepare(clip), points)
    assert sorted(clip_files(clip)) == sorted(filter(lambda x: x.is_file(), person.rglob("*")))
    assert clip_kind(clip) == "depth"
    (person.parent / "camera.json").unlink()
    assert clip_kind(clip) == "video"


def test_masks_are_not_colour_frames(tmp_path):
    save_pictures(tmp_path, COLOUR)
    Image.new("L", (16, 32), 255).save(tmp_path / "0_mask.png")
    np.testing.assert_array_equal(list(read_frames(Clip(tmp_path))), COLOUR)


def test_the_files_that_are_hashed_are_those_of_format_1(tmp_path):
    names = ["1.1.png", "1.066.PNG", "a_mask.png", "B.npz", "c.ply"]
    for name in [*names, "d.heic", "camera.json", ".e.png"]:
        (tmp_path / name).touch()
    assert [file.name for file in clip_files(Clip(tmp_path))] == names
