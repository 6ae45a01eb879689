"""Reading a recording the right way up, and noticing if it is wrongly described."""

from collections.abc import Mapping

from data_pipelines.depth.floor import read_floor
from data_pipelines.depth.heads import LIKELY
from data_pipelines.depth.misreadings import find_misreading, stature
from data_pipelines.depth.reading.recording import Recording, Shot
from data_pipelines.depth.scene import Scene, survey
from data_pipelines.depth.sight import Sight
from data_pipelines.depth.units import out_of_range
from data_pipelines.errors import InputError

SAMPLES = 8
"""How many frames settle a scene."""


class Surveyor:
    """Settles the scene of one recording, or of each of its stretches in turn."""

    def __init__(self, recording: Recording) -> None:
        self._recording, self._roll = recording, recording.mounting.roll
        self._floor = read_floor(recording.floor_files)
        self._has_seen_someone = False

    def sight(self, time: int, shot: Shot, scene: Scene) -> Sight:
        """What a frame, or its mask, shows of a scene."""
        frame, mask = shot
        frame = frame.rolled(self._roll or 0)
        return Sight(frame if mask is None else frame.masked(mask), scene, time)

    def survey(self, samples: Mapping[int, Shot]) -> Scene:
        """The scene of some frames, given by their indices.

        Raises:
            InputError: If they show a person only when read in another way.
        """
        frames, subjects = {}, {}
        for time, (frame, mask) in samples.items():
            frames[time] = frame.rolled(self._roll or 0)
            if mask is not None:
                subjects[time] = frames[time].masked(mask)
        tilt = self._recording.mounting.tilt
        if not (fault := out_of_range([frame.coarse() for frame in frames.values()])):
            scene = survey(frames, subjects, tilt, self._floor)
            self._has_seen_someone |= bool(scene.likeliest and scene.likeliest.odds > LIKELY)
            if self._has_seen_someone:
                return scene
        shown = [frame for frame in frames.values() if (frame.depth > 0).any()]
        few = shown[1::3] or shown or [*frames.values()][:1]
        # Nothing in a cloud says whether its y points down, as most have it, or up.
        may_turn = self._recording.has_clouds and self._roll is None
        if may_turn and stature((frame.rolled(180) for frame in few), tilt):
            self._roll = 180
            return self.survey(samples)
        if fault := find_misreading(few, tilt) or fault:
            raise InputError(f"{self._recording.clip}: {fault}.")
        return scene
