import json
import struct
import subprocess
import sys
import zipfile
from dataclasses import replace

import cv2
import h5py
import numpy as np
import pytest
from scipy.io import savemat

from data_pipelines.depth.camera import find_camera
from data_pipelines.errors import InputError
from data_pipelines.records import Clip
from data_pipelines.synthetic.rendering import ROOM
from tests.depth_scenes import (
    LEVEL,
    PREPARATION,
    film,
    poses,
    prepare,
    save_array,
    save_frames,
    write_camera,
)

DEPTH = film(poses(frames=3))


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return prepare(save_array(tmp_path_factory.mktemp("clean"), DEPTH))


@pytest.fixture
def folder(tmp_path):
    write_camera(tmp_path)
    return tmp_path


def assert_same_shape(points, expected, millimetres=3):
    assert len(points) == pytest.approx(len(expected), rel=0.01)
    quantiles = [np.quantile(each, [0.02, 0.3, 0.7, 0.98], axis=0) for each in (points, expected)]
    np.testing.assert_allclose(*quantiles, atol=millimetres)


def save_hdf5(file, **arrays):
    with h5py.File(file, "w", userblock_size=512) as root:
        for name, array in arrays.items():
            root.create_dataset(name, data=array, compression="gzip")


def save_matlab_73(file, time=2):
    save_hdf5(file, d=np.moveaxis(DEPTH, 0, time).T)
    with file.open("rb+") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def save_cloud(file, points, height=1, encoding="binary"):
    count = len(points)
    if file.suffix == ".ply":
        form = "ascii" if encoding == "ascii" else "binary_little_endian"
        fields = "".join(f"property float {axis}\n" for axis in "xyz")
        header = f"ply\nformat {form} 1.0\nelement vertex {count}\n{fields}end_header\n"
    else:
        header = (
            f"VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\n"
            f"WIDTH {count // height}\nHEIGHT {height}\nPOINTS {count}\nDATA {encoding}\n"
        )
    with file.open("wb") as stream:
        stream.write(header.encode())
        if encoding == "ascii":
            np.savetxt(stream, points, "%.5f")
        else:
            stream.write(points.astype("<f4").tobytes())


def cloud_of(depth):
    """As PCL holds a frame: y down, and NaN for no reading."""
    return (LEVEL.rays * [1, -1, 1] * np.where(depth, depth / 1000, np.nan)[..., None]).reshape(
        -1, 3
    )


