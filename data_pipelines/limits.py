"""The largest input that is read. Sizes are checked from headers, before decoding."""

from data_pipelines.errors import LimitError

MAX_FRAME_PIXELS = 4096 * 4096
"""Pixels in one depth frame, or points in one cloud."""

MAX_COLOUR_PIXELS = 9000 * 9000
"""Pixels in one colour frame. Phones take photos of 12 to 64 million, and 8K video has 33."""

MAX_CLIP_FRAMES = 10_000
"""Frames in one clip: five and a half minutes at 30 frames a second."""

MAX_ARRAY_BYTES = 768 * 2**20
"""Bytes in an array that can only be held whole, once it is decompressed."""

MAX_TEXT_BYTES = 256 * 2**20
"""Bytes in a manifest, or in a file of tracks, keypoints or a camera's values."""

MAX_CLIP_POINTS = 50_000_000
"""Points on the person in one depth clip: about 5,000 frames of an adult at 1 cm."""


def check_frame_size(
    source: object, height: int, width: int, limit: int = MAX_FRAME_PIXELS
) -> None:
    """Refuses a frame of more than `limit` pixels."""
    if height * width > limit:
        raise LimitError(
            f"{source}: a frame of {width}×{height} is past the limit of "
            f"{limit:,} pixels. Scale the frames down."
        )


def check_colour_size(source: object, height: int, width: int) -> None:
    """Refuses a frame of more than `MAX_COLOUR_PIXELS`."""
    check_frame_size(source, height, width, MAX_COLOUR_PIXELS)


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


def check_text_size(source: object, size: int) -> None:
    """Refuses a text file of more than `MAX_TEXT_BYTES`."""
    if size > MAX_TEXT_BYTES:
        raise LimitError(f"{source} is over {MAX_TEXT_BYTES >> 20} MB. Divide it into several.")


def check_point_count(source: object, points: int) -> None:
    """Refuses a prepared depth clip of more than `MAX_CLIP_POINTS`."""
    if points > MAX_CLIP_POINTS:
        raise LimitError(
            f"{source}: about {points:,} points are past the limit of {MAX_CLIP_POINTS:,} a clip. "
            "Split it into shorter clips."
        )
