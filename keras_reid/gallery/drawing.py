"""Writing a video again, with each track's name drawn on it."""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import islice
from os import PathLike
from typing import NamedTuple, Protocol

import numpy as np
from PIL import Image, ImageDraw, ImageFont, features

from data_pipelines.contents import clip_kind
from data_pipelines.depth.reading import recording
from data_pipelines.depth.shading import shaded_frames
from data_pipelines.errors import InputError
from data_pipelines.media.fonts import font_for
from data_pipelines.outputs import Inputs, Output
from data_pipelines.records import Box, Clip, Kind, Track
from data_pipelines.video.reading import frame_rate, read_frames
from keras_reid.detection.crops import first_frame, is_scene
from keras_reid.gallery.identification import Identification

logger = logging.getLogger(__name__)

_MARK = "Names drawn by keras-reid"
DRAWING = Output("drawn video", (".mp4", ".mkv", ".mov", ".avi"), _MARK.encode())
_COLOURS = {"known": "#009e73", "unknown": "#d55e00", "unsure": "#0072b2"}


class Label(NamedTuple):
    """What is drawn on one track."""

    track: Track
    text: str
    colour: str


class Answer(Protocol):
    """What a caption says of someone."""

    @property
    def person(self) -> str | None: ...

    @property
    def status(self) -> str | None: ...


def check_drawing(
    clips: Sequence[Clip], out: str | PathLike[str], force: bool = False, keep: Inputs = ()
) -> None:
    """Refuses what `draw_names` could not draw, so that it can be refused before identifying."""
    are_scenes = all(each.track or is_scene(first_frame(each)) for each in clips)
    if len({clip.path for clip in clips}) != 1 or not are_scenes:
        raise InputError("Names are drawn on one whole scene, or on the --tracks of one video.")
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
    clips, keep = [answer.clip for answer in answers], list(keep)
    check_drawing(clips, out, force, keep)
    labels = [
        Label(track, caption(each, track.number), colour_of(each.status, track.number))
        for each in answers
        if (track := each.clip.track)
    ]
    # A clip may hold both kinds. Only a track in colour has times.
    kind = "video" if any(each.times for each in answers) else clip_kind(clips[0])
    draw_labels(replace(clips[0], track=None), kind, labels, out, force, keep)


def draw_labels(
    scene: Clip,
    kind: Kind,
    labels: Sequence[Label],
    out: str | PathLike[str],
    force: bool = False,
    keep: Inputs = (),
    fps: float | None = None,
    frames: int | None = None,
) -> None:
    """As `draw_names`, with any labels, at `fps` and for the first `frames` if those are given."""
    import av

    is_depth = kind == "depth"
    fps = fps or (recording.frame_rate(scene) if is_depth else frame_rate(scene.path))
    rate = Fraction(fps).limit_denominator(1001)
    pictures = shaded_frames(scene) if is_depth else read_frames(scene, is_scene=True)
    with (
        DRAWING.writing(out, [scene, *keep], force) as draft,
        av.open(str(draft.absolute()), "w") as container,
    ):
        container.metadata["comment"] = _MARK
        stream = container.add_stream("libx264", rate, options={"preset": "veryfast"})
        for index, pixels in enumerate(_draw(islice(pictures, frames), labels)):
            if index == 0:
                stream.cctx.height, stream.cctx.width = pixels.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode(None))


def _draw(frames: Iterable[np.ndarray], labels: Sequence[Label]) -> Iterator[np.ndarray]:
    marks = defaultdict(list)
    for track, text, colour in labels:
        for index, box in zip(track.frames, track.boxes, strict=True):
            marks[index].append((box, text, colour))

    load_font = cache(ImageFont.truetype)
    for index, pixels in enumerate(frames):
        # H.264 needs even sides.
        rows, columns = (side + side % 2 for side in pixels.shape[:2])
        image = Image.fromarray(pixels).crop((0, 0, columns, rows))
        pen, size = ImageDraw.Draw(image), max(rows // 36, 12)
        taken: list[Box] = []
        captions = []
        for (left, top, width, height), text, colour in marks.get(index, ()):
            pen.rectangle((left, top, left + width, top + height), outline=colour, width=2)
            if left < columns and top < rows and left + width > 0 and top + height > 0:
                font = load_font(font_for(text), size)
                length, tall = font.getlength(text), sum(font.getmetrics())
                wanted = max(min(left, columns - length), 0), max(top - tall, 0), length, tall
                taken.append(place := free_place(wanted, taken, rows))
                pen.line((place[0], place[1], left, top), colour)
                captions.append((text, font, colour))
        for (x, y, width, height), (text, font, colour) in zip(taken, captions, strict=True):
            pen.rectangle((x, y, x + width, y + height), colour)
            pen.text((x, y), text, "white", font, "la")
        yield np.asarray(image)


def free_place(wanted: Box, taken: Sequence[Box], rows: int) -> Box:
    """The nearest place above or below `wanted`, within `rows`, that overlaps none of `taken`."""
    left, top, width, height = wanted
    blocks = [(y, y + h) for x, y, w, h in taken if x < left + width and left < x + w]
    edges = [top, *(y for start, end in blocks for y in (start - height - 1, end + 1))]
    free = [
        y
        for y in edges
        if 0 <= y <= rows - height and all(y + height <= a or b <= y for a, b in blocks)
    ]
    return left, min(free, key=lambda y: abs(y - top), default=top), width, height


def colour_of(status: str | None, number: int) -> str:
    """A status's colour. With no gallery there is no status, and each number has its own."""
    return _COLOURS.get(status, "gray") if status else f"hsl({number * 137 % 360}, 80%, 35%)"


def caption(answer: Answer, track: int) -> str:
    """A name after the track's number. A status, which might be someone's name, comes before it."""
    if not answer.person:
        return f"({answer.status}) #{track}" if answer.status else f"#{track}"
    text = f"#{track} {answer.person}"
    # Without Raqm, Pillow neither joins letters nor writes from right to left.
    needs_shaping = any(unicodedata.bidirectional(each) in ("R", "AL", "NSM") for each in text)
    if font_for(text) and (features.check("raqm") or not needs_shaping):
        return text
    logger.warning(
        "Drawn as #%d, since no installed font can show the name: %s", track, answer.person
    )
    return f"#{track}"
