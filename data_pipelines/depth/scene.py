"""What a few frames tell about a whole clip, whose camera stands still."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from data_pipelines.depth.floor import Floor, find_floors, read_floor
from data_pipelines.depth.frame import Frame
from data_pipelines.depth.points import surface
from data_pipelines.depth.reading.recording import Recording
from data_pipelines.depth.top_view import Furniture, TopView
from data_pipelines.depth.units import check_distances

_MOST_FOREGROUND = 2.5  # m². A large person with their chair covers less.
_ROOM_COVERAGE = 0.3  # The share of pixels with a reading above which the background is there.
_STEEP = 65  # Degrees of tilt past which a plane may well be a wall.
_TILT_ERROR = 15


@dataclass(frozen=True)
class Scene:
    """The fixed part of a clip.

    Attributes:
        floor: The floor, or a level that stands in for it.
        has_room: Whether the person has to be picked out from their surroundings.
        sightings: Where one person was seen, as (x, z), in some frames.
        furniture: What is known not to be the person.
    """

    floor: Floor
    has_room: bool = False
    sightings: dict[int, np.ndarray] = field(default_factory=dict)
    furniture: Furniture = field(default_factory=Furniture)


def survey(recording: Recording, samples: Mapping[int, Frame]) -> Scene:
    """Looks at a few of a recording's frames, given by their indices."""
    times, frames = list(samples), [frame.coarse() for frame in samples.values()]
    check_distances(recording.clip, frames)
    clouds = {time: frame.points() for time, frame in zip(times, frames, strict=True)}
    clouds = {time: cloud for time, cloud in clouds.items() if cloud.size}
    stated, tilt = read_floor(recording.floor_files), recording.mounting.tilt
    everything = np.hstack([*clouds.values()] or [np.zeros((3, 1), np.float32)])
    level = Floor.beneath(everything, tilt or 0)
    if not clouds or np.median([surface(cloud) for cloud in clouds.values()]) < _MOST_FOREGROUND:
        return Scene(stated or level)

    floors = [stated] if stated else [*find_floors(everything), level]
    floors = [f for f in floors if f is stated or tilt is None or abs(f.tilt - tilt) < _TILT_ERROR]
    floor, views, people = _where_people_stand(floors, clouds)
    sightings = {time: found[0] for time, found in people.items() if len(found) == 1}
    furniture = Furniture()
    for time, position in sightings.items():
        furniture.learn(views[time], position)
    coverage = everything.shape[1] / len(clouds) / frames[0].depth.size
    has_room = coverage > _ROOM_COVERAGE or 2 * len(sightings) > len(clouds)
    return Scene(floor, has_room, sightings, furniture)


def _where_people_stand(
    floors: list[Floor], clouds: dict[int, np.ndarray]
) -> tuple[Floor, dict[int, TopView], dict[int, list[np.ndarray]]]:
    """The first floor on which people are seen about as often as on any, and what is on it."""
    trials, counts = [], []
    for floor in floors:
        views = {time: TopView(floor.upright(cloud)) for time, cloud in clouds.items()}
        people = {time: view.people() for time, view in views.items()}
        count = sum(map(bool, people.values()))
        if count or floor.tilt < _STEEP or floor is floors[-1]:
            trials.append((floor, views, people))
            counts.append(count)
        if 2 * count > len(clouds):
            break
    return next(t for t, count in zip(trials, counts, strict=True) if 2 * count >= max(counts))
