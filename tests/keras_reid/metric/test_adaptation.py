"""Made-up features, whose site has a nuisance and camera offsets that the prior lacks."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_pipelines.records import Clip, Tracklet
from keras_reid.metric.adaptation import adapt

SIZE, WIDTH = 192, 128
VARIANCES = 1 + np.geomspace(3, 0.05, SIZE)


def site(people, seed, nuisance=3.0):
    """(people, cameras, frames, size)."""
    place, rng = np.random.default_rng(0), np.random.default_rng(seed)
    axes = np.linalg.qr(place.normal(size=(SIZE, 6)))[0].T
    looks = rng.normal(size=(people, 1, 1, SIZE)) * np.sqrt(VARIANCES - 1)
    visits = (
        rng.normal(size=(people, 2, 1, SIZE))
        + nuisance * 2 * rng.normal(size=(people, 2, 1, 6)) @ axes
    )
    cameras = nuisance / 3 * place.normal(size=(2, 1, SIZE))
    return looks + visits + cameras + rng.normal(size=(people, 2, 4, SIZE))


def fitted(features, named=True, seen=lambda person, camera: True):
    places = [place for place in np.ndindex(features.shape[:2]) if seen(*place)]
    tracklets = [Tracklet(Clip(Path()), str(p) * named, str(c)) for p, c in places]
    return adapt(VARIANCES, [features[place] for place in places], tracklets, WIDTH)


def rank1(head, nuisance=3.0):
    """Among new people, with the strangers of the query's own camera in the gallery."""
    mean, kernel = head
    vectors = (site(300, 99, nuisance).mean(axis=2).reshape(-1, SIZE) - mean) @ kernel
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    best = (vectors @ vectors.T - 2 * np.eye(len(vectors))).argmax(axis=1)
    return np.mean(best == np.arange(len(vectors)) ^ 1)


PRIOR = adapt(VARIANCES, [], [], WIDTH)


def test_more_people_teach_more_and_a_few_do_no_harm():
    few, some, many = (rank1(fitted(site(people, 1))) for people in (3, 30, 300))
    assert rank1(PRIOR) <= few < some < many
    assert many > rank1(PRIOR) + 0.3


@pytest.mark.parametrize("people", [1, 2, 5])
def test_where_the_prior_is_right_a_few_people_leave_it_so(people):
    assert rank1(fitted(site(people, 1, 0)), 0) == pytest.approx(rank1(PRIOR, 0), abs=0.03)


def test_clips_without_names_teach_through_their_links():
    features = site(100, 1, 1.5)
    named, unnamed = (rank1(fitted(features, each), 1.5) for each in (True, False))
    apart = rank1(fitted(features, False, lambda person, camera: person % 2 == camera), 1.5)
    assert rank1(PRIOR, 1.5) - 0.02 < apart < unnamed
    assert unnamed - apart > (named - apart) / 3


@given(
    st.lists(
        st.tuples(st.sampled_from(["", "a", "b"]), st.sampled_from([None, "x", "y", "z"])),
        min_size=1,
        max_size=8,
    ),
    st.integers(1, 3),
    st.integers(1, 9),
    st.booleans(),
)
def test_any_clips_give_a_finite_head_that_keeps_them_visible(labels, frames, width, are_equal):
    clips = 1 + np.random.default_rng(0).normal(size=(len(labels), frames, 6)) * (not are_equal)
    tracklets = [Tracklet(Clip(Path()), *each) for each in labels]
    mean, kernel = adapt(VARIANCES[:6], list(clips), tracklets, width)
    assert kernel.shape == (6, width)
    lengths = np.linalg.norm((clips - mean) @ kernel, axis=-1)
    assert (np.isfinite(lengths) & (lengths > 0)).all()
