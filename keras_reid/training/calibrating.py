"""The end of training: measuring how the model scores clips that it was not fitted on."""

from data_pipelines.cache import ClipCache
from data_pipelines.datasets.dataset import Dataset
from keras_reid.embedding.embedder import Embedder
from keras_reid.evaluation.scoring import embed_tracklets
from keras_reid.matching.strangers import Strangers, sample_clips
from keras_reid.ready.description import STRANGERS
from keras_reid.training.closed_form import ClosedForm

_ENOUGH_PEOPLE = 10


def measure_strangers(
    embedder: Embedder, dataset: Dataset, cache: ClipCache, solved: ClosedForm | None
) -> Strangers:
    """Measures a model that has been fitted on `dataset.train`.

    Args:
        embedder: The model.
        dataset: Its data.
        cache: Gives the prepared clips.
        solved: The means to fit its head again, if nothing else has seen the training people. The
            head may be left in any state.
    """
    kind = embedder.card.preparation.kind
    if solved and solved.adapts:
        # A few people barely move a ready model, so its figures hold unless many contradict them.
        is_enough = len({each.person for each in (*dataset.train, *dataset.val)}) >= _ENOUGH_PEOPLE
        measured = Strangers.measure(solved.cross_fit()) if is_enough else None
        return STRANGERS[kind].at_least(measured)
    strangers = _measure(embedder, dataset, cache, solved)
    return strangers if kind == "video" else strangers.of_bodies()


def _measure(
    embedder: Embedder, dataset: Dataset, cache: ClipCache, solved: ClosedForm | None
) -> Strangers:
    if solved and (strangers := Strangers.measure(solved.cross_fit())):
        return strangers
    if solved:
        solved.fit(dataset.train)
    clips = sample_clips(dataset.val)
    embeddings = embed_tracklets(embedder, clips, cache.load)
    strangers = Strangers.measure([(clips, [embeddings[clip].vectors for clip in clips])])
    cautious = Strangers.among(len(dataset.people), strangers)
    if not strangers or clips[0].person in dataset.people:
        return cautious
    # A handful of new people can lie evenly apart by chance, but a site may still correct that.
    is_enough = len({clip.person for clip in clips}) >= _ENOUGH_PEOPLE
    return strangers if is_enough else cautious.model_copy(update={"is_bound": False})
