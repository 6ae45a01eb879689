"""DPI-T (Haque et al., 2016): 12 people seen from above, over several days."""

from collections.abc import Iterator
from pathlib import Path

from natsort import natsorted

from data_pipelines.datasets.layouts.base import Layout, require
from data_pipelines.datasets.protocol import Protocol
from data_pipelines.errors import InputError
from data_pipelines.records import Clip, Split, Tracklet


class DpiT(Layout):
    """`DPI-T_{train,test}_depth_map.h5`, in which `/<person>/<video>` is one clip."""

    protocol = Protocol("DPI-T")

    def is_present(self) -> bool:
        return self._file("train").is_file()

    def read(self, fold: int) -> Iterator[Tracklet]:
        yield from self._videos("train")
        yield from self._videos("test")

    def _file(self, split: Split) -> Path:
        return self.root / f"DPI-T_{split}_depth_map.h5"

    def _videos(self, split: Split) -> Iterator[Tracklet]:
        import h5py

        path = require(self._file(split))
        try:
            with h5py.File(path) as file:
                videos = [(name, video) for name, own in file.items() for video, _ in own.items()]
        except OSError, AttributeError:
            raise InputError(
                f"{path} is damaged, or is not arranged as /person/video. Download it again."
            ) from None
        for person, video in natsorted(videos):
            clip = Clip(path, member=f"{person}/{video}", sensor="dpi-t")
            yield Tracklet(clip, person, split=split)
