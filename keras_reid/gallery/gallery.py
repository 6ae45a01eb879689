"""Enrolling people, naming them in new clips, and forgetting them."""

import logging
import unicodedata
from functools import cached_property
from os import PathLike
from pathlib import Path

from data_pipelines.datasets.dataset import read_tracklets
from data_pipelines.errors import InputError
from data_pipelines.faults import raise_faults
from data_pipelines.records import Clip, label
from keras_reid.embedding.clips import Clips, as_clips, embed_clips, try_embed
from keras_reid.embedding.embedder import Embedder, Embedding
from keras_reid.embedding.opening import open_model
from keras_reid.gallery import database
from keras_reid.gallery.identification import Identification
from keras_reid.gallery.search import Index
from keras_reid.gallery.sources import Source, trace
from keras_reid.gallery.store import Entry, Store
from keras_reid.matching.calibration import Calibration, calibrate, sample_clips
from keras_reid.matching.threshold import DEFAULT_RATE, Thresholds

logger = logging.getLogger(__name__)

Model = Embedder | str | PathLike[str]


class Gallery:
    """People enrolled in one file, which the first enrolment or calibration creates.

    Each call is one transaction, so several processes and threads can share a gallery, and
    there is nothing to close.

    Args:
        path: The gallery's file.
        model: An open model, or what `open_model` takes. A new gallery needs one. An old one
            remembers its own, and accepts only the same model from another address.
    """

    def __init__(self, path: str | PathLike[str], model: Model | None = None) -> None:
        self.path = Path(path)
        self._model = model
        self._index: Index | None = None
        self._cautions: set[str | None] = {None}

    @cached_property
    def embedder(self) -> Embedder:
        """The model, which is opened on first use."""
        if self._model is not None:
            return self._model if isinstance(self._model, Embedder) else open_model(self._model)
        if not database.exists(self.path):
            raise InputError(f"{self.path} does not exist. To create it, name a model (--model).")
        address = self.model_address
        try:
            return open_model(address)
        except InputError as error:
            raise InputError(
                f"Cannot open the model of {self.path}. {error} If it has moved, use --model."
            ) from None

    @property
    def model_address(self) -> str:
        """Where the gallery's model was at the first enrolment, with its version if it has one."""
        with Store.read(self.path) as store:
            return store.get("model") or ""

    def people(self) -> dict[str, int]:
        """How many clips each person has, in order of name."""
        with Store.read(self.path) as store:
            return store.people()

    def clips(self) -> dict[str, list[Clip]]:
        """Each person's source clips, in order of enrolment."""
        clips: dict[str, list[Clip]] = {}
        with Store.read(self.path) as store:
            for person, source in store.sources():
                clips.setdefault(person, []).append(source.clip)
        return clips

    def enroll(self, person: str, clips: Clips) -> int:
        """Adds clips of one person, all or none, and returns how many were new."""
        person = _clean_name(person)
        traced = list(trace(as_clips(clips)))
        raise_faults("Nothing was enrolled", [str(x) for x in traced if isinstance(x, InputError)])
        sources = list({x.digest: x for x in traced if isinstance(x, Source)}.values())
        embedder = self.embedder
        if database.exists(self.path):
            with Store.read(self.path) as store:
                store.check_model(embedder)
                sources = [source for source in sources if not store.holds(person, source)]
        embeddings = embed_clips(embedder, [source.clip for source in sources])
        with Store.write(self.path) as store:
            store.adopt_model(embedder)
            return store.add(
                Entry(person, source, embedding.vectors)
                for source, embedding in zip(sources, embeddings, strict=True)
            )

    def identify(
        self, clips: Clips, false_accept_rate: float | None = None
    ) -> list[Identification]:
        """Says who is in each clip. One that cannot be read does not stop the others.

        Args:
            clips: One clip or several.
            false_accept_rate: The share of strangers who may be given a name, in place of the
                gallery's own rate.
        """
        clips = as_clips(clips)
        with Store.read(self.path) as store:
            self._refresh(store)  # A mistaken path or an empty gallery need not wait for a model.
        embedder = self.embedder
        with Store.read(self.path) as store:
            self._thresholds(store, false_accept_rate)
        return [
            self._answer(clip, result, false_accept_rate)
            for clip, result in zip(clips, try_embed(embedder, clips), strict=True)
        ]

    def forget(self, person: str) -> int:
        """Removes every byte of a person from the file, and returns how many clips they had."""
        person, removed = _clean_name(person), 0
        if person in self.people():
            with Store.write(self.path) as store:
                removed = store.remove(person)
        self._index = None
        # Even if nobody was removed, so that repeating an interrupted `forget` completes it.
        database.scrub(self.path)
        if not removed:
            raise InputError(f"{self.path} holds nobody called '{person}'. List it to see who.")
        return removed

    def calibrate(
        self, data: str | PathLike[str], false_accept_rate: float | None = None
    ) -> Thresholds:
        """Sets the thresholds from labelled clips of the user's own site, in place of the model's.

        Args:
            data: A manifest or folder of people whom the model was not trained on. They are not
                enrolled, and only their scores are kept.
            false_accept_rate: The gallery's rate from now on.
        """
        tracklets, card = sample_clips(read_tracklets(data)), self.embedder.card
        embeddings = embed_clips(self.embedder, [each.clip for each in tracklets])
        calibration = calibrate(
            [(tracklets, [each.vectors for each in embeddings])],
            card.top_fraction,
            familiar=any(each.person in card.people for each in tracklets),
        )
        if calibration is None:
            raise InputError(f"{data}: too few people to calibrate on. Give at least three.")
        with Store.write(self.path) as store:
            store.adopt_model(self.embedder)
            rate = _rate(store, false_accept_rate)
            thresholds = Thresholds(calibration, max(len(store.people()), 1), rate)
            store.set("calibration", calibration.model_dump_json())
            store.set("false_accept_rate", str(rate))
        return thresholds

    def _answer(
        self, clip: Clip, result: Embedding | InputError, rate: float | None
    ) -> Identification:
        if isinstance(result, InputError):
            return Identification.from_fault(clip, result)
        with Store.read(self.path) as store:
            index, thresholds = self._refresh(store), self._thresholds(store, rate)
            candidates = index.search(store, result.vectors, self.embedder.card.top_fraction)
        clips = [index.people[candidate.person] for candidate in candidates]
        if len(candidates) > 1:
            threshold = float(thresholds.against(clips[0], candidates[1].score, clips[1]))
        else:
            threshold = thresholds.for_person(clips[0])
        return Identification.from_search(clip, candidates, threshold)

    def _refresh(self, store: Store) -> Index:
        index = self._index = Index.read(store, self._index)
        if not index.people:
            raise InputError(f"{self.path} holds nobody. Enrol someone first.")
        return index

    def _thresholds(self, store: Store, rate: float | None) -> Thresholds:
        store.check_model(self.embedder)
        own = store.get("calibration")
        calibration = (
            Calibration.model_validate_json(own) if own else self.embedder.card.calibration
        )
        if calibration is None:
            raise InputError(
                f"{self.embedder.address} was trained on too few people to set a threshold. Run "
                f"`keras-reid calibrate {self.path} --data PATH` on clips of other people."
            )
        thresholds = Thresholds(calibration, len(self._refresh(store).people), _rate(store, rate))
        if thresholds.caution not in self._cautions:
            self._cautions.add(thresholds.caution)
            logger.warning(thresholds.caution)
        return thresholds


def _rate(store: Store, asked: float | None) -> float:
    return float(store.get("false_accept_rate") or DEFAULT_RATE) if asked is None else asked


def _clean_name(person: str) -> str:
    name = label(person)
    if not name or any(unicodedata.category(letter) in {"Cc", "Cs"} for letter in name):
        raise InputError(f"A person's name must be printable text (received {person!r}).")
    return name