ARRAYS = {
    "a.npz": lambda file: np.savez_compressed(file, DEPTH, times=np.arange(3)),
    "named.npz": lambda file: np.savez(file, infrared=DEPTH // 2, depth_mm=DEPTH),
    "channel.npy": lambda file: np.save(file, DEPTH[..., None].astype(">i4")),
    "frames-last.npy": lambda file: np.save(file, np.moveaxis(DEPTH, 0, 2)),
    "nan.npy": lambda file: np.save(file, np.where(DEPTH, DEPTH, np.nan)),
    "inf.npy": lambda file: np.save(file, np.where(DEPTH, DEPTH, np.inf).astype("f4")),
    "A.MAT": lambda file: savemat(file, {"d": np.moveaxis(DEPTH, 0, 2), "who": "me"}, False),
    "frames-first.mat": lambda file: savemat(file, {"d": DEPTH}, do_compression=True),
    "v73.mat": save_matlab_73,
    "v73-frames-first.mat": lambda file: save_matlab_73(file, time=0),
    "a.h5": lambda file: save_hdf5(file, **{"person/video": DEPTH}),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_every_array_format_gives_the_same_points(folder, expected, name):
    ARRAYS[name](folder / name)
    np.testing.assert_array_equal(prepare(Clip(folder / name)), expected)


@pytest.mark.parametrize("name", ["{}.png", "F{}.PNG", "{}.pgm", "{}.tiff", "José {}.png"])
def test_every_image_format_gives_the_same_points(folder, expected, name):
    clip = save_frames(folder / "person" / "clip", DEPTH, name)
    (clip.path / "._0.png").write_text("junk")
    np.testing.assert_array_equal(prepare(clip), expected)


def test_a_folder_may_hold_one_array_for_each_frame(folder, expected):
    for index, frame in enumerate(DEPTH):
        np.save(folder / f"{index}.npy", frame)
    np.testing.assert_array_equal(prepare(Clip(folder)), expected)


def test_a_pgm_is_not_rescaled_by_its_stated_maximum(folder, expected):
    for index, frame in enumerate(DEPTH):
        (folder / f"{index}.pgm").write_bytes(b"P5 240 180 8191\n" + frame.astype(">u2").tobytes())
    np.testing.assert_array_equal(prepare(Clip(folder)), expected)


def test_one_frame_is_a_clip(folder):
    image = save_frames(folder, DEPTH[:1]).path / "frame0.png"
    np.testing.assert_array_equal(prepare(Clip(image)), prepare(save_array(folder, DEPTH[0])))


def test_depth_in_metres(folder, expected):
    assert_same_shape(prepare(save_array(folder, DEPTH / 1000, depth_scale=1)), expected)


def test_a_member_is_read_from_a_file_of_many_clips(folder, expected):
    save_hdf5(folder / "all.h5", **{"1/a": 0 * DEPTH, "2/a": DEPTH})
    np.testing.assert_array_equal(prepare(Clip(folder / "all.h5", member="2/a")), expected)
    for member in (None, "3/a"):
        with pytest.raises(InputError, match=r"among: 1/a uint16 \(3, 180, 240\), 2/a"):
            prepare(Clip(folder / "all.h5", member=member))


@pytest.mark.parametrize("suffix", [".pcd", ".ply"])
@pytest.mark.parametrize(("encoding", "axes"), [("binary", (1, 1, 1)), ("ascii", (1, -1, -1))])
def test_point_clouds_need_no_camera(tmp_path, expected, suffix, encoding, axes):
    for index, frame in enumerate(DEPTH):
        points = cloud_of(frame)[frame.ravel() > 0] * axes
        save_cloud(tmp_path / f"{index}{suffix}", points, encoding=encoding)
    assert_same_shape(prepare(Clip(tmp_path)), expected)


def test_an_organised_cloud_is_in_metres_whatever_its_cameras_images_are(folder, expected):
    for index, frame in enumerate(DEPTH):
        save_cloud(folder / f"{index}.pcd", cloud_of(frame), height=180)
    assert_same_shape(prepare(Clip(folder)), expected)


@pytest.mark.parametrize("boxes", [ROOM, ()], ids=["room", "no background"])
def test_a_cloud_with_y_up_and_z_forward_comes_out_upright(tmp_path, boxes):
    depth = film(poses(frames=1), boxes=boxes)
    points = cloud_of(depth[0])[depth.ravel() > 0]
    save_cloud(tmp_path / "down.ply", points)
    save_cloud(tmp_path / "up.ply", points * [-1, -1, 1])
    upright = prepare(Clip(tmp_path / "down.ply"))
    assert_same_shape(prepare(Clip(tmp_path / "up.ply")), upright)
    assert_same_shape(upright, prepare(save_array(tmp_path, depth)), millimetres=10)


@pytest.mark.parametrize("unit", [1, 1000])
def test_a_named_cameras_clouds_are_in_its_unit_or_in_metres(tmp_path, expected, unit):
    (tmp_path / "camera.json").write_text('{"camera": "azure-kinect", "depth_scale": 0.001}')
    for index, frame in enumerate(DEPTH):
        save_cloud(tmp_path / f"{index}.pcd", unit * cloud_of(frame), height=180)
    assert_same_shape(prepare(Clip(tmp_path)), expected)


def test_a_cloud_in_other_axes_or_units_is_refused(tmp_path):
    points = cloud_of(DEPTH[0])[DEPTH[0].ravel() > 0]
    for wrong, cause in ((points - points.mean(0), "camera's axes"), (1000 * points, "millim")):
        save_cloud(tmp_path / "0.ply", wrong)
        with pytest.raises(InputError, match=cause):
            prepare(Clip(tmp_path))


@pytest.mark.parametrize("share", [0, 0.6])
@pytest.mark.parametrize("name", ["1.png", "1.pgm", "1.pcd", "1.ply", *list(ARRAYS)[::2], "a.h5"])
def test_an_empty_or_truncated_file_is_named(folder, name, share):
    file, clip = folder / name, Clip(folder)
    if name in ARRAYS:
        ARRAYS[name](file)
        clip = Clip(file)
    elif file.suffix in (".pcd", ".ply"):
        save_cloud(file, cloud_of(DEPTH[0]))
    else:
        save_frames(folder, DEPTH, "{}" + file.suffix)
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    with pytest.raises(InputError, match=f"{name} (cannot be read|is empty)"):
        prepare(clip)


def test_a_stack_of_pages_is_not_read_as_its_first(folder):
    assert cv2.imwritemulti(str(folder / "stack.tiff"), list(DEPTH))
    with pytest.raises(InputError, match="holds several frames"):
        prepare(Clip(folder / "stack.tiff"))


def test_a_pickle_is_never_loaded(folder):
    np.savez(folder / "a.npz", depth=DEPTH[:1].astype(object))
    with pytest.raises(InputError, match="cannot be read"):
        prepare(Clip(folder / "a.npz"))


def test_pictures_of_depth_are_refused_even_without_a_camera(tmp_path):
    grey = (DEPTH // 32).astype(np.uint8)
    colour = np.stack([cv2.applyColorMap(frame, cv2.COLORMAP_JET) for frame in grey])
    for frames, cause in ((grey, "8-bit"), (colour, "colourised")):
        with pytest.raises(InputError, match=cause):
            prepare(save_frames(tmp_path, frames))
        with pytest.raises(InputError, match=cause):
            prepare(save_array(tmp_path, frames))
        (tmp_path / "clip.npy").unlink()
    (tmp_path / "clip.xef").touch()
    with pytest.raises(InputError, match="not a depth clip"):
        prepare(Clip(tmp_path / "clip.xef"))


def test_frames_of_mixed_sizes_need_the_cameras_own_size(folder):
    half = film(poses(frames=3), view=replace(LEVEL, size=(90, 120), focal=107))
    clip = save_frames(folder, [DEPTH[0], half[0]])
    with pytest.raises(InputError, match=r"frame1\.png has \(90, 120\)"):
        prepare(clip)
    write_camera(folder, width=240, height=180)
    points = prepare(clip)
    heights = [np.quantile(points[points[:, 0] == frame, 2], [0.1, 0.9]) for frame in (0, 1)]
    np.testing.assert_allclose(*heights, atol=30)


def test_the_nearest_camera_file_wins_and_is_a_source(folder):
    clip = save_frames(folder / "near" / "clip", DEPTH)
    (folder / "near" / "camera.json").write_text(
        '\ufeff{"Camera": "Kinect v2", "fx": 360}', "utf-8"
    )
    camera = find_camera(clip)
    assert (camera.fx, camera.fy, camera.depth_scale) == (360, 365.5, 0.001)
    assert str(folder / "near" / "camera.json") in PREPARATION.sources(clip)
    assert find_camera(replace(clip, sensor="ias-lab")).cx == 314.5


GOOD = LEVEL.camera.model_dump(exclude_none=True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "there is no camera.json"),
        ("{fx: 1}", "cannot be read as JSON"),
        ("[1, 2]", "one JSON object"),
        ('{"fx": 1, "fx": 2}', "a key twice"),
        ({"camera": "kinect"}, "no camera 'kinect'. Name one of kinect-v1"),
        ({"camera": "kinect-v2"}, "intrinsics are for 512×424"),
        ({"fx": 214, "fy": 214, "cx": 120, "cy": 90}, "'depth_scale' is missing"),
        (GOOD | {"fx": -1}, "fx: Input should be greater than 0"),
        (GOOD | {"fx": 3.4, "fy": 3.4}, "too small to be in its pixels"),
        (GOOD | {"cx": 239.5, "cy": 179.5}, "belong to a larger picture"),
    ],
)
def test_a_wrong_camera_is_refused(tmp_path, content, cause):
    if content:
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / "camera.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        prepare(save_frames(tmp_path / "clip", DEPTH[:1]))


_CAPPED = """
import resource, sys, time
from pathlib import Path
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
from data_pipelines.depth.preparation import DepthPreparation
from data_pipelines.errors import InputError
from data_pipelines.records import Clip
for name in sys.argv[1:]:
    start = time.process_time()
    try:
        DepthPreparation(windows={"length": 1, "step": 1}).prepare(Clip(Path(name)))
    except InputError as error:
        print(time.process_time() - start, error)
assert "tensorflow" not in sys.modules
"""


def test_input_past_a_limit_is_refused_from_its_header_under_a_memory_cap(folder):
    (folder / "wide.pgm").write_bytes(b"P5 9000 9000 65535\n")
    (folder / "vast.pgm").write_bytes(b"P5 60000 60000 65535\n")
    (folder / "many.pcd").write_text("POINTS 900000000\n")
    with zipfile.ZipFile(folder / "big.npz", "w") as archive, archive.open("a.npy", "w") as stream:
        header = {"descr": "<u2", "fortran_order": False, "shape": (9000, 480, 640)}
        np.lib.format.write_array_header_1_0(stream, header)
    with h5py.File(folder / "long.h5", "w") as root:
        root.create_dataset("depth", (10**6, 480, 640), "u2", chunks=(1, 480, 640))
    savemat(folder / "big.mat", {"d": np.zeros((21, 22, 23))})
    sizes = struct.pack("3i", 21, 22, 23), struct.pack("3i", 480, 640, 9000)
    (folder / "big.mat").write_bytes((folder / "big.mat").read_bytes().replace(*sizes))

    files = [file for file in folder.iterdir() if file.suffix != ".json"]
    lines = subprocess.check_output([sys.executable, "-c", _CAPPED, *files], text=True).splitlines()
    for file, line in zip(files, lines, strict=True):
        assert file.name in line
        assert "past the limit" in line
        assert float(line.split()[0]) < 2


def test_an_hdf5_file_cannot_lead_to_another(folder):
    save_hdf5(folder / "secret.h5", **{"a/depth": DEPTH})
    (folder / "secret.raw").write_bytes(DEPTH.tobytes())
    with h5py.File(folder / "clip.h5", "w") as root:
        root["linked"] = h5py.ExternalLink(str(folder / "secret.h5"), "a")
        outside = [(str(folder / "secret.raw"), 0, DEPTH.nbytes)]
        root.create_dataset("stored", DEPTH.shape, DEPTH.dtype, external=outside)
    for member in ("linked/depth", "stored", None):
        with pytest.raises(InputError, match="in other files"):
            prepare(Clip(folder / "clip.h5", member=member))
