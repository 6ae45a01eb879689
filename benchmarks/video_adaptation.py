"""What `train video` adds to the ready model. `benchmarks.video_accuracy` prints these tables.

Only the head is fitted, so each frame goes through the backbone once for all folds and variants.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import tensorflow as tf

from benchmarks.harness import data_folder, print_table
from data_pipelines.cache import ClipCache
from data_pipelines.datasets.dataset import Dataset, open_dataset
from data_pipelines.datasets.protocol import by_person
from data_pipelines.preparation import Batch, collate
from data_pipelines.records import UNLABELLED, Tracklet
from data_pipelines.windows import spread
from keras_reid.embedding.embedder import Embedder
from keras_reid.evaluation.evaluation import Evaluation
from keras_reid.evaluation.open_set import simulate_galleries
from keras_reid.evaluation.pairing import Pairing
from keras_reid.evaluation.scoring import embed_tracklets, score_sets
from keras_reid.matching.calibration import learn_camera
from keras_reid.matching.decision import decide
from keras_reid.matching.roster import Roster
from keras_reid.matching.similarity import centroid, set_similarity
from keras_reid.ready.building import build_ready
from keras_reid.recipes.recipe import load_recipe

FEW = 5
MANY = 18


class Adapted(Embedder):
    """The ready model in float32, whose head can be refitted without encoding a batch twice."""

    def __init__(self) -> None:
        ready = build_ready("video")
        self.card, self.address, self._model = ready.card, ready.address, ready.model
        self.load = ClipCache(self.card.preparation).load
        self._frames = load_recipe("video").model["adapt_frames"]
        self._graph = tf.function(
            ready.model.encode, [ready.model.input_signature], autograph=False
        )
        self._head = tf.function(ready.model.head, autograph=False, reduce_retracing=True)
        self._features: dict[bytes, dict[str, tf.Tensor]] = {}

    def predict(self, batch: Batch) -> Batch:
        return {name: each.numpy() for name, each in self._head(self._encode(batch)).items()}

    def fit(self, tracklets: Sequence[Tracklet]) -> None:
        """As training does. With no clips, it is the ready model again."""
        clips = (self.load(each)["frames"] for each in tracklets)
        batches = (collate([{"frames": each[spread(len(each), self._frames)]}]) for each in clips)
        features = [{"main": self._encode(each)["main"][0].numpy()} for each in batches]
        self._model.adapt_head(features, tracklets)

    def variants(self, dataset: Dataset) -> Iterator[str]:
        """Uses the training clips in each way in turn, and names it."""
        unnamed = [replace(each, person=UNLABELLED) for each in dataset.fitted]
        ways = {"Nothing": (), "Clips, no names": unnamed, "Named clips": dataset.fitted}
        for name, clips in ways.items():
            self.fit(clips)
            yield name

    def vectors(self, tracklets: Sequence[Tracklet]) -> dict[Tracklet, np.ndarray]:
        return {k: v.vectors for k, v in embed_tracklets(self, tracklets, self.load).items()}

    def _encode(self, batch: Batch) -> dict[str, tf.Tensor]:
        key = hashlib.sha256(batch["frames"].tobytes()).digest()
        if key not in self._features:
            self._features[key] = self._graph(batch)
        return self._features[key]


def _percent(values: Sequence[float]) -> str:
    return f"{100 * np.mean(values):.1f}"


def ward() -> None:
    """Both folds, after training on all of a fold, and on just the few who are enrolled."""
    model, figures, few = Adapted(), defaultdict(list), defaultdict(list)
    for fold in (0, 1):
        dataset = open_dataset(data_folder() / "ward" / f"fold{fold}.csv")
        for name in model.variants(dataset):
            sets = model.vectors(dataset.test)
            both = score_sets(list(sets), list(sets.values()), model.card.top_fraction)
            other = replace(both, pairing=both.pairing.without_own_camera())
            ranks = (each.metrics()["rank1"] for each in (other, both))
            figures[name].append([*ranks, *_naming(model, dataset)])
        people = list(by_person(dataset.test))
        cameras = sorted({str(each.camera) for each in dataset.test})
        for start, camera in product(range(0, len(people), FEW), cameras):
            chosen = people[start : start + FEW]
            enrolled = [x for x in dataset.test if x.person in chosen and x.camera == camera]
            for name, clips in {"Nothing": [], "The enrolled clips": enrolled}.items():
                model.fit(clips)
                few[name].append(_naming_few(model, dataset, enrolled))

    naming = ["Named", "Strangers, same camera", "Strangers, other camera"]
    naming += [f"{each}, calibrated" for each in naming]
    for header, rows in (
        ([f"Trained on ({MANY} enrolled)", "Rank-1", "Rank-1, both cameras", *naming], figures),
        ([f"Trained on ({FEW} enrolled)", *naming], few),
    ):
        print_table(header, ([name, *map(_percent, np.transpose(x))] for name, x in rows.items()))


def _naming(model: Adapted, dataset: Dataset) -> Iterator[float]:
    """The enrolled who are named, and the strangers, without and with footage of the cameras."""
    sets = model.vectors(dataset.test)
    for footage in (None, model.vectors(dataset.fitted)):
        answers = simulate_galleries(sets, model.card.strangers, None, MANY, footage)
        assert answers
        metrics = answers.metrics()
        yield metrics["named"]
        yield from (metrics[f"false_accepts_{each}_camera"] for each in ("same", "other"))


def _naming_few(model: Adapted, dataset: Dataset, enrolled: list[Tracklet]) -> list[float]:
    """The same for one gallery."""
    vectors = {k: centroid(v) for k, v in model.vectors(dataset.test + dataset.fitted).items()}
    people, figures = [each.person for each in enrolled], []
    enrolment = people, [x.camera for x in enrolled], np.array([vectors[x] for x in enrolled])
    plain = Roster(*enrolment, {}, model.card.strangers)
    footage = defaultdict(list)
    for each in dataset.fitted:
        footage[each.camera].append(vectors[each])
    learnt = {name: learn_camera(plain, name, np.array(x)) for name, x in footage.items()}
    for roster in (plain, Roster(*enrolment, learnt, model.card.strangers)):
        own, same, other = [], [], []
        for each in set(dataset.test) - set(enrolled):
            verdict = decide(roster, vectors[each], each.camera)
            name = verdict.candidates[0].person if verdict.status == "known" else None
            if each.person in people:
                own.append(name == each.person)
            else:
                (same if each.camera == enrolled[0].camera else other).append(name is not None)
        figures += [float(np.mean(each)) for each in (own, same, other)]
    return figures


def viper() -> None:
    """The published protocol: the mean over ten random halves."""
    model, figures = Adapted(), defaultdict(list)
    for fold in range(10):
        dataset = open_dataset(data_folder() / "viper" / f"fold{fold}.csv")
        for name in model.variants(dataset):
            queries, gallery = (
                list(model.vectors(x).values()) for x in (dataset.query, dataset.gallery)
            )
            scores = set_similarity(queries, gallery, model.card.top_fraction)
            pairing = Pairing.query_gallery(dataset.query, dataset.gallery)
            cmc = Evaluation(pairing, scores.__getitem__).metrics()["cmc"]
            figures[name].append([cmc[0], cmc[4], cmc[9]])
    print_table(
        ["Trained on", "Rank-1", "Rank-5", "Rank-10", "Rank-1 by fold"],
        (
            [name, *map(_percent, np.transpose(x)), " ".join(_percent(each[:1]) for each in x)]
            for name, x in figures.items()
        ),
    )


TABLES = {"adapting": ward, "viper": viper}
