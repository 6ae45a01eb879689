from dataclasses import replace

import cv2
import numpy as np
import pytest

from data_pipelines.depth.extraction import Extraction
from data_pipelines.depth.floor import read_floor
from data_pipelines.depth.reading.recording import open_recording
from data_pipelines.errors import InputError, NoPersonError
from data_pipelines.records import Clip, Track
from data_pipelines.synthetic.rendering import ROOM, View
from tests.depth_scenes import (
    LEVEL,
    PREPARATION,
    film,
    found_pixels,
    iou,
    poses,
    prepare,
    save_array,
    save_frames,
    top_of,
    tops,
    write_camera,
)

MOUNTINGS = {
    "level": (LEVEL, (0, 3.2)),
    "tilted": (replace(LEVEL, height=2.4, tilt=0.5), (0, 3)),
    "rolled": (replace(LEVEL, height=1.4, tilt=0.1, roll=0.15), (0, 3.2)),
    "overhead": (replace(LEVEL, height=3.4, tilt=np.pi / 2), (0, 0.1)),
}
KINECT = View((480, 640), 575.8)
PAIR = poses(3, (-0.5, 3.2), np.pi), poses(4, (0, 3.2), np.pi)


@pytest.mark.parametrize("mounting", MOUNTINGS)
@pytest.mark.parametrize("heading", [2.8, 1.6])
def test_the_person_is_found_and_stood_upright(tmp_path, mounting, heading):
    view, middle = MOUNTINGS[mounting]
    walk = poses(1, middle, heading)
    clip = save_array(tmp_path, film(walk, view=view, boxes=ROOM), view)
    found = found_pixels(clip, view)
    assert min(map(iou, found.values(), film(walk, view=view) > 0, strict=True)) > 0.9
    assert tops(prepare(clip)) == pytest.approx([top_of(pose) for pose in walk], abs=25)


@pytest.mark.parametrize("mounting", MOUNTINGS)
def test_an_empty_room_shows_nobody(tmp_path, mounting):
    view = MOUNTINGS[mounting][0]
    with pytest.raises(NoPersonError):
        prepare(save_array(tmp_path, film(view=view, boxes=ROOM), view))


def test_a_wall_is_not_taken_for_a_floor_that_is_out_of_view(tmp_path):
    view, walk = View((180, 240), 300, height=1.7), poses(middle=(0, 2.5))
    found = found_pixels(save_array(tmp_path, film(walk, view=view, boxes=ROOM), view), view)
    assert len(found) == 4
    assert min(map(iou, found.values(), film(walk, view=view) > 0, strict=True)) > 0.9


def test_a_desk_that_the_person_walks_up_to_is_left_out(tmp_path):
    walk = [poses(middle=(x, 3.6), heading=np.pi, frames=1)[0] for x in (-0.5, 0, 0.5, 0.95)]
    found = found_pixels(save_array(tmp_path, film(walk, boxes=ROOM)))
    assert iou(found[3], film(walk)[3] > 0) > 0.9


def test_frames_before_and_after_the_visit_are_dropped(tmp_path):
    empty = film(boxes=ROOM, frames=2)
    depth = np.concatenate([empty, film(poses(), boxes=ROOM), empty])
    assert list(found_pixels(save_array(tmp_path, depth))) == [2, 3, 4, 5]


@pytest.mark.parametrize("boxes", [ROOM, ()], ids=["room", "no background"])
@pytest.mark.parametrize("mounting", ["level", "tilted"])
def test_people_shoulder_to_shoulder_are_refused(tmp_path, mounting, boxes):
    view = MOUNTINGS[mounting][0]
    clip = save_array(tmp_path, film(*PAIR, view=view, boxes=boxes), view)
    with pytest.raises(InputError, match=r"several people, as in frame 1\..*mask.*boxes"):
        prepare(clip)


def test_a_passer_by_in_a_long_clip_is_refused(tmp_path):
    alone, together = film(PAIR[1], boxes=ROOM), film(*PAIR, boxes=ROOM)
    depth = np.concatenate([alone.repeat(8, axis=0), together.repeat(4, axis=0), alone])
    with pytest.raises(InputError, match=r"several people, as in frame 3[3-9]"):
        prepare(save_array(tmp_path, depth))


