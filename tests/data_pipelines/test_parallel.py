import itertools
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_pipelines.parallel import map_ahead


@given(st.lists(st.integers(0, 2), max_size=12))
def test_results_keep_their_order_whichever_ends_first(delays):
    def work(item):
        time.sleep(item[1] / 2000)
        return item

    assert list(map_ahead(work, enumerate(delays))) == list(enumerate(delays))


def test_it_reads_only_a_little_ahead():
    source = itertools.count()
    assert list(itertools.islice(map_ahead(str, source), 3)) == ["0", "1", "2"]
    assert next(source) < 10


def test_a_fault_comes_after_the_results_before_it():
    results = map_ahead(lambda value: 1 / value, [1, 2, 0, 4])
    assert [next(results), next(results)] == [1, 0.5]
    with pytest.raises(ZeroDivisionError):
        next(results)
