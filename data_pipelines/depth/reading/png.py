"""A quick way through the 16-bit PNG files that OpenCV writes, as most depth frames are.

libdeflate and NumPy take a third of libpng's time over them.
"""

import struct

import deflate
import numpy as np

from data_pipelines.limits import MAX_FRAME_PIXELS

_START = b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR"
_PLAIN_GREY = bytes([16, 0, 0, 0, 0])  # The bits of a pixel, and no colour or interlacing.
_END = b"\0\0\0\0IEND\xaeB`\x82"
_FASTEST = b"\x78\x01"  # How a zlib stream begins, if its writer did not try other filters either.
_SUB = 1  # The filter that stores each byte less that of the pixel to its left.


def decode_plain_png(content: bytes) -> np.ndarray | None:
    """The (height, width) values, or None for any other file, which may be a damaged one."""
    if not (
        content.startswith(_START) and content[24:29] == _PLAIN_GREY and content.endswith(_END)
    ):
        return None
    width, height = struct.unpack_from(">II", content, 16)
    place, parts = 33, []
    while content[place + 4 : place + 8] == b"IDAT":
        end = place + 8 + int.from_bytes(content[place : place + 4])
        parts.append(content[place + 8 : end])
        place = end + 4
    packed, size = b"".join(parts), height * (1 + 2 * width)
    if not (0 < width * height <= MAX_FRAME_PIXELS and packed.startswith(_FASTEST)):
        return None
    try:
        rows = np.frombuffer(deflate.zlib_decompress(packed, size), np.uint8)
    except deflate.DeflateError:
        return None
    if len(rows) != size or (rows[:: 1 + 2 * width] != _SUB).any():
        return None
    steps, values = rows.reshape(height, -1)[:, 1:], np.empty((height, width), "<u2")
    # Summing each pixel's two bytes into each other's places also makes them little-endian.
    swapped = values.view(np.uint8).reshape(height, width, 2)[..., ::-1]
    np.cumsum(steps.reshape(height, width, 2), axis=1, dtype=np.uint8, out=swapped)
    return values
