from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_hex
from sklearn.metrics import confusion_matrix

from keras_reid.evaluation.evaluation import Evaluation
from keras_reid.evaluation.pairing import Pairing
from keras_reid.report.figures.confusion import confusion_counts
from keras_reid.report.figures.curves import cmc_curve, learning_curves
from keras_reid.report.figures.depth import attention_map, glimpse_paths
from keras_reid.report.figures.scores import PairScores
from keras_reid.report.figures.style import RIGHT, WRONG
from keras_reid.report.figures.video import snippet_attention, snippet_similarity


def test_confusion_agrees_with_scikit_learn(depth):
    pairing = depth.evaluation.pairing
    pairing = Pairing.closed_set(pairing.queries * 9, pairing.people)
    scores = np.random.default_rng(0).random((54, 6))
    truth = [pairing.people.index(each.person) for each in pairing.queries]
    counts = confusion_counts(Evaluation(pairing, scores.__getitem__))
    np.testing.assert_array_equal(counts, confusion_matrix(truth, scores.argmax(axis=1)))


@given(seed=st.integers(0, 999), count=st.integers(1, 5))
def test_answers_agree_with_the_metrics_even_in_ties(video, seed, count):
    tracklets = video.results.dataset.test
    scores = np.random.default_rng(seed).integers(3, size=(8, 8)).astype(float)
    evaluation = Evaluation(Pairing.query_gallery(tracklets, tracklets), scores.__getitem__)
    results = replace(video.results, evaluation=evaluation)
    ranks = [query.rank for query in results.queries]
    assert ranks == sorted(ranks, reverse=True)
    for query in results.queries:
        answers = results.candidates(query, count)
        [true] = [each for each in answers if each.tracklet.person == query.tracklet.person]
        assert true.rank == query.rank
        assert true.tracklet.camera != query.tracklet.camera


def test_pair_scores_are_those_of_the_evaluation(video):
    scores, matrix = PairScores.from_results(video.results), video.evaluation.scores
    assert sorted(scores.same) == pytest.approx(sorted(matrix.diagonal()))
    assert sorted(scores.different) == pytest.approx(sorted(matrix[~np.eye(4, dtype=bool)]))


def test_only_the_mistaken_path_is_red(depth):
    panels = glimpse_paths(depth.results).axes
    assert [to_hex(axes.lines[0].get_color()) for axes in panels] == [RIGHT] * 5 + [WRONG]
    assert panels[-1].get_title("left").startswith("<script> as ")
    assert panels[0].lines[0].get_xydata().tolist() == [[0, 0.5], [0.1, 1.5], [-0.1, 1.0]]


def test_heat_lies_at_the_chosen_glimpses_and_not_at_the_first(depth):
    image = attention_map(depth.results).axes[0].images[0]
    _, _, bottom, top = image.get_extent()
    picture = image.get_array().astype(int)
    redness = (picture[..., 0] - picture[..., 2]).max(axis=1)
    heights = np.linspace(top, bottom, len(redness))
    assert redness[abs(heights - 1.0) < 0.1].max() > 100
    assert redness[heights < 0.6].max() <= 0


def test_the_marked_pairs_are_those_that_make_the_score(video):
    axes = snippet_similarity(video.results).axes[0]
    matrix, dots = axes.collections[0].get_array(), axes.collections[1].get_offsets()
    marked = [matrix[int(y * 3 / 7), int(x * 3 / 8)] for x, y in dots]
    assert len(marked) == 2
    assert np.mean(marked) == pytest.approx(video.evaluation.scores[0, 0])


def test_a_snippet_shows_each_input_and_each_weight(video):
    def load(tracklet):
        return video.results.load(tracklet) | {"keypoints": np.full((6, 17, 3), 0.5, "float32")}

    axes = snippet_attention(replace(video.results, load=load)).axes[0]
    assert len(axes.images) == 3 * 4
    texts = [text.get_text() for text in axes.texts]
    assert texts == ["RGB", "Flow", "Pose", "10%", "60%", "20%", "10%", "Weight"]


def test_curves_plot_each_run_and_leave_the_settings_alone(depth):
    before = dict(matplotlib.rcParams)
    loss, validation = learning_curves({"a": depth.run.history, "b": []}).axes
    assert loss.lines[0].get_xydata().tolist() == [[1, 1], [2, 0.5]]
    assert validation.lines[0].get_xydata().tolist() == [[1, 0.5], [2, 1]]
    [line] = cmc_curve({"a": depth.run.metrics}).axes[0].lines
    assert line.get_xydata()[:2].tolist() == [[1, 5 / 6], [2, 1]]
    assert dict(matplotlib.rcParams) == before
