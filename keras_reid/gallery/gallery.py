"""Enrolling people, naming them in new clips, and forgetting them."""

import logging
import shlex
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from os import PathLike
from pathlib import Path

import numpy as np

from data_pipelines.clips import ClipLike, as_clip
from data_pipelines.datasets.dataset import read_tracklets
from data_pipelines.errors import InputError
from data_pipelines.records import UNLABELLED, Clip, Tracklet, label, person_name
from data_pipelines.storage import remove_drafts
from keras_reid.embedding.clips import Clips, as_clips, embed_clips
from keras_reid.embedding.embedder import Embedder
from keras_reid.gallery import database
from keras_reid.gallery.answering import answer_all, embed_subjects
from keras_reid.gallery.calibration import read_footage, sample_cameras
from keras_reid.gallery.comparison import Comparison
from keras_reid.gallery.enrolment import make_entries, trace_all
from keras_reid.gallery.hosts import remember_host
from keras_reid.gallery.identification import Identification
from keras_reid.gallery.models import Model, choose_model, ready_model, reopen_model
from keras_reid.gallery.snapshot import Snapshot
from keras_reid.gallery.sources import find_sources
from keras_reid.gallery.store import Store
from keras_reid.matching.calibration import learn_camera
from keras_reid.matching.crowd import MIN_PEOPLE
from keras_reid.matching.decision import Company, Verdict, check_rate, decide, decide_pair
from keras_reid.matching.roster import Roster
from keras_reid.matching.similarity import centroid
from keras_reid.tracking.subjects import one_subject, passers

logger = logging.getLogger(__name__)


