"""Embedding a split and ranking it under the protocol that fits it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from tqdm import tqdm

from data_pipelines.datasets.dataset import Dataset
from data_pipelines.datasets.protocol import by_person
from data_pipelines.errors import InputError
from data_pipelines.parallel import map_ahead
from data_pipelines.preparation import Prepared
from data_pipelines.records import Tracklet
from data_pipelines.windows import spread
from keras_reid.embedding.embedder import Embedder, Embedding
from keras_reid.evaluation.evaluation import Evaluation
from keras_reid.evaluation.open_set import simulate_galleries
from keras_reid.evaluation.pairing import Pairing
from keras_reid.matching.similarity import set_similarity

SINGLE_SHOT_FRAMES = 8
"""How many evenly spaced frames of a clip are queries in single-shot scoring."""

Load = Callable[[Tracklet], Prepared]


def score(
    embedder: Embedder,
    dataset: Dataset,
    split: Literal["val", "test"],
    load: Load,
    single_shot: bool = False,
    rerank: bool = False,
    false_accept_rate: float | None = None,
) -> Evaluation:
    """Scores a model on one split.

    People who are all in training are scored closed-set: by the model's class scores if it has
    them, or else by their nearest training clip. Others are scored query against gallery;
    where the test clips are each other's gallery, against those of the other cameras.

    Args:
        embedder: The model.
        dataset: The labelled clips.
        split: Which of them to score.
        load: Gives a tracklet's prepared clip, as `ClipCache.load` does.
        single_shot: Whether the queries are single frames. The gallery's clips stay whole.
        rerank: Whether to score k-reciprocal re-ranking as well.
        false_accept_rate: What the open-set figures ask for, in place of the default. They are
            given for whole clips of the test split.
    """
    card = embedder.card
    is_val = split == "val"
    queries, gallery = (dataset.val, dataset.val) if is_val else (dataset.query, dataset.gallery)
    known = set(dataset.people or card.people)
    closed = by_person(queries + gallery).keys() <= known
    classified = closed and known <= set(card.people)
    if closed and rerank:
        raise InputError(
            f"{dataset.source} is scored closed-set, which has no gallery to re-rank. Leave "
            "re-ranking out, or test on people who are not in training."
        )
    if classified:
        gallery = ()
    elif closed:
        gallery = dataset.train + (dataset.val if dataset.val_is_held_out and not is_val else ())

    embeddings = embed_tracklets(embedder, gallery if single_shot else queries + gallery, load)
    if single_shot:
        queries, probes = _embed_frames(embedder, queries, load)
    else:
        probes = [embeddings[query] for query in queries]
    left, right = [probe.vectors for probe in probes], [embeddings[t].vectors for t in gallery]

    if classified:
        class_scores = np.array([probe.class_scores for probe in probes])
        evaluation = Evaluation(Pairing.closed_set(queries, card.people), class_scores.__getitem__)
    elif closed:
        evaluation = _by_nearest_clip(queries, left, gallery, right, card.top_fraction)
    else:
        pairing = Pairing.query_gallery(queries, gallery, dataset.protocol.trapezoidal_ap)
        evaluation = _by_similarity(pairing, left, right, card.top_fraction)
    evaluation = replace(evaluation, embeddings=embeddings, single_shot=single_shot)

    if evaluation.pairing.cross_camera and not is_val and dataset.query == dataset.gallery:
        pairing = evaluation.pairing.without_own_camera()
        evaluation = replace(evaluation, pairing=pairing, all_cameras=evaluation)
    if rerank:
        scores = _rerank(left, right, card.top_fraction)
        reranked = Evaluation(evaluation.pairing, scores.__getitem__, single_shot=single_shot)
        evaluation = replace(evaluation, reranked=reranked)
    if not (is_val or single_shot):
        asked = by_person(queries)  # Leaves out a public set's distractors.
        sets = {each: embeddings[each].vectors for each in dataset.test if each.person in asked}
        open_set = simulate_galleries(sets, card.strangers, false_accept_rate)
        evaluation = replace(evaluation, open_set=open_set)
    return evaluation


def score_sets(
    tracklets: Sequence[Tracklet], vector_sets: Sequence[np.ndarray], top_fraction: float
) -> Evaluation:
    """Scores clips that are already embedded, each as a query against the others."""
    pairing = Pairing.query_gallery(tracklets, tracklets)
    return _by_similarity(pairing, vector_sets, vector_sets, top_fraction)


def embed_tracklets(
    embedder: Embedder, tracklets: Iterable[Tracklet], load: Load
) -> dict[Tracklet, Embedding]:
    """Embeds each tracklet once, even where it is listed under two splits."""
    clips = {tracklet: replace(tracklet, split=None) for tracklet in tracklets}
    distinct = {clip: tracklet for tracklet, clip in clips.items()}
    found = map_ahead(
        lambda each: embedder.embed_prepared(load(each)), _progress(distinct.values())
    )
    embeddings = dict(zip(distinct, found, strict=True))
    return {tracklet: embeddings[clip] for tracklet, clip in clips.items()}


def _embed_frames(
    embedder: Embedder, tracklets: Sequence[Tracklet], load: Load
) -> tuple[tuple[Tracklet, ...], list[Embedding]]:
    """Embeds some frames of each clip alone, and repeats its tracklet for each."""
    preparation = embedder.card.preparation
    rows, embeddings = [], []
    for tracklet in _progress(tracklets):
        prepared = load(tracklet)
        for frame in spread(preparation.frame_count(prepared), SINGLE_SHOT_FRAMES):
            rows.append(tracklet)
            embeddings.append(embedder.embed_prepared(preparation.cut(prepared, frame, frame + 1)))
    return tuple(rows), embeddings


def _by_similarity(
    pairing: Pairing, left: Sequence[np.ndarray], right: Sequence[np.ndarray], top_fraction: float
) -> Evaluation:
    if not any(map(len, pairing.matches)):
        raise InputError("No query has a match in the gallery. Add a second clip of some people.")
    return Evaluation(pairing, lambda rows: set_similarity(left[rows], right, top_fraction))


def _by_nearest_clip(
    queries: Sequence[Tracklet],
    left: Sequence[np.ndarray],
    known: Sequence[Tracklet],
    right: Sequence[np.ndarray],
    top_fraction: float,
) -> Evaluation:
    vectors, people = dict(zip(known, right, strict=True)), by_person(known)
    sets = [[vectors[tracklet] for tracklet in own] for own in people.values()]

    def compare(rows: slice) -> np.ndarray:
        return np.stack([set_similarity(left[rows], own, top_fraction).max(1) for own in sets], 1)

    return Evaluation(Pairing.closed_set(queries, list(people)), compare)


def _rerank(left: list[np.ndarray], right: list[np.ndarray], top_fraction: float) -> np.ndarray:
    from keras_reid.matching.reranking import rerank

    # A clip that is both a query and in the gallery must not be its own neighbour.
    sets = {id(vectors): vectors for vectors in left + right}
    place = {key: index for index, key in enumerate(sets)}
    rows, columns = (np.array([place[id(each)] for each in side]) for side in (left, right))
    return rerank(list(sets.values()), rows, columns, top_fraction)


def _progress(tracklets: Iterable[Tracklet]) -> Iterable[Tracklet]:
    return tqdm(tracklets, desc="Embedding", unit="clip", delay=2, leave=False, disable=None)
