"""Market-1501 (Zheng et al., 2015), and other single pictures that are arranged like it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from data_pipelines.datasets.layouts.base import Layout, folder_with, require
from data_pipelines.datasets.protocol import Protocol
from data_pipelines.frames import files_in
from data_pipelines.records import Clip, Split, Tracklet

JUNK, DISTRACTOR = "-1", "0000"
_NAME = re.compile(r"(?P<person>[^_]+)_c(?P<camera>\d+)", re.IGNORECASE)


class Market1501(Layout):
    """`bounding_box_train/`, `query/` and `bounding_box_test/`, of `PPPP_cCsS_FFFFFF_NN.jpg`.

    Each picture is a clip of one frame. Junk and distractors are treated as in `Mars`.
    """

    protocol = Protocol("Market-1501", trapezoidal_ap=True)

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.top = folder_with(root, "bounding_box_train", ["Market-1501-v15.09.15"]) or root

    def is_present(self) -> bool:
        return (self.top / "bounding_box_train").is_dir()

    def read(self, fold: int) -> Iterator[Tracklet]:
        yield from self._pictures("bounding_box_train", "train")
        queries = list(self._pictures("query", "query"))
        yield from queries
        # Other sets in this layout may number a real person 0000, who then has a query.
        has_distractors = all(query.person != DISTRACTOR for query in queries)
        for number, tracklet in enumerate(self._pictures("bounding_box_test", "gallery"), 1):
            is_distractor = has_distractors and tracklet.person == DISTRACTOR
            yield replace(tracklet, person=f"distractor {number}") if is_distractor else tracklet

    def _pictures(self, folder: str, split: Split) -> Iterator[Tracklet]:
        for path in files_in(require(self.top / folder)):
            if not (name := _NAME.match(path.name)):
                self.faults.append(f"{path} should begin with its person and camera: 0002_c1.")
            elif name["person"] != JUNK:
                yield Tracklet(Clip(path), name["person"], f"c{int(name['camera'])}", split)
