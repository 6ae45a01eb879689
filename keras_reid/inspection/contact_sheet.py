"""One picture of what a model will see."""

import itertools
import logging
from os import PathLike

import numpy as np
from matplotlib.figure import Figure

from data_pipelines.datasets.protocol import by_person
from data_pipelines.media.fonts import font_for
from data_pipelines.outputs import Output
from data_pipelines.records import Tracklet
from data_pipelines.windows import spread
from keras_reid.inspection.pictures import frame_picture
from keras_reid.inspection.survey import Survey

logger = logging.getLogger(__name__)

MAX_CLIPS = 32
_COLUMNS = 4
_FRAMES = 4
_MARK = "keras-reid contact sheet"

CONTACT_SHEET = Output("contact sheet", (".png", ".jpg", ".pdf"), _MARK.encode())


def contact_sheet(survey: Survey) -> Figure:
    """A few prepared frames from each of `MAX_CLIPS` clips, of as many people as possible.

    Depth clips end with a view from the side, which shows whether the person stands upright.
    """
    people = list(by_person(survey.frames).values())
    people = [people[index] for index in spread(len(people), MAX_CLIPS)]
    each = MAX_CLIPS // max(len(people), 1)
    chosen = [own[index] for own in people for index in spread(len(own), each)]

    rows = max(-(-len(chosen) // _COLUMNS), 1)
    figure = Figure(figsize=(3.2 * _COLUMNS, 1.65 * rows), dpi=120, layout="constrained")
    for axes, tracklet in itertools.zip_longest(figure.subplots(rows, _COLUMNS).flat, chosen):
        axes.set_axis_off()
        if tracklet:
            axes.imshow(_strip(survey, tracklet))
            title = _title(survey, tracklet)
            if not font_for(title):
                number = chosen.index(tracklet) + 1
                logger.warning("Titled #%d, since no installed font can show it: %s", number, title)
                title = f"#{number}"
            axes.set_title(
                title, loc="left", font=font_for(title), fontsize=8, pad=3, parse_math=False
            )
    return figure


def write_contact_sheet(survey: Survey, path: str | PathLike[str], force: bool = False) -> None:
    """Saves `contact_sheet` so that only its owner can read it.

    Only with `force` does it replace anything but an earlier contact sheet.
    """
    inputs = survey.dataset.inputs(survey.cache.preparation)
    with CONTACT_SHEET.writing(path, inputs, force) as draft:
        if draft.suffix.lower() == ".jpg":
            contact_sheet(survey).savefig(draft, pil_kwargs={"comment": _MARK})
        else:
            contact_sheet(survey).savefig(draft, metadata={"Title": _MARK})


def _title(survey: Survey, tracklet: Tracklet) -> str:
    count = f"{survey.frames[tracklet]} frames"
    return " · ".join(filter(None, [tracklet.person[:20], tracklet.camera, tracklet.split, count]))


def _strip(survey: Survey, tracklet: Tracklet) -> np.ndarray:
    preparation, prepared = survey.cache.preparation, survey.cache.load(tracklet)
    frames = spread(survey.frames[tracklet], _FRAMES)
    pictures = [frame_picture(preparation, prepared, frame) for frame in frames]
    if "points" in prepared:
        pictures.append(frame_picture(preparation, prepared, side=True))
    gap = ((0, 0), (0, max(pictures[0].shape[1] // 32, 1)), (0, 0))
    return np.hstack([np.pad(picture, gap, constant_values=255) for picture in pictures])