class Gallery:
    """People enrolled in one file, which the first enrolment or calibration creates.

    Each call is one transaction, so several processes and threads can share a gallery, and
    there is nothing to close.

    Args:
        path: The gallery's file.
        model: An open model, or what `open_model` takes. Without one, a new gallery takes the
            ready model that suits its first clips. An old one remembers its own, and accepts only
            that from another address.
    """

    def __init__(self, path: str | PathLike[str], model: Model | None = None) -> None:
        self.path = Path(path)
        self._model = model
        self._opening = threading.Lock()
        self._open_ready = cache(partial(choose_model, clips=()))
        self._snapshot: Snapshot | None = None

    @property
    def embedder(self) -> Embedder:
        """The model, which is opened on first use."""
        return self.embedder_for()

    def embedder_for(self, *clips: Clip) -> Embedder:
        """As `embedder`. Until the gallery has a model, it is the ready one that suits `clips`."""
        with self._opening:
            if self._model is None and database.exists(self.path):
                self._model = self._reopen()
            if self._model is None:
                return self._open_ready(ready_model(clips))
            embedder = self._model = choose_model(self._model, clips)
        return embedder

    @property
    def model_address(self) -> str:
        """Where the gallery's model was at the first enrolment, with its version if it has one."""
        with Store.read(self.path) as store:
            return str(store.settings.get("model", ""))

    def people(self) -> dict[str, int]:
        """How many clips each person has, in order of name."""
        with Store.read(self.path) as store:
            return store.people()

    def clips(self) -> dict[str, list[Clip]]:
        """Each person's source clips, in order of enrolment."""
        clips: dict[str, list[Clip]] = {}
        with Store.read(self.path) as store:
            for clip, person, _ in store.summary.clips:
                clips.setdefault(person, []).append(store.entry(clip).source.clip)
        return clips

    def cameras(self) -> dict[str | None, int]:
        """How many people each camera was calibrated on, which is 0 if it only has enrolments."""
        with Store.read(self.path) as store:
            learnt = {name: footage.people for name, (footage, _) in store.cameras().items()}
            return {camera: 0 for _, _, camera in store.summary.clips} | learnt

    def enroll(
        self, person: str, clips: Clips, camera: str | None = None, keep: bool = False
    ) -> int:
        """Adds clips of one person, all or none, and returns how many were new.

        Args:
            person: Who they show.
            clips: One clip or several.
            camera: Which camera they are from.
            keep: Whether to store their files in the gallery, for `rebuild`, as arrays always are.
        """
        return self._enroll([Tracklet(clip, person, camera) for clip in as_clips(clips)], keep)

    def enroll_data(self, data: str | PathLike[str], camera: str | None = None) -> int:
        """As `enroll`, for everyone in a manifest or a tree. `camera` is for those with none."""
        return self._enroll([replace(x, camera=x.camera or camera) for x in read_tracklets(data)])

    def identify(
        self,
        clips: Clips,
        false_accept_rate: float | None = None,
        camera: str | None = None,
        closed_set: bool = False,
    ) -> list[Identification]:
        """Says who is in each clip. One that cannot be read does not stop the others.

        A whole scene, or an uncropped photo, gets an answer for each person's track.

        Args:
            clips: One clip or several.
            false_accept_rate: The share of strangers who may be given a name, in place of the
                gallery's own rate.
            camera: Which camera they are from.
            closed_set: Whether everyone is known to be enrolled, so that the closest is named.
        """
        clips, camera = as_clips(clips), _camera(camera)
        if self._snapshot is None:  # A mistaken path or an empty gallery need not wait for a model.
            self.check_somebody()
        with self._roster(false_accept_rate):
            pass  # Nor need a wrong model or rate wait for the clips.
        subjects = embed_subjects(self.embedder, clips)
        with self._roster(false_accept_rate) as (roster, rate):
            self._check_somebody(roster.people)
            return answer_all(roster, subjects, camera, rate, closed_set, self._advice(camera))

    def judge(
        self,
        clip: Clip,
        vector: np.ndarray,
        false_accept_rate: float | None = None,
        camera: str | None = None,
        company: Company = (),
        share: float = 1.0,
    ) -> Identification:
        """As `identify`, for a clip whose centroid is known, at a `share` of the rate.

        `company` holds the centroids of other people whom the same camera saw.
        """
        camera = _camera(camera)
        with self._roster(false_accept_rate) as (roster, rate):
            verdict = Verdict("unknown", (), 1.0, None)
            if roster.people:
                verdict = decide(roster, vector, camera, share * rate, company)
        return Identification.from_verdict(clip, verdict, self._advice(camera))

    def check_somebody(self) -> None:
        """Refuses a gallery that is missing or empty."""
        with Store.read(self.path) as store:
            if not store.has_clips():
                self._check_somebody(store.people())  # Damage may be why.

    def compare(
        self,
        one: ClipLike,
        other: ClipLike,
        cameras: Sequence[str | None] = (None, None),
        false_accept_rate: float | None = None,
    ) -> Comparison:
        """Says whether two clips show one person, from what the gallery knows of their cameras."""
        clips, (first, second) = [as_clip(one), as_clip(other)], map(_camera, cameras)
        self.people()  # A mistaken path need not wait for a model.
        clips = [one_subject(clip, self.embedder_for, can_pick=False) for clip in clips]
        left, right = (centroid(each.vectors) for each in embed_clips(self.embedder, clips))
        with self._roster(false_accept_rate) as (roster, rate):
            verdict = decide_pair(roster, (left, right), (first, second), rate)
        return Comparison.from_verdict(clips, verdict, self._advice(second))

    def forget(self, person: str, clips: Clips | None = None) -> int:
        """Removes every byte of a person, or of some of their clips, and counts the clips."""
        person, removed = label(person), []
        if person in self.people():
            with Store.write(self.path) as store:
                removed = [clip for clip, name, _ in store.summary.clips if name == person]
                if clips is not None:
                    sources = {clip: store.entry(clip).source for clip in removed}
                    removed = find_sources(sources, as_clips(clips), f"'{person}' in {self.path}")
                store.remove(removed)
        self._snapshot = None
        # Even if nobody was removed, so that repeating an interrupted `forget` completes it.
        database.scrub(self.path)
        remove_drafts(self.path.parent)
        if not removed:
            raise InputError(f"{self.path} holds nobody called '{person}'. List it to see who.")
        return len(removed)

    def calibrate(
        self,
        data: str | PathLike[str] | None = None,
        false_accept_rate: float | None = None,
        *,
        clips: Clips = (),
        camera: str | None = None,
    ) -> dict[str | None, int]:
        """Learns cameras from clips of anyone, in place of any earlier footage of those cameras.

        Args:
            data: A manifest or a tree. Any names in it are ignored.
            false_accept_rate: The gallery's rate from now on.
            clips: Scenes, or clips of one person each. Nobody is enrolled: only sums are kept.
            camera: Which camera saw `clips`, and those of `data` that name none.

        Returns:
            How many different people each camera seems to have seen.
        """
        camera = _camera(camera)
        tracklets = [Tracklet(clip, UNLABELLED, camera) for clip in as_clips(clips)]
        if data is not None:
            known = self.cameras() if database.exists(self.path) else {}
            listed = read_footage(data, camera, known)
            tracklets += [replace(each, camera=_camera(each.camera)) for each in listed]
        if not tracklets:
            raise InputError("There is nothing to calibrate on. Give clips, or --data.")
        rate = None if false_accept_rate is None else check_rate(false_accept_rate)
        embedder, learnt = self.embedder_for(*(each.clip for each in tracklets)), {}
        tracklets = [
            replace(each, clip=clip) for each in tracklets for clip in passers(each.clip, embedder)
        ]
        samples = sample_cameras(embedder, tracklets)
        with self._writing(embedder) as store:
            roster = Snapshot.read(store, embedder.card).roster(store)
            for name, (vectors, flaws) in samples.items():
                if footage := learn_camera(roster, name, vectors):
                    store.set_camera(name, footage, flaws)
                    learnt[name] = footage.people
                else:
                    logger.warning("Too few different people from camera %s.", name or "(unnamed)")
            if not learnt:
                raise InputError(
                    f"Nothing was calibrated: no camera's clips show {MIN_PEOPLE} people who can "
                    "be told apart. Give clips of more people, and at best twenty."
                )
            if rate:
                store.set("false_accept_rate", str(rate))
        return learnt

    def _enroll(self, tracklets: Sequence[Tracklet], keep: bool = False) -> int:
        named = [Tracklet(x.clip, person_name(x.person), _camera(x.camera)) for x in tracklets]
        traced = trace_all([replace(x, clip=one_subject(x.clip, self.embedder_for)) for x in named])
        embedder, usual = self.embedder_for(*(each.clip for each in tracklets)), {}
        if database.exists(self.path):
            with Store.read(self.path) as store:
                usual = {name: flaws for name, (_, flaws) in store.cameras().items()}
                store.check_model(embedder)
                traced = [(each, by) for each, by in traced if not store.holds(each.person, by)]
        entries = make_entries(embedder, traced, usual, keep)
        with self._writing(embedder) as store:
            return store.add(entries)

    def _reopen(self) -> Embedder:
        with Store.read(self.path) as store:
            address = store.get("model")  # The checksum would read every row.
        try:
            return reopen_model(str(address), self.path)
        except database.GalleryError:
            self.people()  # Damage may be why.
            raise

    @contextmanager
    def _writing(self, embedder: Embedder) -> Iterator[Store]:
        with Store.write(self.path) as store:
            store.adopt_model(embedder)
            yield store
        self._model = embedder
        remember_host(embedder.address)

    @contextmanager
    def _roster(self, rate: float | None) -> Iterator[tuple[Roster, float]]:
        """Who is enrolled now, and `rate` or else the gallery's own."""
        embedder = self.embedder
        with Store.read(self.path) as store:
            store.check_model(embedder)
            snapshot = self._snapshot = Snapshot.read(store, embedder.card, self._snapshot)
            yield snapshot.roster(store), check_rate(snapshot.rate if rate is None else rate)

    def _check_somebody(self, people: dict) -> None:
        if not people:
            raise InputError(f"{self.path} holds nobody. Enrol someone first.")

    def _advice(self, camera: str | None) -> str:
        named = f" --camera {shlex.quote(camera)}" if camera else ""
        return f"keras-reid calibrate {shlex.quote(str(self.path))} CLIP...{named}"


def _camera(name: str | None) -> str | None:
    """One spelling of a camera's name, so that `Door` and `door` are one camera."""
    name = label(name or "").casefold()
    if not name.isprintable():
        raise InputError(f"A camera's name must be printable text (received {name!a}).")
    return name or None
