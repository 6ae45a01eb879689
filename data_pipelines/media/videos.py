"""Videos, as a player shows them."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from data_pipelines.errors import InputError
from data_pipelines.limits import check_colour_size
from data_pipelines.records import Kind

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

_COMMON_SUFFIXES = frozenset(
    {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm", ".wmv"}
)
_TEXT_CODECS = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg plays any text file.
_TILED_BRANDS = {"avif", "heic", "heix", "mif1"}
_DURATION_SLACK = 0.25
"""Seconds by which a whole video may end before the duration that it declares."""

_JOIN_PACKETS = 3
"""Where recordings are joined, a packet is flagged within this many of the next key frame."""

_FIX = "Replace it, or re-encode the part that plays."
_OTHER_KIND = {
    "video": "holds one channel of more than 10 bits, as depth does, and this model reads colour. "
    "Use a depth recipe or model",
    "depth": "holds colour, or depth that was coloured or scaled for display. Export the camera's "
    "raw 16-bit depth. For colour, use a video model",
}


def is_video(file: Path) -> bool:
    """Whether FFmpeg plays it. A common name is believed, so that a damaged clip is reported."""
    if file.suffix.lower() in _COMMON_SUFFIXES:
        return True
    try:
        with _open(file) as container:
            is_still = container.format.name.endswith(("image2", "_pipe"))
            return bool(_streams(container)) and not is_still
    except InputError:
        return False


def video_kinds(file: Path) -> set[Kind]:
    """What the video's streams hold."""
    with _open(file) as container:
        return set(_streams(container))


def frame_rate(file: Path, kind: Kind = "video") -> float | None:
    """A video's frames a second, if it says."""
    with _open(file) as container:
        stream = _stream(file, container, kind)
        return float(stream.average_rate or stream.guessed_rate or 0) or None


def frame_count(file: Path) -> int:
    """How many frames a colour video's header promises. Zero if it does not say."""
    with _open(file) as container:
        return _promised(container, _stream(file, container, "video"))


def depth_attachment(file: Path, name: str) -> tuple[bytes, int, int] | None:
    """The file `name` that a depth video carries, if it does, and its frames' height and width."""
    with _open(file) as container:
        if not (stream := _streams(container).get("depth")):
            return None
        attached = (each.data for each in container.streams.attachments if each.name == name)
        return next(((data, stream.cctx.height, stream.cctx.width) for data in attached), None)


def skim_colour(file: Path, is_wanted: Callable[[], bool]) -> Iterator[np.ndarray | None]:
    """Yields each frame as upright RGB bytes, or None if it is not wanted when it is reached.

    Raises:
        InputError: On reaching a frame that is damaged, or the end of a video that is cut short.
    """
    from av.video.reformatter import VideoReformatter

    converter = VideoReformatter()
    with _open(file) as container:
        for frame in _decode(file, container, _stream(file, container, "video")):
            if is_wanted():
                yield _as_displayed(converter.reformat(frame, format="rgb24").to_ndarray(), frame)
            else:
                yield None


def read_depth(file: Path) -> Iterator[np.ndarray]:
    """Yields each frame as its camera stored it. Damage is met as in `skim_colour`."""
    with _open(file) as container:
        frames = _decode(file, container, _stream(file, container, "depth"))
        yield from (frame.to_ndarray() for frame in frames)


@contextmanager
def _open(file: Path) -> Iterator[InputContainer]:
    import av

    if not file.is_file():
        raise InputError(f"{file} is not a file. Check the path.")
    # With no protocol, a playlist can make FFmpeg open neither another file nor the network.
    options = {"protocol_whitelist": "none"}
    try:
        with file.open("rb") as content, av.open(content, "r", options=options) as container:
            yield container
    except (av.FFmpegError, OSError) as error:
        raise InputError(
            f"{file} is damaged, cut short or not a video ({error.strerror}). {_FIX}"
        ) from None


