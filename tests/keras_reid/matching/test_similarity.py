import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_reid.matching import similarity
from keras_reid.matching.similarity import set_similarity
from tests.keras_reid.matching.fakes import unit

sizes = st.lists(st.integers(1, 12), min_size=1, max_size=6)


def reference(left, right, percent):
    products = sorted((float(a @ b) for a in left for b in right), reverse=True)
    return np.mean(products[: max(len(products) * percent // 100, 1)])


@given(sizes, sizes, st.sampled_from([1, 20, 29, 50, 100]))
def test_is_the_mean_of_the_best_pairs(query_sizes, gallery_sizes, percent):
    rng = np.random.default_rng(0)
    queries, gallery = (
        [unit(rng.normal(size=(size, 7))) for size in side] for side in (query_sizes, gallery_sizes)
    )
    expected = [[reference(left, right, percent) for right in gallery] for left in queries]
    np.testing.assert_allclose(set_similarity(queries, gallery, percent / 100), expected, atol=1e-6)


def test_a_share_that_floats_round_down_still_counts_whole_pairs():
    left, right = unit(np.random.default_rng(0).normal(size=(2, 10, 4)))
    score = set_similarity([left], [right], 0.29).item()
    assert score == pytest.approx(reference(left, right, 29), abs=1e-6)


def test_blocks_do_not_change_the_result_or_the_input(monkeypatch):
    rng = np.random.default_rng(0)
    sets = [unit(rng.normal(size=(size, 5))) for size in rng.integers(1, 6, size=40)]
    before = [vectors.copy() for vectors in sets]
    whole = set_similarity(sets, sets, 0.2)
    monkeypatch.setattr(similarity, "_BLOCK_VECTORS", 4)
    np.testing.assert_allclose(set_similarity(sets, sets, 0.2), whole, atol=1e-6)
    assert all(map(np.array_equal, sets, before, strict=True))


def test_an_empty_side_gives_an_empty_matrix():
    assert set_similarity([np.ones((2, 3))], [], 0.2).shape == (1, 0)
