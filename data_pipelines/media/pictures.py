"""Still pictures, as a photo viewer shows them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from data_pipelines.errors import InputError, LimitError
from data_pipelines.limits import MAX_COLOUR_PIXELS, check_colour_size

# Pillow runs Ghostscript for EPS. It only names the next five, and the rest are read elsewhere.
_NOT_PICTURES = {"EPS", "BUFR", "GRIB", "HDF5", "MPEG", "WMF", "FLI", "GIF", "PCD"}
_WITH_EXTRAS = {"MPO", "HEIF"}  # A photo, and then its previews or the rest of its burst.


def is_picture(file: Path) -> bool:
    """Whether the name is that of a picture which Pillow decodes."""
    return file.suffix.lower() in _formats()


@contextmanager
def open_picture(file: Path) -> Iterator[Image.Image]:
    """A picture of which only the header has been read. Its content decides its format."""
    try:
        with Image.open(file, formats=_candidates(file.suffix.lower())) as image:
            check_colour_size(file, image.height, image.width)
            yield image
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{file} does not exist. Check the path.") from None
    except Image.DecompressionBombError:
        raise LimitError(
            f"{file} is far past the limit of {MAX_COLOUR_PIXELS:,} pixels. Scale it down."
        ) from None
    except Exception as error:  # Each of Pillow's decoders raises types of its own.
        raise InputError(
            f"{file} is empty, damaged or not an image ({error}). Replace it or remove it."
        ) from None


def is_deep(image: Image.Image) -> bool:
    """Whether it has one channel of more than 8 bits, as depth does."""
    return image.mode.startswith(("I", "F"))


def read_picture(file: Path, is_whole_clip: bool) -> Iterator[np.ndarray]:
    """Yields a picture, upright, as RGB bytes, or each frame of a clip that is an animation."""
    # Unlike OpenCV, Pillow gives the size before decoding, and refuses a truncated JPEG.
    with open_picture(file) as image:
        if is_deep(image):
            raise InputError(
                f"{file} has one channel of more than 8 bits, as depth does, and this model "
                "reads colour. Use a depth recipe or model, or convert the frames to 8 bits."
            )
        if not getattr(image, "is_animated", False) or image.format in _WITH_EXTRAS:
            ImageOps.exif_transpose(image, in_place=True)
            yield np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
        elif is_whole_clip and image.format != "TIFF":  # A TIFF's pages may be anything.
            for frame in ImageSequence.Iterator(image):
                yield np.asarray(ImageOps.exif_transpose(frame).convert("RGB"))
        else:
            raise InputError(f"{file} holds several frames. Save each as a file of its own.")


@lru_cache
def _candidates(suffix: str) -> list[str]:
    """Every format, with the one that the name promises first."""
    return sorted(
        dict.fromkeys(_formats().values()), key=lambda name: name != _formats().get(suffix)
    )


@cache
def _formats() -> dict[str, str]:
    """The format of each suffix."""
    import pi_heif

    pi_heif.register_heif_opener()
    formats = Image.registered_extensions().items()
    readable = Image.OPEN.keys() - _NOT_PICTURES
    return {suffix: name for suffix, name in formats if name in readable}
