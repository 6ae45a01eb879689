"""Reading depth from the bags of ROS 1, ROS 2 and the RealSense SDK."""

import io
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from data_pipelines.errors import InputError
from data_pipelines.faults import decoding, some
from data_pipelines.limits import check_frame_size

_IMAGE, _PACKED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_PNG_START = 12  # The bytes of `compressedDepth`'s own header.
_RATES = (0.01, 1000)  # Frames a second.
_UNITS_TOPIC = re.compile(r".*/option/Depth[ _]Units/value")


class DepthTopic(NamedTuple):
    """A bag's depth camera.

    Attributes:
        recorded: What the bag says of it, as in a `camera.json`.
        frames: Each is decoded when it is asked for.
        length: How many they are.
        fps: Their mean rate, if the bag's times give a camera's.
    """

    recorded: dict[str, Any]
    frames: Iterator[np.ndarray]
    length: int
    fps: float | None


@contextmanager
def open_bag(file: Path, topic: str | None) -> Iterator[DepthTopic]:
    """Opens the `topic` of depth images, or else the only one."""
    with ExitStack() as stack:
        with decoding(file):
            bag = _Bag(file, stack)
            topic = _depth_topic(file, bag.topics(_IMAGE, _PACKED), topic)
            frames = _frames(file, bag.messages(topic))
            first = next(frames)
            # ROS has integers in millimetres and floats in metres. RealSense states its unit.
            recorded = {"depth_scale": 1.0 if first.dtype.kind == "f" else 0.001}
            for name in filter(_UNITS_TOPIC.fullmatch, bag.topics()):
                recorded["depth_scale"] = round(float(next(bag.messages(name)).data), 8)
            recorded |= _intrinsics(file, bag, topic)
            length = bag.count(topic)
            fps = (length - 1) / max(bag.seconds, 1e-9)
        is_timed = _RATES[0] < fps < _RATES[1]
        yield DepthTopic(recorded, chain([first], frames), length, fps if is_timed else None)


class _Bag:
    """Messages are decoded by the standard definitions, never by those that the file brings."""

    def __init__(self, file: Path, stack: ExitStack) -> None:
        from rosbags import rosbag1, rosbag2
        from rosbags.typesys import Stores, get_typestore

        self._is_ros1 = file.suffix.lower() == ".bag"
        self._reader: Any = rosbag1.Reader(file) if self._is_ros1 else rosbag2.Reader(file)
        self._types = get_typestore(Stores.ROS1_NOETIC if self._is_ros1 else Stores.ROS2_HUMBLE)
        stack.enter_context(self._reader)
        self.seconds = self._reader.duration / 1e9

    def topics(self, *types: str) -> list[str]:
        links = self._reader.connections
        return sorted({c.topic for c in links if c.msgcount and (not types or c.msgtype in types)})

    def count(self, topic: str) -> int:
        return sum(link.msgcount for link in self._reader.connections if link.topic == topic)

    def messages(self, topic: str) -> Iterator[Any]:
        from rosbags.serde import SerdeError

        links = [link for link in self._reader.connections if link.topic == topic]
        decode = self._types.deserialize_ros1 if self._is_ros1 else self._types.deserialize_cdr
        for link, _, content in self._reader.messages(links):
            try:
                yield decode(content, link.msgtype)
            except SerdeError:  # RealSense appends a float that its definition does not mention.
                yield decode(content[:-4], link.msgtype)


def _depth_topic(file: Path, images: list[str], wanted: str | None) -> str:
    """The `wanted` topic, or else the depth camera's own view before any aligned to another."""
    if wanted:
        names = [name for name in images if name.strip("/") == wanted.strip("/")]
    else:
        names = [name for name in images if "depth" in name.lower()]
        names = [name for name in names if not re.search("to_depth|/ir_|/compressed$", name)]
        for lesser in ("aligned|registered|depth_to", "compressedDepth", "image(_rect)?$"):
            names = [name for name in names if not re.search(lesser, name)] or names
    if len(names) != 1:
        raise InputError(
            f"{file} has no single topic of depth images among: {some(images) or 'no images'}. "
            "Keep one, with 'depth' in its name, and its camera_info."
        )
    return names[0]


def _frames(file: Path, messages: Iterator[Any]) -> Iterator[np.ndarray]:
    with decoding(file):
        for message in messages:
            is_packed = hasattr(message, "format")
            encoding = message.format if is_packed else message.encoding
            if is_packed and re.fullmatch("(16UC1|mono16); compressedDepth( png)?", encoding):
                with Image.open(io.BytesIO(message.data[_PNG_START:]), formats=["PNG"]) as picture:
                    check_frame_size(file, picture.height, picture.width)
                    yield np.asarray(picture)
            elif encoding in _ENCODINGS and not is_packed:
                stored = np.dtype("<>"[bool(message.is_bigendian)] + _ENCODINGS[encoding])
                rows = message.data.reshape(message.height, message.step).view(stored)
                yield rows[:, : message.width].astype(_ENCODINGS[encoding])
            else:
                raise InputError(
                    f"{file} holds its depth as {encoding!r}, which is not read. Record it as "
                    "16UC1 or 32FC1 images, or as 16UC1 in compressedDepth's PNG."
                )


def _intrinsics(file: Path, bag: _Bag, topic: str) -> dict[str, Any]:
    """Those of the `camera_info` that lies beside `topic`, if there is one."""
    camera = topic.removesuffix("/compressedDepth").rpartition("/")[0].removesuffix("/image")
    names = [
        name for name in bag.topics("sensor_msgs/msg/CameraInfo") if name.startswith(camera + "/")
    ]
    if not names:
        return {}
    info = vars(next(bag.messages(min(names, key=len))))
    info = {key.lower(): value for key, value in info.items()}  # ROS 1 has K where ROS 2 has k.
    is_rectified = "rect" in topic.removeprefix(camera) and info["p"][0] > 0
    matrix = info["p"].reshape(3, 4) if is_rectified else info["k"].reshape(3, 3)
    lens = () if is_rectified else tuple(info["d"].tolist())
    if any(lens) and info["distortion_model"] not in (
        "plumb_bob",
        "rational_polynomial",
        "Brown Conrady",
    ):
        raise InputError(
            f"{file} has a lens of the model {info['distortion_model']!r}, which is not read. "
            "Record the rectified depth images."
        )
    if not matrix[0, 0]:  # The camera was never calibrated.
        return {}
    values = dict(
        zip(("fx", "fy", "cx", "cy"), matrix[[0, 1, 0, 1], [0, 1, 2, 2]].tolist(), strict=True)
    )
    return values | {"width": info["width"], "height": info["height"], "distortion": lens[:8]}
