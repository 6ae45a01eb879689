import json
import os
import socket
import threading
import time
from contextlib import suppress
from itertools import islice

import pytest

from data_pipelines.errors import InputError
from keras_reid import Gallery, watch_stream
from keras_reid.cli.main import main
from keras_reid.scenes.stream import Stream
from keras_reid.scenes.watching import Watcher
from keras_reid.tracking.glances import Moment, Observer
from tests.streets import FPS, Walk, body, record, street

CROWD = [Walk(person, 0, 14, lane=person - 1) for person in (1, 2, 3, 4)]


def watch(gallery, walks, frames):
    observer, watcher = Observer(), Watcher(gallery, None, None)
    for frame, pixels in islice(enumerate(street(walks, frames)), 0, None, 2):
        glance = observer.see(Moment(frame, frame / FPS, pixels))
        yield from ((frame, each) for each in watcher.update(glance))
    yield from ((frames, each) for each in watcher.finish())


@pytest.fixture
def server(tmp_path):
    """An HTTP stream on loopback that plays a short video in its own time, and hangs up."""
    content = record(tmp_path / "live.ts", CROWD, 15).read_bytes()

    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection, suppress(OSError):
                    connection.recv(4096)
                    connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
                    for start in range(0, len(content), step := len(content) // 15):
                        connection.sendall(content[start : start + step])
                        time.sleep(1 / FPS)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://ada:hunter2@127.0.0.1:{listener.getsockname()[1]}/live.ts?key=hunter2"
        listener.shutdown(socket.SHUT_RDWR)


def test_people_arrive_are_named_once_and_leave(gallery):
    events = list(watch(gallery, CROWD, 60))
    assert [(frame, each.event) for frame, each in events] == [
        *4 * [(4, "arrived")],
        (4, "named"),
        *4 * [(44, "left")],
    ]
    named = events[4][1]
    assert (named.person, named.box[1]) == ("Ada", 6)
    assert {each.track: each.person for _, each in events[5:] if each.person} == {
        named.track: "Ada"
    }


def test_twins_in_view_together_do_not_share_a_name(gallery):
    crowd = [Walk(x, 0, 14, x % 4, 20 + 70 * (x // 4), 40 + 70 * (x // 4)) for x in range(1, 15)]
    events = watch(gallery, [*crowd, Walk(1, 0, 14, 0, 20, 40)], 15)
    assert [each.person for _, each in events if each.event == "named"] == ["Ada"]


def test_a_stranger_who_lingers_gets_no_more_questions(gallery, monkeypatch):
    shares, judge = [], gallery.judge
    monkeypatch.setattr(gallery, "judge", lambda *x: shares.append(x[-1]) or judge(*x))
    events = watch(gallery, [Walk(9, 0, 799, end=290)], 800)
    assert [each.event for _, each in events] == ["arrived", "left"]
    assert shares == 4 * [0.75]


def test_an_answer_that_footage_would_settle_is_advised_once(tmp_path, caplog):
    gallery = Gallery(tmp_path / "alone.db")
    gallery.enroll("Ada", body(1))
    assert [each.event for _, each in watch(gallery, [Walk(1, 0, 49)], 50)] == ["arrived", "left"]
    assert caplog.text.count("keras-reid calibrate") == 1


def test_a_file_is_played_and_nothing_is_stored(gallery, tmp_path, capsys):
    video = record(tmp_path / "hall.mp4", CROWD, 15)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert main(["watch", str(video), "--gallery", str(gallery.path)]) == 0
    events = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [each["event"] for each in events if each["person"] == "Ada"] == ["named", "left"]
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_slow_reader_gets_the_newest_frames_of_standard_input(tmp_path):
    original = os.dup(0)
    with record(tmp_path / "live.ts", CROWD, 8).open("rb") as file:
        os.dup2(file.fileno(), 0)
    try:
        with Stream("-") as stream:
            while not stream._has_ended:
                time.sleep(0.05)
            assert [each.frame for each in stream.moments(0, 1)] == [7]
    finally:
        os.dup2(original, 0)
        os.close(original)


def test_a_lost_stream_is_joined_again_without_showing_its_password(server, caplog, capfd):
    with Stream(server) as stream:
        next(each for each in stream.moments(0, 1) if each and each.frame > 15)
    assert "Lost the http stream" in caplog.text
    assert "hunter2" not in caplog.text + "".join(capfd.readouterr())


@pytest.mark.parametrize("scheme", ["rtsp://", "http://", ""])
def test_a_source_that_never_plays_is_refused_without_its_password(gallery, scheme):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"{scheme}ada:hunter2@127.0.0.1:{silent.getsockname()[1]}/live"
        with pytest.raises(InputError, match=r"Cannot read|not a file") as refusal:
            next(watch_stream(address, gallery))
    assert "hunter2" not in str(refusal.value)
