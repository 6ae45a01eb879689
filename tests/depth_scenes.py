"""Synthetic depth clips whose truth is known, and the tools to compare a result with it."""

import json

import cv2
import numpy as np

from data_pipelines.depth.extraction import Extraction
from data_pipelines.depth.preparation import DepthPreparation
from data_pipelines.depth.reading.recording import open_recording
from data_pipelines.records import Clip
from data_pipelines.synthetic.dataset import walk
from data_pipelines.synthetic.rendering import View, render_boxes, render_depth
from data_pipelines.synthetic.walker import Walker

LEVEL = View((180, 240), 214)
PREPARATION = DepthPreparation(windows={"length": 4, "step": 2})


def poses(person=1, middle=(0, 3.2), heading=2.8, frames=4):
    return list(walk(Walker.draw(0, person), 4 * frames, np.array(middle), heading))[::4]


def with_part(pose, centre, radii):
    part = np.array([centre]), np.diag(radii)[None], np.zeros((1, 3))
    return type(pose)(*map(np.concatenate, zip(pose, part, strict=True)))


def film(*people, view=LEVEL, boxes=(), frames=4):
    """Depth frames of each list of poses in `people`, among `boxes`."""
    rng, room = np.random.default_rng(0), render_boxes(view, boxes)
    moments = zip(*people, strict=True) if people else [()] * frames
    return np.stack([render_depth(view, bodies, rng, room) for bodies in moments])


def write_camera(folder, view=LEVEL, **changes):
    values = view.camera.model_dump(exclude_none=True) | changes
    (folder / "camera.json").write_text(json.dumps(values))


def save_array(folder, depth, view=LEVEL, **camera):
    write_camera(folder, view, **camera)
    np.save(folder / "clip.npy", depth)
    return Clip(folder / "clip.npy")


def save_frames(folder, frames, name="frame{}.png"):
    folder.mkdir(parents=True, exist_ok=True)
    for index, frame in enumerate(frames):
        assert cv2.imwrite(str(folder / name.format(index)), frame)
    return Clip(folder)


def prepare(clip):
    return PREPARATION.prepare(clip)["points"]


def found_pixels(clip, view=LEVEL):
    """For each frame that was kept, which pixels were taken to be the person."""
    masks = {}
    with open_recording(clip) as recording:
        extraction = Extraction(recording)
        for time, body in extraction:
            x, y, z = extraction.scene.floor.to_camera(body)
            rows = np.rint(view.camera.cy - view.focal * y / z).astype(int)
            columns = np.rint(view.camera.cx + view.focal * x / z).astype(int)
            masks[time] = np.zeros(view.size, bool)
            masks[time][rows, columns] = True
    return masks


def iou(first, second):
    return np.count_nonzero(first & second) / np.count_nonzero(first | second)


def top_of(pose):
    """The height of a pose's highest point in millimetres, from its geometry."""
    return 1000 * (pose.centres[:, 1] + np.linalg.norm(pose.axes[:, 1], axis=1)).max()


def tops(points):
    return [points[points[:, 0] == frame, 2].max() for frame in np.unique(points[:, 0])]
