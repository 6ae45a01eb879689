"""A gallery in memory, as the decision needs it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from keras_reid.embedding.card import ModelCard
from keras_reid.gallery.schema import parsing
from keras_reid.gallery.sketches import read_sketches
from keras_reid.gallery.store import Store
from keras_reid.matching.decision import DEFAULT_RATE
from keras_reid.matching.roster import Roster
from keras_reid.matching.strangers import Strangers


@dataclass(frozen=True)
class Snapshot:
    """Kept until the gallery changes.

    Attributes:
        seal: The gallery's, when this was read.
        clips: The id of each of the roster's rows.
        rate: The gallery's false-accept rate.
    """

    seal: str | None
    clips: list[int]
    rate: float
    _roster: Roster

    @classmethod
    def read(cls, store: Store, card: ModelCard, previous: Self | None = None) -> Self:
        """Reads a gallery of the model with this card, unless `previous` is still right."""
        if previous and previous.seal == store.get("seal"):
            return previous
        settings, rows = store.settings, store.summary.clips
        with parsing("the list of clips"):
            # A format-1 calibration replaces the model's own figures, unless those are a bound.
            own = None if card.strangers and card.strangers.is_bound else settings.get("strangers")
            roster = Roster(
                [person for _, person, _ in rows],
                [camera for _, _, camera in rows],
                read_sketches(store.summary.sketches, card.width).reshape(len(rows), card.width),
                {name: footage for name, (footage, _) in store.cameras().items()},
                Strangers.model_validate_json(own) if own else card.strangers,
            )
            rate = float(settings.get("false_accept_rate", DEFAULT_RATE))
        return cls(store.get("seal"), [clip for clip, _, _ in rows], rate, roster)

    def roster(self, store: Store) -> Roster:
        """The roster, which reads the closest people's exact vectors from an open `store`."""

        def exact(rows: list[int]) -> np.ndarray:
            return store.centroids([self.clips[row] for row in rows])

        return self._roster.reading(exact)
