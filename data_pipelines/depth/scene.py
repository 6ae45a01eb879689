"""What a few frames tell about a whole clip, whose camera stands still."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from data_pipelines.depth.floor import Floor, find_planes, is_clear
from data_pipelines.depth.frame import Frame
from data_pipelines.depth.heads import LIKELY, POSSIBLE, SURE, distinct, find_heads
from data_pipelines.depth.points import surface
from data_pipelines.depth.portraits import Portrait
from data_pipelines.depth.top_view import Furniture

STEEP = 65
"""Degrees. A plane that would make the camera tilt more may well be a wall."""

_MOST_FOREGROUND = 2.5  # m². A large person with their chair covers less.
_ROOM_COVERAGE = 0.3  # The share of pixels with a reading above which the background is there.
# Angles are in degrees.
_TILT_ERROR = 15
_ASKEW = 5  # A wall that leans less than this is taken to show a level camera.
_GUESSED_TILTS = (30, 60, 90)


@dataclass(frozen=True)
class Scene:
    """The fixed part of a clip.

    Attributes:
        floor: The floor, or a level that stands in for it.
        stance: The level on which people were recognised. It differs from `floor` only where
            nothing but the people shows that the camera is tilted.
        walls: The planes that bound the room, the floor among them.
        has_room: Whether the person has to be picked out from their surroundings.
        is_masked: Whether masks have done that.
        moments: The pictures of the frames that were looked at.
        heads: Those in each of them, the likeliest first.
        furniture: What is known not to be a person.
    """

    floor: Floor
    stance: Floor
    walls: list[Floor] = field(default_factory=list)
    has_room: bool = False
    is_masked: bool = False
    moments: list[Frame] = field(default_factory=list)
    heads: dict[int, list[Portrait]] = field(default_factory=dict)
    furniture: Furniture = field(default_factory=Furniture)

    @property
    def least_odds(self) -> float:
        """Those above which a shape is a person. One that was cut out as a person needs less."""
        return POSSIBLE if self.is_masked or not self.walls else LIKELY

    @property
    def likeliest(self) -> Portrait | None:
        """The head that is most surely one."""
        heads = (found[0] for found in self.heads.values() if found)
        return max(heads, key=lambda head: head.odds, default=None)


def survey(
    frames: Mapping[int, Frame],
    subjects: Mapping[int, Frame],
    tilt: float | None = None,
    stated: Floor | None = None,
) -> Scene:
    """Looks at a few frames of a clip, given by their indices.

    Args:
        frames: All that the camera saw.
        subjects: What masks leave of each, if the clip has them.
        tilt: The camera's, if the user gave it.
        stated: The floor, if files state it.
    """
    pictures = {time: subjects.get(time, frame).pinhole() for time, frame in frames.items()}
    frames = {time: frame.coarse() for time, frame in frames.items()}
    clouds = {time: cloud for time, frame in frames.items() if (cloud := frame.points()).size}
    everything = np.hstack([*clouds.values()] or [np.zeros((3, 1), np.float32)])
    level = Floor.beneath(everything, tilt or 0)
    coverage = everything.shape[1] / max(sum(frames[time].depth.size for time in clouds), 1)
    # A cloud lists only its readings, so only a picture can show that the background fills it.
    is_full = coverage > 2 * _ROOM_COVERAGE and all(len(f.depth) > 1 for f in frames.values())
    sizes = [surface(cloud) for cloud in clouds.values()] or [0]
    clouds = {time: pictures[time].coarse().points() for time in clouds}
    if np.median(sizes) < _MOST_FOREGROUND and not is_full:
        floor = stated or level
        angles = () if stated or tilt is not None else _GUESSED_TILTS
        stances = chain([floor], (Floor.beneath(everything, angle) for angle in angles))
        scenes = (Scene(floor, stance, is_masked=bool(subjects)) for stance in stances)
        return _where_people_stand(scenes, pictures, clouds)

    walls = find_planes(everything)
    floors = [stated] if stated else _floors(walls, everything, tilt, level)
    clouds = {time: cloud[:, is_clear(walls, cloud)] for time, cloud in clouds.items()}
    scene = _where_people_stand((Scene(floor, floor, walls) for floor in floors), pictures, clouds)
    if subjects:
        return replace(scene, is_masked=True)
    seen = {
        time: [head.crown[::2] for head in heads]
        for time, heads in scene.heads.items()
        if heads and heads[0].odds > LIKELY
    }
    # If someone was seen, a frame that seems to show nobody may show them bent over.
    heads = distinct([h for found in scene.heads.values() for h in found if h.odds > LIKELY])
    haunts = [head.crown[::2] for head in heads]
    for time in seen or clouds:
        scene.furniture.learn(scene.floor.upright(clouds[time]), seen.get(time, []), haunts)
    return replace(scene, has_room=coverage > _ROOM_COVERAGE or 2 * len(seen) > len(clouds))


def _floors(
    planes: list[Floor], points: np.ndarray, tilt: float | None, level: Floor
) -> list[Floor]:
    """What the floor may be: one of the `planes`, a level at right angles to one, or `level`."""
    floors = sorted((plane for plane in planes if plane.is_plausible), key=lambda plane: plane.tilt)
    if tilt is not None:
        return [floor for floor in floors if abs(floor.tilt - tilt) < _TILT_ERROR] + [level]
    ahead = [plane.tilt - 90 for plane in planes if plane.up[2] < -0.5]
    leaning = [angle for angle in ahead if abs(angle) > _ASKEW and -STEEP / 2 < angle < STEEP]
    return [*floors, *(Floor.beneath(points, angle) for angle in leaning[:1]), level]


def _where_people_stand(
    scenes: Iterable[Scene], pictures: dict[int, Frame], clouds: dict[int, np.ndarray]
) -> Scene:
    """The first of `scenes` in which people are seen about as well as in any."""
    trials, moments = [], list(pictures.values())
    for scene in scenes:
        found = {
            t: find_heads(pictures[t], cloud, scene.stance, moments) for t, cloud in clouds.items()
        }
        scene = replace(scene, moments=moments, heads=found)
        # A wall makes a floor only if someone clearly stands on it.
        least = LIKELY if scene.floor.seen and scene.floor.tilt > STEEP else POSSIBLE
        odds = [heads[0].odds for heads in found.values() if heads and heads[0].odds > least]
        if odds or least == POSSIBLE:
            trials.append((sum(each - POSSIBLE for each in odds), scene))
        if 2 * sum(each > SURE for each in odds) > len(clouds):
            break
    best = max((weight for weight, _ in trials), default=0)
    return next((each for weight, each in trials if 2 * weight >= best), scene)
