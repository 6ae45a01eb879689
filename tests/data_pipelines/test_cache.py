import errno
import os
import pickle
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from data_pipelines.cache import ClipCache
from data_pipelines.depth.preparation import DepthPreparation
from data_pipelines.errors import InputError
from data_pipelines.preparation import ArraySpec, Preparation
from data_pipelines.records import Clip, Track, Tracklet
from data_pipelines.synthetic.dataset import write_walkers
from data_pipelines.windows import Windows

WINDOWS = Windows(length=2, step=1)
calls = []


class Bytes(Preparation):
    """Takes each byte of a file for a frame, and records its calls."""

    windows: Windows = WINDOWS
    scale: float = 1.0

    @property
    def arrays(self):
        return {"raw": ArraySpec((), "uint8"), "scaled": ArraySpec((2,), "float32")}

    def prepare(self, clip):
        calls.append(clip)
        raw = np.frombuffer(clip.path.read_bytes(), np.uint8)
        if not len(raw):
            raise InputError(f"{clip} is empty.")
        return {"raw": raw, "scaled": np.outer(raw, [self.scale, -self.scale]).astype("float32")}

    def prepare_all(self, clips):
        if clips and clips[0].track:
            calls.append("a pass over the video")
        return super().prepare_all(clips)

    def example(self, frames):
        raise NotImplementedError

    def sources(self, clip):
        return [str(clip.path)]


@pytest.fixture
def cache(tmp_path):
    calls.clear()
    return ClipCache(Bytes(), tmp_path / "cache")


@pytest.fixture
def write(tmp_path):
    def make(name, values):
        (tmp_path / name).write_bytes(bytes(values))
        return Tracklet(Clip(tmp_path / name), "ann")

    return make


def reopened(cache, **settings):
    return ClipCache(Bytes(**settings), cache.root)


def test_a_clip_is_prepared_once_for_all_runs(cache, write):
    tracklet = write("a", [1, 2, 3])
    cache.fill([tracklet, replace(tracklet, part=(0, 0.5))])
    reopened(cache).fill([tracklet])
    prepared = reopened(cache).load(tracklet)
    assert len(calls) == 1
    assert prepared["raw"].tolist() == [1, 2, 3]
    assert prepared["scaled"].tolist() == [[1, -1], [2, -2], [3, -3]]
    assert all(array.flags.aligned and not array.flags.writeable for array in prepared.values())


def test_parts_share_no_frame_and_are_never_empty(cache, write):
    long, single = write("long", range(10)), write("single", [5])
    parts = [(0, 0.56), (0.56, 0.7), (0.7, 1)]
    frames = [cache.load(replace(long, part=part))["raw"].tolist() for part in parts]
    assert frames == [[0, 1, 2, 3, 4, 5], [6], [7, 8, 9]]
    assert all(cache.load(replace(single, part=part))["raw"].tolist() == [5] for part in parts)


def test_a_changed_file_is_noticed_even_with_its_old_size_and_date(cache, write):
    tracklet = write("a", [1, 2])
    cache.load(tracklet)
    before = tracklet.clip.path.stat()
    while tracklet.clip.path.stat().st_ctime_ns == before.st_ctime_ns:
        write("a", [8, 9])
        os.utime(tracklet.clip.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    cache.fill([tracklet])
    assert cache.load(tracklet)["raw"].tolist() == [8, 9]
    assert len(list(cache.folder.iterdir())) == 1


def test_a_changed_setting_is_noticed(cache, write):
    tracklet = write("a", [3])
    cache.fill([tracklet])
    assert reopened(cache, scale=2).load(tracklet)["scaled"].tolist() == [[6, -6]]


def test_a_changed_camera_file_is_noticed(tmp_path):
    write_walkers(tmp_path / "walkers", "depth", people=1, cameras=1, clips=1, frames=2)
    tracklet = Tracklet(Clip(next(tmp_path.rglob("*.npz"))), "ann")
    preparation = DepthPreparation(windows=WINDOWS)
    before = ClipCache(preparation, tmp_path / "cache").load(tracklet)["points"]
    camera = next(tmp_path.rglob("camera.json"))
    camera.write_text(camera.read_text().replace("0.001", "0.0011"))
    after = ClipCache(preparation, tmp_path / "cache").load(tracklet)["points"]
    assert after[:, 2].max() / before[:, 2].max() == pytest.approx(1.1, abs=0.02)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:9],
        lambda data: data[:-1],
        lambda data: data[:-1] + b"x",
    ],
)
def test_a_damaged_entry_is_prepared_again(cache, write, damage):
    tracklet = write("a", [1, 2, 3])
    cache.fill([tracklet])
    [entry] = cache.folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert reopened(cache).load(tracklet)["raw"].tolist() == [1, 2, 3]


