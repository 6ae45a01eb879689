"""PRID2011 (Hirzer et al., 2011): two cameras, which share only their first 200 people."""

import json

from data_pipelines.datasets.layouts.split_tables import read_halves
from data_pipelines.datasets.layouts.two_cameras import TwoCameraLayout
from data_pipelines.datasets.protocol import Protocol
from data_pipelines.errors import InputError
from data_pipelines.frames import files_in

SHARED_PEOPLE = 200
MIN_FRAMES = 27
"""The protocol keeps the 178 people who have this many frames in both cameras."""


class Prid2011(TwoCameraLayout):
    """`[prid_2011/]multi_shot/cam_{a,b}/person_NNNN/`."""

    protocol = Protocol("PRID2011")
    cameras = ("multi_shot/cam_a", "multi_shot/cam_b")
    wrapper = "prid_2011"

    def halves(self, fold: int) -> tuple[list[str], list[str]]:
        path = self.split_file("train_test_splits_prid.mat", "splits_prid2011.json")
        if path.suffix == ".mat":
            shared = (f"person_{number:04}" for number in range(1, SHARED_PEOPLE + 1))
            return read_halves(path, list(filter(self._is_long_enough, shared)), fold)
        try:
            split = json.loads(path.read_bytes())[fold]
            return sorted(split["train"]), sorted(split["test"])
        except ValueError, LookupError, TypeError:
            raise InputError(
                f"{path} is not a list of ten splits with 'train' and 'test'. Download it again."
            ) from None

    def _is_long_enough(self, person: str) -> bool:
        folders = (self.top / camera / person for camera in self.cameras)
        return all(len(files_in(folder)) >= MIN_FRAMES for folder in folders)
