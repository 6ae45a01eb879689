"""The routes, against the command line and the gallery's own file."""

import io
import json
import shutil
from pathlib import Path
from urllib.parse import quote

import av
import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image

from data_pipelines.synthetic.dataset import write_walkers
from keras_reid import Gallery, open_model
from keras_reid.cli.main import main
from keras_reid.gallery.rebuilding import rebuild_gallery
from serving.api.app import create_app
from serving.errors import ServingError
from tests.serving.api.conftest import IDENTIFY, MANAGE, NAMES, TOKENS, picture
from tests.streets import find_blobs


def files(field, *paths):
    return [(field, (path.name, path.read_bytes())) for path in paths]


def identify(client, sent, **data):
    return client.post("/identify", headers=IDENTIFY, files=sent, data=data)


def enroll(client, sent, person="Flo", **data):
    return client.post("/people", headers=MANAGE, files=sent, data=data | {"person": person})


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def write_video(path, frames):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", 25)
        stream.height, stream.width = frames[0].shape[:2]
        for frame in [*(av.VideoFrame.from_ndarray(each, "rgb24") for each in frames), None]:
            container.mux(stream.encode(frame))
    return path


@pytest.fixture
def command(served, photos, capsys, monkeypatch, tmp_path):
    """What a command prints, in a folder that holds the photos."""
    monkeypatch.chdir(shutil.copytree(photos, tmp_path, dirs_exist_ok=True))

    def run(*arguments):
        capsys.readouterr()
        main([*map(str, arguments), "--json", "--model", served])
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize(
    ("fields", "options"),
    [
        ({"false_accept_rate": 0.1}, ["--false-accept-rate=0.1"]),
        ({"camera": "door", "closed_set": True}, ["--camera=door", "--closed-set"]),
    ],
)
def test_any_colour_clip_gets_the_command_lines_answer(client, gallery, command, fields, options):
    Path("frames").mkdir()
    for take in (1, 2, 10):
        Path(f"frames/{take}.png").write_bytes(png(picture(2, take)))
    Path("blank.png").write_bytes(png(np.zeros((64, 32, 3), np.uint8)))
    write_video("walk.mp4", [picture(1, take) for take in range(3)])
    clips = [Path(name) for name in ("stranger.jpg", "visitor.jpg", "walk.mp4", "blank.png")]

    sent = files("clip", *clips) + files("frame", *Path("frames").iterdir())
    answers = identify(client, sent, **fields).json()
    assert answers == command("identify", gallery.path, *clips, "frames", *options)
    assert [answer["person"] for answer in answers[1:]] == ["Ann", "Bo", None, "Cy"]
    assert (answers[0]["status"] == "known") == ("closed_set" in fields)
    assert answers[3]["status"] == "no-person"


def test_a_scene_with_tracks_gets_the_command_lines_answers(client, gallery, command):
    scene = [np.hstack([picture(3, take), picture(4, take)]) for take in range(1, 4)]
    video, tracks = write_video(Path("door.mp4"), scene), Path("door.txt")
    rows = (f"{frame},{n + 1},{64 * n},0,64,128,1,-1,-1,-1" for frame in (1, 2, 3) for n in (0, 1))
    tracks.write_text("\n".join(rows))
    sent = files("clip", video) + files("tracks", tracks)
    answers = identify(client, sent).json()
    assert answers == command("identify", gallery.path, video, "--tracks", tracks)
    assert [answer["person"] for answer in answers] == ["Di", "Ed"]
    assert "2 tracks" in enroll(client, sent).json()["detail"]
    assert enroll(client, sent, "Ed", track=2).json()["clips"] == 1


@pytest.mark.parametrize("other", ["visitor.jpg", "stranger.jpg"])
def test_a_comparison_is_the_command_lines(client, gallery, command, other):
    sent = files("a", Path("Ann.jpg")) + files("b", Path(other))
    answer = client.post("/compare", headers=IDENTIFY, files=sent).json()
    assert answer == command("compare", "Ann.jpg", other, "--gallery", gallery.path)


def test_depth_needs_its_own_camera_and_survives_its_upload(tmp_path, uploads):
    model = open_model(Path(__file__).parents[2] / "formats" / "v1" / "export")
    write_walkers(tmp_path / "walkers", "depth", people=1, cameras=1, clips=2, frames=4)
    first, second = sorted(tmp_path.glob("walkers/*/*/*.npz"))
    camera = next(tmp_path.rglob("camera.json"))
    shutil.copy(camera, uploads)
    gallery = Gallery(tmp_path / "depth.db", model)
    client = TestClient(create_app(gallery, TOKENS))

    assert "Upload its camera.json" in enroll(client, files("clip", first)).json()["detail"]
    assert enroll(client, files("clip", first, camera)).is_success
    (answer,) = identify(client, files("clip", second), sensor=camera.read_text()).json()
    assert answer == gallery.identify(second)[0].to_dict() | {"clip": second.name}
    (uploads / "camera.json").unlink()
    assert rebuild_gallery(gallery.path, tmp_path / "new.db", model).people() == {"Flo": 1}


