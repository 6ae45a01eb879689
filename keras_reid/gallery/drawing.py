"""Writing a video again, with each track's name drawn on it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from os import PathLike
from pathlib import Path

import numpy as np

from data_pipelines.errors import InputError
from data_pipelines.outputs import Inputs, Output
from data_pipelines.records import Clip
from data_pipelines.video.reading import frame_rate, read_frames
from keras_reid.gallery.identification import Identification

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
    video = clips[0].path
    rate = Fraction(frame_rate(video)).limit_denominator(1001)
    with (
        DRAWING.writing(out, [*clips, *keep], force) as draft,
        av.open(str(draft.absolute()), "w") as container,
    ):
        container.metadata["comment"] = _MARK
        stream = container.add_stream("libx264", rate, options={"preset": "veryfast"})
        for index, pixels in enumerate(_draw(read_frames(Clip(video)), answers)):
            if index == 0:
                stream.height, stream.width = pixels.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode(None))


def _draw(frames: Iterable[np.ndarray], answers: Sequence[Identification]) -> Iterator[np.ndarray]:
    import matplotlib
    from PIL import Image, ImageDraw, ImageFont

    marks = defaultdict(list)
    for answer in answers:
        if track := answer.clip.track:
            for index, box in zip(track.frames, track.boxes, strict=True):
                marks[index].append(
                    (box, answer.person or answer.status, _COLOURS.get(answer.status, "gray"))
                )

    font = None
    for index, pixels in enumerate(frames):
        # H.264 needs even sides.
        rows, columns = (side + side % 2 for side in pixels.shape[:2])
        image = Image.fromarray(pixels).crop((0, 0, columns, rows))
        # Pillow's own font has few letters beyond English.
        font = font or ImageFont.truetype(
            Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"),
            max(image.height // 40, 10),
        )
        pen = ImageDraw.Draw(image)
        for (left, top, width, height), label, colour in marks.get(index, ()):
            pen.rectangle((left, top, left + width, top + height), outline=colour, width=2)
            corner = (max(left, 0), max(top, font.size))
            pen.rectangle(pen.textbbox(corner, label, font, "ld"), colour)
            pen.text(corner, label, "white", font, "ld")
        yield np.asarray(image)