@pytest.mark.parametrize("name", ["masks/frame{}.png", "frame{}_mask.png"])
def test_masks_say_who_is_meant(tmp_path, name):
    write_camera(tmp_path)
    depth, truth = film(*PAIR, boxes=ROOM), film(PAIR[1]) > 0
    clip = save_frames(tmp_path, depth)
    truth[2] = False
    (tmp_path / name).parent.mkdir(exist_ok=True)
    save_frames(tmp_path, truth.astype(np.uint8), name)
    found = found_pixels(clip)
    assert list(found) == [0, 1, 3]
    assert min(iou(mask, truth[time]) for time, mask in found.items()) > 0.99
    assert str(tmp_path / name.format(0)) in PREPARATION.sources(clip)

    (tmp_path / name.format(1)).unlink()
    with pytest.raises(InputError, match=r"frame1\.png has no mask"):
        prepare(clip)


def test_an_array_file_can_hold_masks(tmp_path):
    write_camera(tmp_path)
    truth = film(PAIR[0]) > 0
    np.savez(tmp_path / "clip.npz", depth=film(*PAIR, boxes=ROOM), mask=truth)
    assert (
        min(map(iou, found_pixels(Clip(tmp_path / "clip.npz")).values(), truth, strict=True)) > 0.99
    )


def test_boxes_say_who_is_meant_even_past_the_pictures_edge(tmp_path):
    truth = film(PAIR[1]) > 0
    boxes = [cv2.boundingRect(mask.astype(np.uint8)) for mask in truth[1:]]
    track = Track(7, (1, 2, 3), tuple((x - 4, -20, w + 8, 300) for x, _, w, _ in boxes))
    clip = replace(save_array(tmp_path, film(*PAIR, boxes=ROOM)), track=track)
    found = found_pixels(clip)
    assert list(found) == [1, 2, 3]
    assert min(iou(mask, truth[time]) for time, mask in found.items()) > 0.9

    with pytest.raises(NoPersonError):
        prepare(replace(clip, track=Track(7, (0,), ((900, 0, 50, 100),))))
    with pytest.raises(InputError, match="box in frame 5 of 4"):
        prepare(replace(clip, track=Track(7, (4,), track.boxes[:1])))


def test_biwi_files_are_paired_by_frame_despite_their_timestamps(tmp_path):
    view = replace(KINECT, height=2.4, tilt=0.5)
    walk = poses(frames=2)
    depth = film(walk, view=view)
    save_frames(tmp_path, depth, "007_00000{0}-b_88{0}_depth.pgm")
    save_frames(tmp_path, (depth > 0).astype(np.uint8), "007_00000{0}-c_99{0}_userMap.pgm")
    save_frames(tmp_path, np.zeros((2, 8, 8, 3), np.uint8), "007_00000{0}-a_77{0}_rgb.jpg")
    (tmp_path / "007_000000-e_1_groundCoeff.txt").write_text("0,0,0,0")
    (tmp_path / "007_000001-e_2_groundCoeff.txt").write_text("0,0.8776,-0.4794,2.4\r\n")
    points = prepare(Clip(tmp_path, sensor="biwi"))
    assert tops(points) == pytest.approx([top_of(pose) for pose in walk], abs=20)


def test_real_person_and_floor_match_the_data_sets_own(real_data, tmp_path):
    folder = real_data / "biwi-frame" / "Training" / "000"
    depth, mask = (
        cv2.imread(str(next(folder.glob(f"*{kind}.pgm"))), -1) for kind in ("depth", "userMap")
    )
    clip = replace(save_frames(tmp_path, [depth]), sensor="biwi")
    assert iou(found_pixels(clip, KINECT)[0], mask > 0) >= 0.9

    stated = read_floor(list(folder.glob("*groundCoeff.txt")))
    with open_recording(clip) as recording:
        found = Extraction(recording).scene.floor
    assert np.degrees(np.arccos(found.up @ stated.up)) < 1
    assert found.drop == pytest.approx(stated.drop, abs=0.05)

    depth[cv2.dilate(mask, np.ones((9, 9))) > 0] = 0
    with pytest.raises(NoPersonError):
        prepare(replace(save_frames(tmp_path, [depth]), sensor="biwi"))


def test_five_real_people_are_refused_and_a_box_picks_one(real_data):
    clip = Clip(real_data / "rooms" / "five_people.pcd")
    with pytest.raises(InputError, match="several people"):
        prepare(clip)
    points = prepare(replace(clip, track=Track(1, (0,), ((275, 105, 100, 330),))))
    assert 1700 < points[:, 2].max() < 1850
    assert np.ptp(points[:, 1]) < 600