@pytest.mark.parametrize("name", ["Zoë / 李", "a?b#c%"])
def test_an_upload_survives_rebuild_and_goes_with_forget(client, gallery, model, tmp_path, name):
    content = png(picture(9))
    for added in (1, 0):
        answer = enroll(client, {"clip": ("a.png", content)}, name)
        assert answer.json() == {"person": name, "clips": added}
    assert client.get("/people", headers=MANAGE).json() == dict.fromkeys([*NAMES, name], 1)
    assert name in rebuild_gallery(gallery.path, tmp_path / "new.db", model).people()

    assert content[500:532] in gallery.path.read_bytes()
    address = f"/people/{quote(name, safe='')}"
    assert client.delete(address, headers=MANAGE).json() == {"person": name, "clips": 1}
    assert content[500:532] not in gallery.path.read_bytes()
    assert client.delete(address, headers=MANAGE).status_code == 404


@pytest.mark.parametrize(
    ("sent", "data", "status", "cause"),
    [
        ([("clip", ("cut.png", png(picture(0))[:900]))], {}, 422, "cut.png"),
        ([("clip", ("empty.mp4", b""))], {}, 422, "empty.mp4"),
        ([("clip", ("..", b"x"))], {}, 422, "not a file's name"),
        ([("clip", ("a" * 300, b"x"))], {}, 422, "not a file's name"),
        ([("frame", ("1.png", b"x"))] * 2, {}, 422, "Two files are called 1.png"),
        ([("clip", ("camera.json", b"{}"))], {}, 422, "no clip"),
        ([], {"clip": "photo.jpg"}, 422, "clip.0"),
        ([], {"path": "photo.jpg"}, 422, "path: Extra inputs"),
        ([], {"false_accept_rate": "5"}, 422, "false_accept_rate"),
        ([("clip", ("a.png", b"x"))], {"first_frame": "1"}, 422, "Upload it as 'tracks'"),
        ([("clip", ("a.png", b"x"))] * 65, {}, 413, "at most 64 clips"),
        ([("clip", ("huge.ppm", b"P6 9100 9000 255 "))], {}, 413, "past the limit"),
    ],
    ids=range(12),
)
@pytest.mark.parametrize("route", [identify, enroll])
def test_bad_input_is_refused_with_its_cause(client, tmp_path, route, sent, data, status, cause):
    answer = route(client, sent, **data)
    assert answer.status_code == status
    assert cause in answer.json()["detail"]
    assert str(tmp_path) not in answer.text


def test_too_many_frames_or_files_are_refused(gallery, monkeypatch, tmp_path):
    monkeypatch.setattr("data_pipelines.limits.MAX_CLIP_FRAMES", 2)
    monkeypatch.setattr("serving.api.app.MAX_CLIP_FRAMES", 2)
    client = TestClient(create_app(gallery, TOKENS))
    video = write_video(tmp_path / "long.mp4", [picture(0)] * 3)
    for sent in (files("clip", video), [("frame", ("1.png", b""))] * 3):
        assert identify(client, sent).status_code == enroll(client, sent).status_code == 413


def test_no_upload_reaches_the_servers_files(client, photos, tmp_path):
    content = (photos / "visitor.jpg").read_bytes()
    for name in ("../../../out.jpg", str(tmp_path / "out.jpg")):
        assert identify(client, {"clip": (name, content)}).json()[0]["clip"] == "out.jpg"
    assert not (tmp_path / "out.jpg").exists()

    video = write_video(tmp_path / "private.ts", [picture(0)] * 3)
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{video}\n#EXT-X-ENDLIST\n"
    assert identify(client, {"clip": ("a.m3u8", playlist)}).status_code == 422


def test_the_services_own_trouble_is_not_blamed_on_the_caller(client, gallery, photos, monkeypatch):
    def away(batch):
        raise ServingError("the server cannot be reached")

    sent = files("clip", photos / "visitor.jpg")
    with monkeypatch.context() as patch:
        patch.setattr(gallery.embedder, "predict", away)
        assert identify(client, sent).status_code == 503
    gallery.path.write_bytes(b"junk" * 1000)
    assert identify(client, sent).status_code == 503
    assert client.delete("/people/Ann", headers=MANAGE).status_code == 503


def test_a_gallery_that_does_not_exist_yet_is_empty(tmp_path, model, photos):
    client = TestClient(create_app(Gallery(tmp_path / "new.db", model), TOKENS))
    assert client.get("/people", headers=MANAGE).json() == {}
    assert client.delete("/people/Ann", headers=MANAGE).status_code == 404
    answer = identify(client, files("clip", photos / "Ann.jpg"))
    assert (answer.status_code, "enrol someone" in answer.text) == (422, True)
    sent = files("a", photos / "Ann.jpg") + files("b", photos / "visitor.jpg")
    assert client.post("/compare", headers=IDENTIFY, files=sent).json()["score"] > 0.9


def test_what_a_killed_service_left_is_removed(gallery, uploads):
    (uploads / ".partial-0123abcd").mkdir(0o700)
    create_app(gallery, TOKENS)
    assert list(uploads.iterdir()) == []


def test_an_uncropped_photo_gets_the_command_lines_answers(client, gallery, command, monkeypatch):
    monkeypatch.setattr("keras_reid.detection.detector.find_people", find_blobs)
    scene = np.zeros((240, 320, 3), np.uint8)
    scene[50:178, 20:84], scene[50:178, 200:264] = picture(3, 1), picture(4, 1)
    Path("door.png").write_bytes(png(scene))
    sent = files("clip", Path("door.png"))
    answers = identify(client, sent).json()
    assert answers == command("identify", gallery.path, "door.png")
    assert [answer["candidates"][0]["person"] for answer in answers] == ["Di", "Ed"]
    assert "2: on the right" in enroll(client, sent).json()["detail"]
    assert enroll(client, sent, "Ed", track=2).json()["clips"] == 1
