from pathlib import Path
from types import SimpleNamespace

import numpy as np
import tensorflow as tf

from data_pipelines.records import Clip, Tracklet
from data_pipelines.video.preparation import VideoPreparation
from keras_reid.models.base import ReidModel
from keras_reid.training import closed_form
from keras_reid.training.closed_form import ClosedForm
from keras_reid.training.strategy import Team

PREPARATION = VideoPreparation(height=32, width=16)
TRACKLETS = [Tracklet(Clip(Path(f"{i}/{c}")), f"{i:02}", c) for i in range(12) for c in "ab"]
COPY = 100


class Witness(ReidModel):
    """Reads each clip's number from its pixels, and embeds it as whether the fit saw that."""

    def encode(self, batch):
        return {"count": batch["count"], "number": batch["frames"][:, :, 0, 0, 0]}

    def fit_head(self, features, labels):
        self.seen = np.array([clip["number"][0] for clip in features])
        self.frames = sum(len(clip["number"]) for clip in features)
        self.labels = labels

    def head(self, features):
        number = features["number"][:, :1].numpy()
        embeddings = np.stack([number, np.isin(number, self.seen % COPY)], axis=-1)
        return {
            "embeddings": tf.constant(embeddings),
            "embedding_count": tf.ones(len(number), "int32"),
        }


def fitter(model):
    def load(tracklet):
        return {"frames": np.full((20, 32, 16, 3), int(tracklet.person), np.uint8)}

    def views(clip, preparation, rng):
        return [{"frames": clip["frames"] + COPY}]

    return ClosedForm(
        model, TRACKLETS, SimpleNamespace(load=load, folder=None), Team.discover(), views
    )


def test_copies_are_fitted_under_their_persons_label():
    model = Witness(PREPARATION, None, 12)
    fitter(model).fit(TRACKLETS[2:6])
    assert model.seen.tolist() == [1, 101, 1, 101, 2, 102, 2, 102]
    assert model.labels.tolist() == [0] * 4 + [1] * 4


def test_cross_fit_embeds_the_plain_clips_of_people_whom_the_fit_never_saw():
    groups = fitter(Witness(PREPARATION, None, 12)).cross_fit()
    for tracklets, vectors in groups:
        assert np.concatenate(vectors).tolist() == [[int(each.person), 0] for each in tracklets]
    assert sum(len(tracklets) for tracklets, _ in groups) == closed_form.SHUFFLES * len(TRACKLETS)
    assert len({tuple(tracklets) for tracklets, _ in groups}) > closed_form.FOLDS


def test_over_budget_everyone_is_still_fitted_with_one_window_a_clip(monkeypatch):
    monkeypatch.setattr(closed_form, "FRAME_BUDGET", 80)
    monkeypatch.setattr(closed_form, "_ROUND", 5)
    model = Witness(PREPARATION, None, 12)
    fitter(model).fit(TRACKLETS)
    assert (model.seen % COPY).tolist() == np.arange(12).repeat(4).tolist()
    assert model.frames == 2 * len(TRACKLETS) * PREPARATION.windows.length


def test_cross_fitting_draws_its_few_clips_from_all_the_people(monkeypatch):
    monkeypatch.setattr(closed_form, "CROSS_FIT_CLIPS", 16)
    groups = fitter(Witness(PREPARATION, None, 12)).cross_fit()
    people = {each.person for tracklets, _ in groups for each in tracklets}
    assert len(people) == 8
    assert max(people) > "07"
