"""The recipe of the person finder's networks."""

import numpy as np
import pytest

from data_pipelines.depth import portraits
from data_pipelines.depth.networks import Network
from data_pipelines.synthetic.rendering import Solid, View, render_boxes, render_solids
from data_pipelines.synthetic.rooms import fitting
from data_pipelines.synthetic.rooms.examples import portrait_examples, summit_examples


def test_a_solid_box_is_rendered_as_the_rooms_boxes_are():
    view, low, high = View((60, 80), 70, 1.5, 0.3), np.array([-1, 0, 2.5]), np.array([0.3, 1, 3])
    box = Solid("box", (low + high) / 2, np.diag(high - low) / 2)
    expected = render_boxes(view, [(low, high)])
    np.testing.assert_allclose(render_solids(view, [box]), expected, rtol=1e-4)


@pytest.mark.parametrize("draw", [summit_examples, portrait_examples])
def test_a_seed_fixes_a_rooms_examples(draw):
    one, other = ([each.inputs for each in draw(np.random.default_rng(1))] for _ in range(2))
    assert len(one) > 3
    np.testing.assert_array_equal(one, other)


def test_the_shipped_network_agrees_with_the_labels_of_rooms_that_it_never_saw():
    drawn = [each for room in range(15) for each in portrait_examples(np.random.default_rng(room))]
    drawn = [each for each in drawn if each.is_clear]
    outputs = portraits.NETWORK(np.array([each.inputs for each in drawn]) / np.float32(127))
    is_person = np.array([each.is_person for each in drawn])
    assert np.mean(outputs[is_person, 0] > 0) > 0.9
    assert np.mean(outputs[~is_person, 0] < 0) > 0.95


def test_the_recipe_saves_a_network_that_the_finder_runs(tmp_path, monkeypatch):
    network = Network("portraits", batch=1)
    network.file = tmp_path / network.file.name
    monkeypatch.setattr(portraits, "NETWORK", network)
    fitting.fit_portraits(rooms=2, steps=50)
    outputs = network(np.ones((3, *portraits.SHAPE, 6), np.float32))
    assert outputs.shape == (3, 4 + np.prod(portraits.SHAPE))
    assert np.isfinite(outputs).all()
