import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from data_pipelines.clips import as_clip
from data_pipelines.errors import InputError
from data_pipelines.mot import read_tracks
from data_pipelines.records import Clip, Track

CLEAN = "1,7,10.5,20,30,60,1,-1,-1,-1\n1,2,-4,0,20,50,0,-1,-1,-1\n3,7,12,20,30,60,1,-1,-1,-1\n"
TRACKS = [
    Track(2, (0,), ((-4, 0, 20, 50),)),
    Track(7, (0, 2), ((10.5, 20, 30, 60), (12, 20, 30, 60))),
]


def read(folder, text, **options):
    (folder / "tracks.txt").write_bytes(text.encode())
    return read_tracks(folder / "tracks.txt", **options)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",7,", ",7.000e+00,"),
        "frame,id,x,y,w,h,conf,x,y,z\n" + CLEAN,
        CLEAN + CLEAN,
        CLEAN + "2,-1,5,5,20,40,1,-1,-1,-1\n",
        "Bild;Nr;a;b;c;d\n" + CLEAN.replace(",", ";"),
        CLEAN + "4,7,12,20,0,0,1,-1,-1,-1\n",
    ],
)
def test_every_way_of_writing_reads_the_same(tmp_path, text):
    assert read(tmp_path, text) == TRACKS


@pytest.mark.parametrize(
    ("tails", "kept"),
    [
        (["1,1,1", "0,1,1", "1,1,0.5"], [1, 3]),  # MOT17's ground truth ignores the second.
        (["0,1,1", "0,1,1", "0,1,1"], [1, 2, 3]),  # A tracker with no confidences.
        (["1,1,1", "1,3,1", "1,12,1"], [1]),  # MOT17: a pedestrian, a car and a reflection.
        (["1,1,0.9", "1,0,0.9", "1,2,0.9"], [2]),  # Early BoxMOT: a bicycle, a person and a car.
        (["0.9,3,0", "0.8,2,1", "0,1,2"], [3]),  # Later BoxMOT, which adds 1 to COCO's classes.
        (["0.9,0,0", "0.8,2,1", "0.7,0,-1"], [1, 3]),  # BoxMOT 25, which does not.
        (["1,4,5,0", "1,2,7,0", "1,1,1,0"], [1, 2, 3]),  # MOT15 has places in the world.
        (["1,1,1,", "0,1,1,", "1,3,1,"], [1]),
        (["1,-1,-1"] * 3, [1, 2, 3]),
    ],
)
def test_only_people_are_kept(tmp_path, tails, kept):
    text = "".join(f"1,{track},50,5,30,60,{tail}\n" for track, tail in enumerate(tails, 1))
    assert [track.number for track in read(tmp_path, text)] == kept


def test_a_zero_is_a_flag_in_mot15s_ground_truth_but_not_under_another_name(tmp_path):
    (tmp_path / "gt.txt").write_text(CLEAN)
    assert read_tracks(tmp_path / "gt.txt") == TRACKS[1:]
    assert (
        read(tmp_path, "frame,id,x,y,w,h,occluded,a,b\n" + CLEAN.replace(",-1\n", "\n")) == TRACKS
    )


def test_a_track_is_of_the_class_that_most_of_its_frames_are(tmp_path):
    classes = {1: [0, 0, 2], 2: [2, 0, 2]}
    rows = (f"{n},{t},50,5,30,60,1,{c},1\n" for t in classes for n, c in enumerate(classes[t], 1))
    assert [(each.number, each.frames) for each in read(tmp_path, "".join(rows))] == [(1, (0, 1))]


def test_cvat_names_its_classes_beside_the_file(tmp_path):
    def numbers(**options):
        return [track.number for track in read_tracks(tmp_path, **options)]

    (tmp_path / "gt").mkdir()
    (tmp_path / "gt/gt.txt").write_text("1,1,50,5,30,60,1,1,1.0\n1,2,90,5,30,60,1,2,1.0\n")
    (tmp_path / "gt/labels.txt").write_text("car\nPerson")
    assert numbers() == [2]
    (tmp_path / "gt/labels.txt").write_text("ball\nplayer")
    with pytest.raises(InputError, match=r"classes: ball, player.*--class"):
        numbers()
    assert [numbers(person_class=each) for each in ("Player", 1, "any")] == [[2], [1], [1, 2]]


@given(
    names=st.sampled_from(["x1,y1,x2,y2", "bb_left,bb_top,bb_width,bb_height", "cx,cy,W,H"]),
    order=st.permutations(range(7)),
)
def test_a_header_is_obeyed(tmp_path_factory, names, order):
    rows = [["Frame", "track_id", "score", *names.split(",")]]
    for frame, track, x, y, w, h in (map(float, row.split(",")[:6]) for row in CLEAN.split()):
        box = {"x": (x, y, x + w, y + h), "b": (x, y, w, h), "c": (x + w / 2, y + h / 2, w, h)}
        rows.append([frame, track, 0.9, *box[names[0]]])
    text = "\n".join(",".join(str(row[index]) for index in order) for row in rows)
    assert read(tmp_path_factory.mktemp("mot"), text) == TRACKS


