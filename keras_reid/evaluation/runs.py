"""Scoring a finished model, on its run's own data or on other data."""

from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal

from data_pipelines.cache import ClipCache
from data_pipelines.datasets import checks
from data_pipelines.datasets.dataset import Dataset, open_dataset
from data_pipelines.datasets.layouts.detection import detect_layout
from data_pipelines.datasets.protocol import by_person
from data_pipelines.errors import InputError
from data_pipelines.faults import raise_faults, some
from keras_reid.embedding.opening import READY_MODELS, open_model
from keras_reid.evaluation.evaluation import Evaluation
from keras_reid.evaluation.scoring import score
from keras_reid.gallery.sources import Source, trace
from keras_reid.runs.folder import Run
from keras_reid.tracking.datasets import with_subjects


def evaluate_run(
    run: Run | str | PathLike[str],
    data: str | PathLike[str] | None = None,
    single_shot: bool = False,
    rerank: bool = False,
    false_accept_rate: float | None = None,
    people: Literal["same", "new"] | None = None,
) -> Evaluation:
    """Scores a model on a test split. Nothing of the model is changed.

    Args:
        run: A run, or with `data` whatever `open_model` takes.
        data: A data set in place of the run's own. One with no splits is split as for training,
            so that a copy of the run's data is never tested on what the model has seen; a ready
            model is tested on all of it. A manifest may also hold test clips alone.
        single_shot: As for `score`.
        rerank: As for `score`.
        false_accept_rate: As for `score`.
        people: Whether the names in `data` that the model was trained on mean the `same` people,
            or `new` ones. It must be given unless the run's own clips show that.
    """
    if false_accept_rate is not None and single_shot:
        raise InputError("Open-set figures need whole clips. Leave the false-accept rate out.")
    model = run.path if isinstance(run, Run) else run
    own = Run(Path(model)) if Run(Path(model)).exists() else None
    embedder = open_model(model, in_keras=bool(own))  # As when training tested it.
    if data is not None:
        dataset = _open_test_data(Path(data), own, embedder.address in READY_MODELS)
    elif own:
        dataset = own.dataset()
        if not dataset.query:
            raise InputError(f"{dataset.source} has no named test clips. Give other --data.")
    else:
        raise InputError(f"{model} has no data of its own. Give --data.")

    shared = sorted(by_person(dataset.test).keys() & set(embedder.card.people))
    if people == "new":
        embedder.card = embedder.card.model_copy(update={"people": ()})
    elif data is not None and shared and not (people or _has_clip_of(shared[0], dataset, own)):
        raise InputError(
            f"{data} uses names that {model} was trained on ({some(shared)}). If they are those "
            "people, give --people same. If not, give --people new."
        )
    dataset = with_subjects(replace(dataset, unlabelled=()), embedder.card.preparation)
    cache = ClipCache(embedder.card.preparation)
    cache.fill(dataset.test)
    return score(embedder, dataset, "test", cache.load, single_shot, rerank, false_accept_rate)


def _open_test_data(path: Path, run: Run | None, is_all_new: bool) -> Dataset:
    layout = detect_layout(path)
    tracklets = layout.tracklets()
    if is_all_new:
        tracklets = [replace(each, split=each.split or "test") for each in tracklets]
    if not {each.split for each in tracklets} <= {"test", "query", "gallery"}:
        seed, fold = (run.recipe.train.seed, run.recipe.train.fold) if run else (0, 0)
        return open_dataset(path, seed, fold % layout.folds)
    query = tuple(each for each in tracklets if each.split != "gallery")
    gallery = tuple(each for each in tracklets if each.split != "query")
    faults = [*layout.faults, *checks.clip_faults(tracklets)]
    if not query:
        faults.append("No clip has the split 'test' or 'query'. Mark some.")
    raise_faults(path, faults)
    return Dataset(layout.root, (), (), query, gallery, protocol=layout.protocol)


def _has_clip_of(person: str, dataset: Dataset, run: Run | None) -> bool:
    """Whether the run's own data has one of the very clips that `dataset` has of a person."""

    def digests(data: Dataset) -> set[bytes]:
        clips = (x.clip for x in (*data.train, *data.val, *data.test) if x.person == person)
        return {each.digest for each in trace(clips) if isinstance(each, Source)}

    with suppress(InputError):  # The run's data may have gone.
        return bool(run and digests(run.dataset()) & digests(dataset))
    return False