def test_a_cache_deleted_in_mid_run_is_made_again(cache, write):
    tracklet = write("a", [1])
    cache.load(tracklet)
    shutil.rmtree(cache.root)
    assert cache.load(tracklet)["raw"].tolist() == [1]


def test_every_fault_is_named_and_the_good_clips_are_kept(cache, write):
    good, empty, gone = write("good", [1]), write("empty", []), write("gone", [1])
    gone.clip.path.unlink()
    with pytest.raises(InputError, match=r"(?s)2 problems.*empty is empty.*gone: No such file"):
        cache.fill([good, empty, gone])
    cache.load(good)
    assert calls.count(good.clip) == 1


def test_the_tracks_of_a_video_are_prepared_in_one_pass_and_kept_apart(cache, write):
    video = write("video", [1]).clip
    tracks = [Track(number, (0,), ((number, 0, 5, 9),)) for number in range(3)]
    cache.fill([Tracklet(replace(video, track=track), "ann") for track in tracks])
    assert calls.count("a pass over the video") == 1
    assert len(list(cache.folder.iterdir())) == 3


def test_only_the_owner_can_read_it(cache, write):
    cache.fill([write("a", [1])])
    modes = {stat.S_IMODE(path.stat().st_mode) for path in cache.root.rglob("*")}
    assert modes == {0o700, 0o600}


def test_a_full_disk_is_explained_and_leaves_nothing_behind(cache, write, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    tracklet = write("a", [1])
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(InputError, match=r"No space left.*KERAS_REID_CACHE"):
            cache.fill([tracklet])
    assert list(cache.folder.iterdir()) == []
    assert cache.load(tracklet)["raw"].tolist() == [1]


def test_a_kill_in_mid_write_leaves_it_usable_and_is_swept_up(tmp_path):
    write_walkers(tmp_path / "walkers", "depth", people=1, cameras=1, clips=1, frames=2)
    tracklet = Tracklet(Clip(next(tmp_path.rglob("*.npz"))), "ann")
    cache = ClipCache(DepthPreparation(windows=WINDOWS), tmp_path / "cache")
    script = (
        "import os, pickle, sys; cache, tracklet = pickle.load(sys.stdin.buffer);"
        "os.fsync = lambda _: os.kill(os.getpid(), 9); cache.fill([tracklet])"
    )
    killed = subprocess.run([sys.executable, "-c", script], input=pickle.dumps((cache, tracklet)))
    assert killed.returncode == -9
    [draft] = filter(os.path.isdir, cache.folder.iterdir())
    cache.fill([tracklet])
    expected = cache.preparation.prepare(tracklet.clip)["points"]
    np.testing.assert_array_equal(cache.load(tracklet)["points"], expected)
    assert not draft.exists()


def test_runs_can_fill_and_read_one_cache_at_once(cache, write):
    tracklets = [write(f"{n}", [n] * 5000) for n in range(20)]

    def run(_):
        own = reopened(cache)
        own.fill(tracklets)
        return [int(own.load(each)["raw"].sum()) for each in tracklets]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, range(3))) == [[n * 5000 for n in range(20)]] * 3


def test_past_its_limit_it_drops_the_clips_that_were_wanted_longest_ago(cache, write, monkeypatch):
    old, used, recent, new = (write(name, [1] * 100) for name in "abcd")
    for age, tracklet in ((300, used), (200, old), (100, recent)):
        before = set(cache.folder.glob("*"))
        cache.fill([tracklet])
        (entry,) = set(cache.folder.glob("*")) - before
        os.utime(entry, (0, entry.stat().st_mtime - age))
    (foreign := cache.folder / "notes.txt").write_text("mine")
    monkeypatch.setenv("KERAS_REID_CACHE_GB", str(3.5 * entry.stat().st_size / 1e9))
    reopened(cache).fill([used, new])

    calls.clear()
    monkeypatch.setenv("KERAS_REID_CACHE_GB", "0")
    reopened(cache).fill([old, used, recent, new])
    reopened(cache).fill([old, used, recent, new])
    assert calls == [old.clip]
    assert foreign.exists()


@pytest.mark.parametrize("limit", ["5 GB", "-1", "nan"])
def test_a_limit_that_is_no_size_is_refused(cache, monkeypatch, limit):
    monkeypatch.setenv("KERAS_REID_CACHE_GB", limit)
    with pytest.raises(InputError, match="number of gigabytes"):
        reopened(cache)