def test_supervision_counts_frames_from_0_and_names_its_classes(tmp_path, caplog):
    header = "x_min,y_min,x_max,y_max,class_id,confidence,tracker_id,class_name"
    rows = "\n10,20,40,80,1,0.9,4,person,2\n5,5,90,40,3,0.9,5,car,2\n1,2,30,60,1,0.4,,person,2"
    assert read(tmp_path, f"{header},frame_index{rows}") == [Track(4, (2,), ((10, 20, 30, 60),))]
    assert [message.count("left out 1 of 3 rows") for message in caplog.messages] == [1, 1]
    with pytest.raises(InputError, match="no column 'frame'"):
        read(tmp_path, header + rows)


@pytest.mark.parametrize(
    "corners",
    [
        [(60 + 3 * step, 40, 124 + 3 * step, 168) for step in range(9)],  # Walking.
        [(200, 100, 264, 228)],  # Standing, and wider than tall if those were sizes.
        [(200, 150, 240, 250)],  # Outside the picture if those were sizes.
    ],
)
def test_corners_without_a_header_are_refused(tmp_path, corners):
    text = "".join("{} 1 {} {} {} {}\n".format(n, *box) for n, box in enumerate(corners, 1))
    scene = as_clip(np.zeros((260, 300, 3), np.uint8))
    with pytest.raises(InputError, match="two corners"):
        read(tmp_path, text, scene=scene)
    assert read(tmp_path, "frame id x y w h\n" + text, scene=scene)[0].boxes == tuple(corners)


def test_sizes_near_the_pictures_corner_are_not_taken_for_corners(tmp_path):
    text = "".join(f"{n},1,{3 * n},20,{64 + n // 4},128\n" for n in range(1, 20))
    assert read(tmp_path, text, scene=as_clip(np.zeros((160, 200, 3), np.uint8)))


@pytest.mark.parametrize("extras", ["", " 0.87", " 0.5" * 51, " 0.5" * 51 + " 0.87"], ids=len)
@pytest.mark.parametrize("is_video", [False, True])
def test_ultralytics_labels_are_read(
    tmp_path, write_video, write_frames, texture, extras, is_video
):
    frames = [texture(40, 80)] * 3
    scene = Clip(write_video(frames, "cam_1.mkv") if is_video else write_frames(frames))
    (tmp_path / "labels").mkdir()
    lines = [
        f"0 0.5 0.5 0.25 0.75{extras} 7",
        f"1 0.2 0.2 0.1 0.1{extras} 8",
        f"0 .1 .1 .1 .1{extras}",
    ]
    for stem in ("cam_1_1", "cam_1_3", "cam_2_2") if is_video else ("frame0", "frame2"):
        (tmp_path / f"labels/{stem}.txt").write_text("\n".join(lines))
    assert read_tracks(tmp_path / "labels", scene) == [Track(7, (0, 2), ((30, 5, 20, 30),) * 2)]


@pytest.mark.parametrize(
    ("names", "frames", "first", "places"),
    [
        (range(5), [2, 5], None, (1, 4)),
        (range(1, 6), [2, 5], None, (1, 4)),
        (range(1, 6), [0, 4], None, (0, 4)),
        (range(5), [2, 4], 0, (2, 4)),
        (range(11, 31), [11, 12], None, (0, 1)),
        (range(11, 31), [1, 12, 30], None, (1, 19)),
        (range(11, 31), [1, 12, 20], None, "--first-frame 1"),
        (range(11, 31), [1, 12, 20], 1, (0, 11, 19)),
        (range(11, 31), [1, 12, 20], 11, (1, 9)),
        (range(101, 106), [1, 5], None, (0, 4)),
        ([1, 2, 4, 5], [2, 3, 4, 5], None, (1, 2, 3)),
        (range(0, 25, 5), [1, 2, 6, 21], None, (0, 1, 4)),
        (range(0, 25, 5), [1, 2, 5], None, (0, 1, 4)),
    ],
)
def test_frames_are_matched_by_their_numbers(tmp_path, names, frames, first, places):
    for name in names:
        Image.new("RGB", (1, 1)).save(tmp_path / f"cam2_{name:04}.png")
    text = "".join(f"{frame},1,50,5,30,60\n" for frame in frames)
    if isinstance(places, str):
        with pytest.raises(InputError, match=places):
            read(tmp_path, text, scene=Clip(tmp_path))
    else:
        assert read(tmp_path, text, scene=Clip(tmp_path), first_frame=first)[0].frames == places


@given(lines=st.permutations(CLEAN.splitlines()))
def test_the_order_of_rows_does_not_matter(tmp_path_factory, lines):
    assert read(tmp_path_factory.mktemp("mot"), "\n".join(lines)) == TRACKS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no tracks"),
        ("frame,id,x,y,w,h", "holds no tracks. Give MOT"),
        (CLEAN + "4,7,12,20", "line 4: expected six numbers"),
        (CLEAN + "4,7,nan,20,30,60", "line 4: expected six numbers"),
        ("0 0.19 0.43 0.13 0.53 1", "Ultralytics"),
        ("1,7,50,20,30,60,0.9,2,0", "no track of people"),
        ("1,-1,12,20,30,60", "a detection, not a track"),
        ("0.5,4,12,20,30,60", "whole numbers"),
        ("1,7,0.2,0.3,0.05,0.2", "in pixels"),
        (CLEAN + "3,7,90,20,30,60", "track 7 has two boxes in frame 3"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_real_tracks(real_data):
    path = real_data / "pets2009" / "s2l1.txt"
    tracks = read_tracks(path)
    assert len(tracks) == 19
    assert sum(len(track.frames) for track in tracks) == len(path.read_text().split())
    assert max(track.frames[-1] for track in tracks) == 794
