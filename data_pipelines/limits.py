"""The largest input that is read. Sizes are checked from headers, before decoding."""

from data_pipelines.errors import LimitError

MAX_FRAME_PIXELS = 4096 * 4096
"""Pixels in one frame, or points in one cloud. 4K video has half as many."""

MAX_CLIP_FRAMES = 10_000
"""Frames in one clip: five and a half minutes at 30 frames a second."""

MAX_ARRAY_BYTES = 768 * 2**20
"""Bytes in an array that can only be held whole, once it is decompressed."""

MAX_CLIP_POINTS = 50_000_000
"""Points on the person in one depth clip: about 5,000 frames of an adult at 1 cm."""


def check_frame_size(source: object, height: int, width: int) -> None:
    """Refuses a frame of more than `MAX_FRAME_PIXELS`."""
    if height * width > MAX_FRAME_PIXELS:
        raise LimitError(
            f"{source}: a frame of {width}×{height} is past the limit of "
            f"{MAX_FRAME_PIXELS:,} pixels. Scale the frames down."
        )


def check_clip_length(source: object, frames: int) -> None:
    """Refuses a clip of more than `MAX_CLIP_FRAMES`."""
    if frames > MAX_CLIP_FRAMES:
        raise LimitError(
            f"{source}: {frames:,} frames are past the limit of {MAX_CLIP_FRAMES:,} a clip. "
            "Split it into shorter clips."
        )


def check_array_size(source: object, size: int) -> None:
    """Refuses an array of more than `MAX_ARRAY_BYTES`."""
    if size > MAX_ARRAY_BYTES:
        raise LimitError(
            f"{source}: an array of {size / 2**20:,.0f} MB is past the limit of "
            f"{MAX_ARRAY_BYTES // 2**20} MB. Split it into shorter clips."
        )


def check_point_count(source: object, points: int) -> None:
    """Refuses a prepared depth clip of more than `MAX_CLIP_POINTS`."""
    if points > MAX_CLIP_POINTS:
        raise LimitError(
            f"{source}: about {points:,} points are past the limit of {MAX_CLIP_POINTS:,} a clip. "
            "Split it into shorter clips."
        )
