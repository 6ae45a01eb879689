import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_pipelines.synthetic.crowd.people import Looks, Person
from data_pipelines.synthetic.crowd.posing import Bearing
from data_pipelines.synthetic.crowd.sites import film_site
from data_pipelines.synthetic.crowd.tubes import CANVAS, STATURE, Bone, Figure, Part, Tube

SEEDS = st.integers(0, 2**32)
UPRIGHT = {"bone": Bone(np.zeros(3), np.eye(3)[None])}


def ball(radius, ahead, part):
    angles = np.linspace(0, np.pi, 40)
    profile = [(-radius * np.cos(a), *[radius * np.sin(a)] * 2, ahead) for a in angles]
    return Tube("bone", profile, part)


def test_a_ball_is_a_whole_disc_with_a_spheres_normals():
    sight = Figure([ball(0.2, 0, Part.HEAD)]).seen(UPRIGHT, 0)
    assert len(sight.pixels) == pytest.approx(np.pi * (0.2 * STATURE) ** 2, rel=0.05)
    rows, columns = np.divmod(sight.pixels, CANVAS[1])
    offsets = np.c_[columns + 0.5 - CANVAS[1] / 2, CANVAS[0] / 2 - rows - 0.5] / STATURE
    assert np.quantile(np.abs(sight.normals[:, :2] - offsets / 0.2), 0.99) < 0.08


@pytest.mark.parametrize(("ahead", "seen"), [(0.3, {Part.HEAD, Part.BAG}), (-0.3, {Part.HEAD})])
def test_the_nearer_surface_hides_the_farther(ahead, seen):
    figure = Figure([ball(0.2, 0, Part.HEAD), ball(0.1, ahead, Part.BAG)])
    assert set(figure.seen(UPRIGHT, 0).parts) == seen


@given(SEEDS)
def test_anyone_stands_about_one_stature_tall_with_their_parts_in_order(seed):
    rng = np.random.default_rng(seed)
    person = Person(Looks.draw(rng))
    sight = person.figure.seen(*Bearing.draw(rng).bones(person.walker, 0, rng.uniform(0, 7), 0))
    rows = sight.pixels // CANVAS[1]
    assert np.ptp(rows) == pytest.approx(STATURE, rel=0.1)
    downwards = Part.HEAD, Part.CHEST, Part.THIGHS, Part.FEET
    assert (np.diff([rows[sight.parts == part].mean() for part in downwards]) > 0).all()
    assert np.isfinite(sight.colours).all()


@given(SEEDS)
def test_a_look_alike_shares_some_looks_and_differs_in_several(seed):
    rng = np.random.default_rng(seed)
    looks = Looks.draw(rng)
    shared = np.equal(looks, looks.look_alike(rng))
    assert 2 <= shared.sum() <= len(looks) - 3


def test_a_site_is_decided_by_its_seed():
    def film(seed):
        return list(film_site(seed, people=2, cameras=2, frames=3, size=(56, 28)))

    first, again, other = film(1), film(1), film(2)
    assert [each[:2] for each in first] == [(0, 0), (0, 1), (1, 0), (1, 1)]
    assert {(each.frames.shape, each.parts.shape) for each in first} == {
        ((3, 56, 28, 3), (3, 56, 28))
    }
    np.testing.assert_equal(first, again)
    assert not np.array_equal(first[0].frames, other[0].frames)
