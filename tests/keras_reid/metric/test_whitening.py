import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_reid.metric import moments, whitening
from keras_reid.metric.moments import Moments
from keras_reid.metric.stripes import StripeWhitening
from keras_reid.metric.whitening import fit_whitening


@pytest.mark.parametrize("size", [6, 60])
def test_it_equals_whitening_followed_by_pca(size):
    rng = np.random.default_rng(0)
    labels = np.arange(40) % 5
    features = rng.normal(size=(40, size)) * rng.uniform(0.2, 3, size)
    features += 2 * rng.normal(size=(5, size))[labels]
    within = np.mean([np.cov(features[labels == each].T, bias=True) for each in range(5)], axis=0)
    values, vectors = np.linalg.eigh(0.7 * within + 0.3 * np.trace(within) / size * np.eye(size))
    white = (features - features.mean(axis=0)) @ vectors / np.sqrt(values)
    expected = white @ np.linalg.svd(white)[2][:4].T

    mean, projection, variances = fit_whitening(features[:, None], labels, 4, 0.3)
    np.testing.assert_allclose(variances, expected.var(axis=0), rtol=1e-3)
    np.testing.assert_allclose(np.abs((features - mean) @ projection), np.abs(expected), atol=2e-3)


@given(st.integers(1, 6), st.integers(1, 3), st.integers(1, 9), st.integers(1, 12), st.booleans())
def test_any_size_gives_a_finite_projection(people, frames, channels, width, is_constant):
    clips = np.random.default_rng(0).random((people, frames, 2, channels), np.float32)
    mean, kernel = StripeWhitening().fit(clips * (not is_constant), np.arange(people), width)
    assert (mean.shape, kernel.shape) == ((2 * channels,), (2 * channels, width))
    assert np.isfinite(kernel).all()


def test_choosing_channels_first_helps_with_new_people():
    """Identity lies in 4 of 64 channels; six training people cannot span all 32 of its axes."""
    rng = np.random.default_rng(0)
    people = rng.normal(size=(56, 1, 1, 8, 64)) * (np.arange(64) < 4)
    clips = (people + rng.normal(size=(56, 2, 10, 8, 64))).astype(np.float32)

    def rank1(settings):
        mean, kernel = settings.fit(np.concatenate(clips[:6]), np.arange(12) // 2, 32)
        vectors = (clips[6:].mean(axis=2).reshape(50, 2, -1) - mean) @ kernel
        vectors /= np.linalg.norm(vectors, axis=-1, keepdims=True)
        return np.mean((vectors[:, 0] @ vectors[:, 1].T).argmax(axis=1) == np.arange(50))

    assert rank1(StripeWhitening()) == 1
    assert rank1(StripeWhitening(channel_shrinkage=None)) < 0.9


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(1, 6)), min_size=1, max_size=12))
def test_streamed_moments_equal_those_of_all_rows_at_once(shapes):
    rng = np.random.default_rng(0)
    clips = [rng.normal(3 * person, 1, (frames, 3)) for person, frames in shapes]
    labels, frames = np.transpose(shapes)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(moments, "_BLOCK_ROWS", 4)
        streamed = Moments.of_clips(clips, labels) * 2

    rows, labels = np.concatenate(clips * 2), np.tile(labels.repeat(frames), 2)
    own = rows - [rows[labels == each].mean(axis=0) for each in labels]
    assert streamed.count == len(rows)
    np.testing.assert_allclose(streamed.mean, rows.mean(axis=0))
    np.testing.assert_allclose(streamed.total, np.cov(rows.T, bias=True) * len(rows), atol=2e-3)
    np.testing.assert_allclose(streamed.within, own.T @ own, atol=2e-3)


def test_features_too_wide_for_memory_keep_their_main_components(monkeypatch):
    monkeypatch.setattr(whitening, "_BASIS_VALUES", 20 * 300)
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(100, 3)) * (9, 6, 3) @ rng.normal(size=(3, 300))
    rows += rng.normal(0, 0.1, rows.shape)
    found = fit_whitening(rows[:, None], np.arange(100) // 2, 3, shrinkage=1).projection
    axes = np.linalg.svd(rows - rows.mean(axis=0))[2][:3]
    np.testing.assert_allclose(
        abs(axes @ found) / np.linalg.norm(found, axis=0), np.eye(3), atol=0.01
    )
