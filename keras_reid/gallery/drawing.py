"""Writing a video again, with each track's name drawn on it."""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from os import PathLike

import numpy as np
from PIL import Image, ImageDraw, ImageFont, features

from data_pipelines.errors import InputError
from data_pipelines.media.fonts import font_for
from data_pipelines.outputs import Inputs, Output
from data_pipelines.records import Clip
from data_pipelines.video.reading import frame_rate, read_frames
from keras_reid.gallery.identification import Identification

logger = logging.getLogger(__name__)

_MARK = "Names drawn by keras-reid"
DRAWING = Output("drawn video", (".mp4", ".mkv", ".mov", ".avi"), _MARK.encode())
_COLOURS = {"known": "#009e73", "unknown": "#d55e00", "unsure": "#0072b2"}


def check_drawing(
    clips: Sequence[Clip], out: str | PathLike[str], force: bool = False, keep: Inputs = ()
) -> None:
    """Refuses what `draw_names` could not draw, so that it can be refused before identifying."""
    if len({clip.path for clip in clips}) != 1 or not all(clip.track for clip in clips):
        raise InputError("Names are drawn on the tracks of one video. Give them with --tracks.")
    DRAWING.check(out, [*clips, *keep], force)


def draw_names(
    answers: Sequence[Identification],
    out: str | PathLike[str],
    force: bool = False,
    keep: Inputs = (),
) -> None:
    """Streams the video that `answers` are about into an owner-only H.264 file, without sound.

    Args:
        answers: About the tracks of one video.
        out: The file to write.
        force: Whether to replace a file that is not an earlier drawing.
        keep: What is not to be replaced even so, such as a gallery's enrolled clips.
    """
    import av

    clips, keep = [answer.clip for answer in answers], list(keep)
    check_drawing(clips, out, force, keep)
    scene = min(clips, key=lambda clip: len(clip.track.frames) if clip.track else 0)
    rate = Fraction(frame_rate(scene.path)).limit_denominator(1001)
    with (
        DRAWING.writing(out, [*clips, *keep], force) as draft,
        av.open(str(draft.absolute()), "w") as container,
    ):
        container.metadata["comment"] = _MARK
        stream = container.add_stream("libx264", rate, options={"preset": "veryfast"})
        for index, pixels in enumerate(_draw(read_frames(scene), answers)):
            if index == 0:
                stream.height, stream.width = pixels.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode(None))


def _draw(frames: Iterable[np.ndarray], answers: Sequence[Identification]) -> Iterator[np.ndarray]:
    marks = defaultdict(list)
    for answer in answers:
        if track := answer.clip.track:
            style = caption(answer, track.number), _COLOURS.get(answer.status, "gray")
            for index, box in zip(track.frames, track.boxes, strict=True):
                marks[index].append((box, *style))

    load_font = cache(ImageFont.truetype)
    for index, pixels in enumerate(frames):
        # H.264 needs even sides.
        rows, columns = (side + side % 2 for side in pixels.shape[:2])
        image = Image.fromarray(pixels).crop((0, 0, columns, rows))
        pen, size = ImageDraw.Draw(image), max(rows // 36, 12)
        for (left, top, width, height), text, colour in marks.get(index, ()):
            pen.rectangle((left, top, left + width, top + height), outline=colour, width=2)
            if left < columns and top < rows and left + width > 0 and top + height > 0:
                font = load_font(font_for(text), size)
                start = max(min(left, columns - font.getlength(text)), 0)
                corner = start, max(top, sum(font.getmetrics()))
                pen.rectangle(pen.textbbox(corner, text, font, "ld"), colour)
                pen.text(corner, text, "white", font, "ld")
        yield np.asarray(image)


def caption(answer: Identification, track: int) -> str:
    """A name after the track's number. A status, which might be someone's name, comes before it."""
    if not answer.person:
        return f"({answer.status}) #{track}"
    text = f"#{track} {answer.person}"
    # Without Raqm, Pillow neither joins letters nor writes from right to left.
    needs_shaping = any(unicodedata.bidirectional(each) in ("R", "AL", "NSM") for each in text)
    if font_for(text) and (features.check("raqm") or not needs_shaping):
        return text
    logger.warning(
        "Drawn as #%d, since no installed font can show the name: %s", track, answer.person
    )
    return f"#{track}"
