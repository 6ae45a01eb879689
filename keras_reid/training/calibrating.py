"""The end of training: measuring how the model scores clips that it was not fitted on."""

from data_pipelines.cache import ClipCache
from data_pipelines.datasets.dataset import Dataset
from data_pipelines.datasets.protocol import by_person
from keras_reid.embedding.embedder import Embedder
from keras_reid.evaluation.scoring import embed_tracklets
from keras_reid.matching.calibration import Calibration, calibrate
from keras_reid.recipes.recipe import Recipe
from keras_reid.training.closed_form import ClosedForm

_FAMILIAR_CLIPS = 4


def calibrate_model(
    embedder: Embedder,
    recipe: Recipe,
    dataset: Dataset,
    cache: ClipCache,
    closed_form: ClosedForm | None,
    is_all_closed_form: bool,
) -> Calibration | None:
    """Calibrates a model that has been fitted on `dataset.train`.

    Args:
        embedder: The model.
        recipe: What it was trained with.
        dataset: Its data.
        cache: Gives the prepared clips.
        closed_form: The means to fit its head again, if that was its last stage. The head may be
            left in any state.
        is_all_closed_form: Whether nothing but that head has seen the training people.
    """
    match = recipe.match
    if closed_form and is_all_closed_form and (folds := closed_form.cross_fit()):
        return calibrate(folds, match.top_fraction)
    clips = list(dataset.val)
    familiar = clips[0].person in dataset.people
    if familiar:
        # With one validation clip a person, true matches must come from training clips.
        for own in by_person(dataset.train).values():
            clips += own[:: max(len(own) // _FAMILIAR_CLIPS, 1)][:_FAMILIAR_CLIPS]
    embeddings = embed_tracklets(embedder, clips, cache.load)
    vectors = [embeddings[clip].vectors for clip in clips]
    return calibrate([(clips, vectors)], match.top_fraction, familiar, match.bounded)