def _streams(container: InputContainer) -> dict[Kind, VideoStream]:
    """The first stream of each kind, leaving out cover pictures and infrared."""
    from av.stream import Disposition

    streams: dict[Kind, VideoStream] = {}
    for stream in container.streams.video:
        codec = stream.codec_context
        if codec and codec.name not in _TEXT_CODECS:
            bits = [each.bits for each in codec.format.components] if codec.format else []
            is_infrared = stream.metadata.get("title") == "IR"  # Azure Kinect's is 16-bit too.
            if not (stream.disposition & Disposition.attached_pic or is_infrared):
                streams.setdefault("depth" if len(bits) == 1 and bits[0] > 10 else "video", stream)
    return streams


def _stream(file: Path, container: InputContainer, kind: Kind) -> VideoStream:
    if container.metadata.get("major_brand") in _TILED_BRANDS:
        raise InputError(f"{file} is a HEIF or AVIF photo. End its name in .heic or .avif.")
    if not (streams := _streams(container)):
        raise InputError(f"{file} holds no video. Give a video, an image or a folder.")
    if kind not in streams:
        raise InputError(f"{file} {_OTHER_KIND[kind]}.")
    check_colour_size(file, streams[kind].cctx.height, streams[kind].cctx.width)
    return streams[kind]


def _decode(file: Path, container: InputContainer, stream: VideoStream) -> Iterator[VideoFrame]:
    packets, frames, end = 0, 0, 0
    flagged: int | None = None
    for packet in container.demux(stream):
        packets += packet.size > 0
        end = max(end, (packet.pts or packet.dts or 0) + (packet.duration or 0))
        if packet.is_keyframe and container.format.name == "mpegts":
            flagged = None
        if packet.is_corrupt:
            flagged = flagged or packets
        if flagged and (packets - flagged >= _JOIN_PACKETS or not packet.size):
            raise InputError(f"{file} is damaged or cut short at frame {flagged}. {_FIX}")
        for frame in packet.decode():
            frames += 1
            if frame.is_corrupt:
                raise InputError(f"{file} is damaged or cut short at frame {frames}. {_FIX}")
            check_colour_size(file, frame.height, frame.width)
            yield frame
    if not frames or _is_cut_short(container, stream, packets, end):
        raise InputError(f"{file} is cut short: it ends after {frames} frames. {_FIX}")


def _as_displayed(pixels: np.ndarray, frame: VideoFrame) -> np.ndarray:
    """Turns and mirrors a frame as its display matrix says."""
    from av.sidedata.sidedata import SideDataContainer

    # `frame.side_data` would tie the frame in a cycle, and so keep it until a collection.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is not None:
        # A pixel at (x, y) is shown at (a x + c y, b x + d y).
        (a, b), (c, d) = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2].tolist()
        if abs(b) > abs(a):
            pixels, a, d = pixels.swapaxes(0, 1), c, b
        pixels = pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
    return np.ascontiguousarray(pixels)


def _is_quicktime(container: InputContainer) -> bool:
    return container.format.name.startswith("mov,")


def _promised(container: InputContainer, stream: VideoStream) -> int:
    """An edit list leaves out frames that the header counts, but that the index does not."""
    return len(stream.index_entries) if _is_quicktime(container) else stream.frames


def _is_cut_short(container: InputContainer, stream: VideoStream, packets: int, end: int) -> bool:
    """Whether a stream whose `packets` lasted until the timestamp `end` promised more."""
    if _is_quicktime(container):
        return packets < sum(entry.size > 0 for entry in stream.index_entries)
    seconds = float(end * (stream.time_base or 0))
    if stream.frames and stream.average_rate:
        # AVI counts the frames that a recorder dropped, so too few packets alone prove nothing.
        return packets < stream.frames and seconds * stream.average_rate < stream.frames - 0.5
    if not container.format.name.startswith("matroska"):
        return False  # The rest estimate their duration from what is left of the file.
    declared = (container.duration or 0) / 1e6 if len(container.streams) == 1 else 0
    if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.\d+)", stream.metadata.get("DURATION", "")):
        declared = 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3])  # Sound may last longer.
    return seconds < declared - _DURATION_SLACK
