import json
import struct
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from data_pipelines.contents import clip_files, clip_kind
from data_pipelines.depth.camera import Camera, find_camera
from data_pipelines.depth.reading.recording import frame_rate, open_recording
from data_pipelines.errors import InputError
from data_pipelines.records import Clip
from data_pipelines.synthetic.rendering import View
from tests.depth_scenes import LEVEL, film, poses, prepare, save_array, top_of, tops, write_camera

DEPTH = film(poses(frames=2))
LENS = (0.55, -0.02, 0.001, -0.002, -0.003, 0.89, 0.086, -0.014)
REALSENSE = "/device_0/sensor_0"


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return prepare(save_array(tmp_path_factory.mktemp("clean"), DEPTH))


def save_bag(path, topics, storage="SQLITE3", trailer=b""):
    """`topics` gives each name's depth frames, its camera (a `View`) or its one number."""
    is_ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)

    def new(name, *values):
        return store.types[name.replace("/", "/msg/")](*values)

    header = new("std_msgs/Header", *[0] * is_ros1, new("builtin_interfaces/Time", 0, 0), "")

    def messages(topic, content):
        if isinstance(content, float):
            yield new("std_msgs/Float32", content)
        elif isinstance(content, View):
            lens = content.camera
            k = np.array([lens.fx, 0, lens.cx, 0, lens.fy, lens.cy, 0, 0, 1])
            roi = new("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
            rest = np.zeros(5), k, np.zeros(9), np.zeros(12), 0, 0, roi
            yield new("sensor_msgs/CameraInfo", header, *content.size, "plumb_bob", *rest)
        elif topic.endswith("compressedDepth"):
            for frame in content:
                data = np.r_[np.zeros(12, np.uint8), cv2.imencode(".png", frame)[1]]
                yield new("sensor_msgs/CompressedImage", header, "16UC1; compressedDepth png", data)
        else:
            for frame in content:
                rows = np.pad(frame, [(0, 0), (0, 3)]).view(np.uint8)
                encoding = {"f4": "32FC1", "u2": "16UC1", "u1": "mono8"}[frame.dtype.str[1:]]
                layout = int(frame.dtype.byteorder == ">"), rows.shape[1], rows.ravel()
                yield new("sensor_msgs/Image", header, *frame.shape, encoding, *layout)

    if is_ros1:
        writer = rosbag1.Writer(path)
        writer.set_compression(writer.CompressionFormat.LZ4)
    else:
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    encode = store.serialize_ros1 if is_ros1 else store.serialize_cdr
    with writer:
        for topic, content in topics.items():
            link = None
            for time, message in enumerate(messages(topic, content), 1):
                link = link or writer.add_connection(topic, message.__msgtype__, typestore=store)
                extra = trailer * topic.endswith("data")
                writer.write(link, time * 10**9 // 15, bytes(encode(message, link.msgtype)) + extra)
    return Clip(path)


@pytest.mark.parametrize(
    ("name", "storage", "topic", "frames"),
    [
        ("a.bag", None, "image_raw", DEPTH.astype(">u2")),
        ("a", "SQLITE3", "image_rect_raw", DEPTH),
        ("a", "MCAP", "image_raw/compressedDepth", DEPTH),
    ],
)
def test_a_ros_bag_brings_its_camera(tmp_path, expected, name, storage, topic, frames):
    topics = {
        f"/camera/depth/{topic}": frames,
        "/camera/depth/camera_info": LEVEL,
        "/camera/aligned_depth_to_color/image_raw": 0 * DEPTH,
        "/camera/color/camera_info": replace(LEVEL, focal=300),
    }
    clip = save_bag(tmp_path / name, topics, storage)
    np.testing.assert_array_equal(prepare(clip), expected)
    assert (clip_kind(clip), frame_rate(clip)) == ("depth", pytest.approx(15))
    [file] = clip_files(clip)
    np.testing.assert_array_equal(prepare(Clip(file)), expected)


def test_floats_in_a_bag_are_metres(tmp_path, expected):
    topics = {"/depth/image": (DEPTH / 1000).astype("f4"), "/depth/camera_info": LEVEL}
    assert tops(prepare(save_bag(tmp_path / "a.bag", topics))) == pytest.approx(
        tops(expected), abs=2
    )


def test_a_realsense_bag_brings_its_unit(tmp_path, expected):
    topics = {
        f"{REALSENSE}/Depth_0/image/data": 4 * DEPTH,
        f"{REALSENSE}/Depth_0/info/camera_info": LEVEL,
        f"{REALSENSE}/Infrared_1/image/data": DEPTH,
        f"{REALSENSE}/option/Depth Units/value": 0.00025,
    }
    clip = save_bag(tmp_path / "a.bag", topics, trailer=np.float32(0.00025).tobytes())
    np.testing.assert_array_equal(prepare(clip), expected)


def test_a_bag_that_cannot_be_used_says_why(tmp_path, expected):
    two = save_bag(tmp_path / "two.bag", {"/a/depth/raw": 0 * DEPTH, "/b/depth/raw": DEPTH})
    grey = save_bag(tmp_path / "grey.bag", {"/depth/image": DEPTH.astype(np.uint8)})
    (tmp_path / "cut.bag").write_bytes(two.path.read_bytes()[:6000])
    (tmp_path / "a.oni").write_bytes(b"NI10")
    chosen = replace(two, member="/b/depth/raw")
    for clip, cause in [
        (two, "no single topic of depth images among: /a/depth/raw, /b/depth/raw"),
        (chosen, "there is no camera.json"),
        (grey, "holds its depth as 'mono8'"),
        (Clip(tmp_path / "cut.bag"), "cut.bag cannot be read"),
        (Clip(tmp_path / "a.oni"), "OpenNI recording.*16-bit PNG"),
    ]:
        with pytest.raises(InputError, match=cause):
            prepare(clip)
    (tmp_path / "camera.json").write_text(LEVEL.camera.model_dump_json())
    np.testing.assert_array_equal(prepare(chosen), expected)


def through_lens(size, focal, cx, cy, lens, pose):
    """What a camera with this `lens` sees, by OpenCV's forward model, and the pose's width."""
    fine = View((900, 900), 500)
    depth = film([pose], view=fine)[0]
    points = (fine.rays * [1, -1, 1] * depth[..., None])[depth > 0]
    points = points[np.argsort(-points[:, 2])]
    matrix = np.array([[focal, 0, cx], [0, focal, cy], [0, 0, 1.0]])
    pixels = cv2.projectPoints(points, np.zeros(3), np.zeros(3), matrix, np.array(lens))[0]
    columns, rows = np.rint(pixels[:, 0]).astype(int).T
    picture = np.zeros(size, np.uint16)
    picture[rows, columns] = points[:, 2]
    return picture, np.ptp(points[:, :2], axis=0)


def save_azure(file, depth, parameters):
    camera = {
        "Location": "CALIBRATION_CameraLocationD0",
        "Intrinsics": {"ModelParameters": parameters},
    }
    calibration = json.dumps({"CalibrationInformation": {"Cameras": [camera]}}).encode()
    tracks = {
        "COLOR": av.VideoFrame.from_ndarray(np.zeros((72, 128, 3), np.uint8)),
        "IR": av.VideoFrame.from_ndarray(depth // 9, "gray16le"),
        "DEPTH": av.VideoFrame.from_ndarray(depth, "gray16le"),
    }
    with av.open(file, "w") as container:
        container.add_attachment("calibration.json", "application/octet-stream", calibration)
        streams = [container.add_stream("ffv1", 30) for _ in tracks]
        for stream, (title, frame) in zip(streams, tracks.items(), strict=True):
            stream.width, stream.height, stream.metadata["title"] = frame.width, frame.height, title
            stream.pix_fmt = "yuv420p" if title == "COLOR" else "gray16le"
        for stream, frame in zip(streams, tracks.values(), strict=True):
            container.mux([*stream.encode(frame), *stream.encode()])
    return Clip(file)


def test_an_azure_kinect_keeps_a_bodys_size_at_the_edge_of_its_lens(tmp_path):
    pose = poses(middle=(0.9, 2.2), frames=1)[0]
    picture, size = through_lens((288, 320), 252, 161, 168, LENS, pose)
    k1, k2, p1, p2, *radial = LENS
    shares = [(161.5 + 96) / 512, (168.5 + 90) / 512, 252 / 512, 252 / 512]
    clip = save_azure(tmp_path / "a.mkv", picture, [*shares, k1, k2, *radial, 0, 0, p2, p1])
    assert clip_kind(clip) == "depth"
    with open_recording(clip) as recording:
        assert (recording.mounting.cx, recording.mounting.distortion) == (161, LENS)
    np.save(tmp_path / "raw.npy", picture)
    for each in (clip, Clip(tmp_path / "raw.npy", sensor="azure-kinect")):
        assert np.ptp(prepare(each)[:, 1:3], axis=0) == pytest.approx(size, abs=15)

    (tmp_path / "camera.json").write_text('{"camera": "azure-kinect", "distortion": []}')
    assert np.ptp(prepare(Clip(tmp_path / "raw.npy"))[:, 2]) < size[1] - 80


def test_azure_kinects_recorder_stores_depth_raw_and_big_endian(tmp_path):
    file = tmp_path / "a.mkv"
    with av.open(file, "w", options={"allow_raw_vfw": "1"}) as container:
        stream = container.add_stream("rawvideo", 30, width=240, height=180, pix_fmt="gray16be")
        for frame in DEPTH:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray16be")))
    # FFmpeg does not write the recorder's bitmap header: top row first, and the code b16g.
    headers = (struct.pack("<iiHH4s", 240, *x) for x in ((-180, 1, 16, b""), (180, 1, 16, b"b16g")))
    file.write_bytes(file.read_bytes().replace(*headers))
    write_camera(tmp_path)
    with open_recording(Clip(file)) as recording:
        np.testing.assert_array_equal([frame.depth for frame, _ in recording.read([0, 1])], DEPTH)


def test_undistortion_inverts_the_lens_out_to_a_wide_views_rim():
    camera = Camera(fx=63, fy=63, cx=63.5, cy=63.5, depth_scale=1, distortion=LENS)
    across, up = camera.slopes(128, 128, "test")
    rays = np.dstack([across, -up, np.ones_like(up)]).reshape(-1, 3).astype(float)
    matrix = np.array([[63, 0, 63.5], [0, 63, 63.5], [0, 0, 1]])
    found = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), matrix, np.array(LENS))[0][:, 0]
    pixels = np.indices((128, 128))[::-1].reshape(2, -1).T
    assert abs(found - pixels)[np.hypot(*(pixels - 63.5).T) < 63].max() < 0.05


def test_a_focal_length_of_ones_own_drops_the_named_cameras_lens(tmp_path):
    (tmp_path / "camera.json").write_text('{"camera": "azure-kinect", "fx": 440, "fy": 440}')
    assert find_camera(Clip(tmp_path)).distortion is None


@pytest.mark.parametrize(
    ("name", "size", "focal", "unit"),
    [
        ("realsense-d435", (720, 1280), 640, 1),
        ("realsense-d435", (360, 640), 320, 1),
        ("realsense-d455", (480, 640), 384, 1),
        ("realsense-d415", (480, 640), 627, 1),
        ("realsense-l515", (480, 640), 457, 4),
    ],
)
def test_a_realsense_is_known_in_its_standard_modes(tmp_path, name, size, focal, unit):
    walk = poses(frames=1)
    np.save(tmp_path / "a.npy", unit * film(walk, view=View(size, focal)))
    height = np.ptp(prepare(Clip(tmp_path / "a.npy", sensor=name))[:, 2])
    assert height == pytest.approx(top_of(walk[0]), rel=0.02)
