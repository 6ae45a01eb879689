"""Decoding colour frames, one at a time, from images, videos and arrays."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from data_pipelines.errors import InputError
from data_pipelines.frames import ARRAY_SUFFIXES, CLOUD_SUFFIXES, IMAGE_SUFFIXES, frame_files
from data_pipelines.limits import check_frame_size
from data_pipelines.memory import MemoryClip
from data_pipelines.records import Clip

if TYPE_CHECKING:
    from av import VideoStream
    from av.container import InputContainer

DEFAULT_FRAME_RATE = 25.0

_IMAGE_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "TIFF", "WEBP")
_DURATION_SLACK = 0.25
"""Seconds by which a whole video may end before the duration that it declares."""


def colour_files(clip: Clip) -> list[Path]:
    """The clip's images in order, or its one video."""
    return frame_files(clip, IMAGE_SUFFIXES)


def read_frames(clip: Clip) -> Iterator[np.ndarray]:
    """Yields each whole frame, upright, as (height, width, 3) RGB bytes. A track is not applied.

    Raises:
        InputError: On reaching a frame that is damaged, or the end of a video that is cut short.
    """
    if isinstance(clip, MemoryClip):
        if not clip.frames:
            raise InputError(f"{clip} holds no frames. Give at least one.")
        yield from (_colour_array(frame, clip) for frame in clip.frames)
        return
    for file in colour_files(clip):
        suffix = file.suffix.lower()
        if suffix in IMAGE_SUFFIXES:
            yield _read_image(file)
        elif suffix in ARRAY_SUFFIXES | CLOUD_SUFFIXES:
            yield from _read_array(file)
        else:
            yield from _read_video(file)


def frame_rate(path: Path) -> float:
    """A video's frames a second. Images, which have none, get `DEFAULT_FRAME_RATE`."""
    if not _is_video(path):
        return DEFAULT_FRAME_RATE
    with _open_video(path) as (_, stream):
        return float(stream.average_rate or stream.guessed_rate or DEFAULT_FRAME_RATE)


def declared_frames(path: Path) -> int:
    """How many frames a video's header promises. Zero if it does not say, or is not a video."""
    if not _is_video(path):
        return 0
    with _open_video(path) as (_, stream):
        return stream.frames


def _is_video(path: Path) -> bool:
    others = IMAGE_SUFFIXES | ARRAY_SUFFIXES | CLOUD_SUFFIXES
    return path.is_file() and path.suffix.lower() not in others


def _read_image(file: Path) -> np.ndarray:
    # Unlike OpenCV, Pillow gives the size before decoding, and refuses a truncated JPEG.
    from PIL import Image, ImageOps

    try:
        with Image.open(file, formats=_IMAGE_FORMATS) as image:
            check_frame_size(file, image.height, image.width)
            if image.mode.startswith(("I", "F")):
                raise InputError(
                    f"{file} has one channel of more than 8 bits, as depth does, and this model "
                    "reads colour. Use a depth recipe or model, or convert the frames to 8 bits."
                )
            if getattr(image, "is_animated", False) and image.format != "MPO":
                raise InputError(f"{file} holds several frames. Save each as a file of its own.")
            ImageOps.exif_transpose(image, in_place=True)
            return np.asarray(image.convert("RGB"))
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{file} is empty, damaged or not an image ({error}). Replace it or remove it."
        ) from None


def _colour_array(frame: np.ndarray, source: object) -> np.ndarray:
    if frame.dtype != np.uint8 or frame.shape[2:] not in ((3,), (4,)) or not frame.size:
        raise InputError(
            f"{source} holds a frame of {frame.dtype} and shape {frame.shape}. This model reads "
            "colour: give uint8 RGB of (height, width, 3). For depth, use a depth recipe or model."
        )
    check_frame_size(source, *frame.shape[:2])
    return np.ascontiguousarray(frame[..., :3])


def _read_array(file: Path) -> Iterator[np.ndarray]:
    expected = (
        "This model reads colour: images, videos, or a .npy of (frames, height, width, 3) RGB "
        "bytes. For depth, use a depth recipe or model."
    )
    try:
        frames = np.lib.format.open_memmap(file, mode="r")
    except (OSError, ValueError, EOFError):
        raise InputError(f"{file} is not a whole .npy file. {expected}") from None
    if frames.dtype != np.uint8 or frames.shape[3:] != (3,) or not frames.size:
        raise InputError(f"{file} holds {frames.dtype} of shape {frames.shape}. {expected}")
    check_frame_size(file, *frames.shape[1:3])
    yield from map(np.array, frames)


@contextmanager
def _open_video(file: Path) -> Iterator[tuple["InputContainer", "VideoStream"]]:
    import av

    try:
        # The whitelist stops a playlist from naming anything on the network.
        with av.open(
            str(file.absolute()), options={"protocol_whitelist": "file"}, metadata_errors="ignore"
        ) as container:
            if not container.streams.video or not container.streams.video[0].codec_context:
                raise InputError(f"{file} holds no video. Give a video, an image or a folder.")
            stream = container.streams.video[0]
            check_frame_size(file, stream.height, stream.width)
            yield container, stream
    except av.FFmpegError as error:
        raise InputError(
            f"{file} is damaged, cut short or not a video ({error.strerror}). Replace it, or "
            "re-encode the part that plays."
        ) from None


def _read_video(file: Path) -> Iterator[np.ndarray]:
    from av.video.reformatter import VideoReformatter

    fix = "Replace it, or re-encode the part that plays."
    converter = VideoReformatter()
    with _open_video(file) as (container, stream):
        packets, frames, end = 0, 0, 0
        for packet in container.demux(stream):
            packets += packet.size > 0
            end = max(end, (packet.pts or packet.dts or 0) + (packet.duration or 0))
            if packet.is_corrupt:
                raise InputError(f"{file} is damaged or cut short at frame {frames + 1}. {fix}")
            for frame in packet.decode():
                frames += 1
                if frame.is_corrupt:
                    raise InputError(f"{file} is damaged at frame {frames}. {fix}")
                check_frame_size(file, frame.height, frame.width)
                pixels = converter.reformat(frame, format="rgb24").to_ndarray()
                yield np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
        if not frames or _is_cut_short(container, stream, packets, end):
            raise InputError(f"{file} is cut short: it ends after {frames} frames. {fix}")


def _is_cut_short(
    container: "InputContainer", stream: "VideoStream", packets: int, end: int
) -> bool:
    """Whether a stream whose `packets` lasted until the timestamp `end` promised more."""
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
