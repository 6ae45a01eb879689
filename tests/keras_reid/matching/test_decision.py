"""Synthetic vectors, whose strangers are known to be strangers."""

import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from keras_reid.matching.calibration import learn_camera
from keras_reid.matching.crowd import Crowd, Footage
from keras_reid.matching.decision import decide, decide_pair
from keras_reid.matching.law import CosineLaw
from keras_reid.matching.roster import Roster
from keras_reid.matching.strangers import Strangers
from tests.keras_reid.matching.fakes import crowd, unit

USUAL = Strangers(variance=0.6, spread=0.17)


class Site:
    """Two cameras, each of which adds its own tint to people who differ in a few main ways."""

    def __init__(self, seed, tint=1.0, width=64):
        self.rng = np.random.default_rng(seed)
        self.spreads = unit(np.arange(2, width + 2) ** -0.4)
        self.tints = dict(zip("ab", tint * unit(self.rng.normal(size=(2, width))), strict=True))

    def people(self, count):
        return self.rng.normal(size=(count, len(self.spreads))) * self.spreads

    def film(self, people, camera):
        return unit(people + self.tints[camera] + 0.4 * self.people(len(people)))

    def roster(self, people, passers=0, strangers=USUAL):
        enrolled = [*map(str, range(len(people)))], ["a"] * len(people), self.film(people, "a")
        roster, others = Roster(*enrolled, {}, strangers), self.people(passers)
        footage = {x: learn_camera(roster, x, self.film(others, x)) for x in "ab" if passers}
        return Roster(*enrolled, footage, strangers)


def named(roster, vectors, camera, rate=0.05):
    verdicts = [decide(roster, vector, camera, rate) for vector in vectors]
    return [each.candidates[0].person if each.status == "known" else None for each in verdicts]


@pytest.mark.parametrize("passers", [0, 6, 20])
@pytest.mark.parametrize("enrolled", [1, 2, 5, 18])
def test_few_strangers_are_named_whatever_the_cameras_add(enrolled, passers):
    accepted, right = {"a": [], "b": []}, []
    for seed in range(40):
        site = Site(seed, tint=(0.3, 1.2)[seed % 2])
        people = site.people(enrolled)
        roster = site.roster(people, passers)
        for camera, names in accepted.items():
            names += named(roster, site.film(site.people(10), camera), camera)
        right += [named(roster, site.film(people[:1], "b"), "b") == ["0"]]
    assert max(np.mean([bool(name) for name in each]) for each in accepted.values()) <= 0.05
    assert np.mean(right) >= (0.9 if passers else 0.5 * (enrolled > 2))


def test_a_likeness_counts_for_less_under_the_enrolling_camera():
    site = Site(0)
    people = site.people(5)
    roster, clip = site.roster(people), site.film(people[:1], "a")[0]
    same, unsaid, other = (decide(roster, clip, camera) for camera in ("a", None, "b"))
    assert same.threshold > unsaid.threshold > other.threshold
    assert same.chance == pytest.approx(2 * other.chance)


def test_company_helps_a_gallery_of_two_as_it_does_a_gallery_of_one():
    right, accepted = [], []
    for site in map(Site, range(40)):
        people = site.people(2)
        roster, company = site.roster(people), list(site.film(site.people(5), "a"))
        for clips, statuses in ((people, right), (site.people(5), accepted)):
            statuses += [
                decide(roster, x, "a", company=company).status for x in site.film(clips, "a")
            ]
    assert np.mean(np.array(right) == "known") > 0.9
    assert np.mean(np.array(accepted) == "known") <= 0.05


def test_a_camera_with_one_person_cannot_lend_them_to_its_strangers():
    site = Site(0, tint=2)
    vectors = np.vstack([site.film(site.people(6), "a"), site.film(site.people(1), "b")])
    roster = Roster(list("0123456"), [*"aaaaaa", "b"], vectors, {}, USUAL)
    for camera in ("b", None):
        verdicts = [decide(roster, x, camera) for x in site.film(site.people(20), "b")]
        assert {(each.status, each.candidates[0].person) for each in verdicts} == {("unsure", "6")}


def test_more_clips_of_one_look_give_no_more_chances_and_other_outfits_do():
    site = Site(0)
    people, outfits = site.people(5), site.people(6)

    def verdict(own):
        vectors = site.film(np.vstack([people[1:], own]), "a")
        roster = Roster([*"1234"] + ["0"] * len(own), ["a"] * len(vectors), vectors, {}, USUAL)
        return len(roster.looks("0")), named(roster, site.film(own[-1:], "a"), "a")

    assert verdict(people[[0] * 30]) == (1, ["0"])
    assert verdict(outfits)[0] == 6


def test_the_enrolled_in_the_footage_are_not_their_own_strangers():
    site = Site(1)
    people = site.people(12)
    footage = learn_camera(site.roster(people[:4]), "b", site.film(people.repeat(5, axis=0), "b"))
    assert (footage.people, footage.strangers) == (12, 8)


def test_a_model_that_knows_its_people_is_not_trusted_beyond_their_directions():
    rng = np.random.default_rng(0)
    corners = np.eye(6, dtype=np.float32) - 1 / 6
    strangers = rng.normal(size=(1500, 6))
    roster = Roster(list("012345"), [None] * 6, unit(corners), {}, Strangers.among(6, None))
    names = named(roster, unit(strangers - strangers.mean(axis=1, keepdims=True)), None)
    assert np.mean([bool(name) for name in names]) == pytest.approx(0.025, abs=0.01)
    assert named(roster, unit(corners), None) == list("012345")


def test_bodies_that_differ_in_few_ways_hold_the_rate_however_evenly_some_lay():
    rng, accepted = np.random.default_rng(0), []
    lucky = Strangers(variance=1.2, spread=0.03).of_bodies()
    for _ in range(30):
        people = unit(rng.normal(size=(44, 5)) @ np.linalg.qr(rng.normal(size=(64, 5)))[0].T)
        accepted += named(Roster(list("0123"), [None] * 4, people[:4], {}, lucky), people[4:], None)
    assert np.mean([bool(name) for name in accepted]) <= 0.05


def test_a_large_gallery_finds_what_exact_scoring_does():
    site = Site(0)
    cameras = np.array([*"ab"] * 1500)
    people = site.people(3000)
    vectors = np.where(cameras[:, None] == "a", site.film(people, "a"), site.film(people, "b"))
    roster = Roster([*map(str, range(3000))], cameras.tolist(), vectors, {}, USUAL)
    centred = unit(vectors - [roster.crowds[camera].centre for camera in cameras])
    for query in site.film(site.people(20), "b"):
        scores = centred @ unit(query - roster.crowds["b"].centre)
        assert decide(roster, query, "b").candidates[0].score == pytest.approx(
            scores.max(), abs=5e-3
        )


@given(st.integers(0, 10**6), st.integers(1, 7), st.sampled_from([0, 8]), st.floats(1e-4, 0.5))
def test_score_threshold_chance_and_status_agree(seed, enrolled, passers, rate):
    site = Site(seed)
    people = site.people(enrolled)
    roster, query = site.roster(people, passers), site.film(people[:1] + site.people(1), "b")[0]
    for verdict in (
        decide(roster, query, "b", rate),
        decide_pair(roster, (site.film(people, "a")[0], query), "ab", rate),
    ):
        scores = [each.score for each in verdict.candidates]
        assert json.loads(json.dumps(asdict(verdict)))["threshold"] == verdict.threshold
        assert scores == sorted(scores, reverse=True)
        assert (verdict.status == "known") == (scores[0] >= verdict.threshold)
        assert (verdict.status == "known") == ((verdict.chance or 1) <= rate)


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(3, 30))
def test_footage_gives_the_variance_that_its_people_would(seed, members, passers):
    vectors = np.random.default_rng(seed).normal(size=(members + passers + 1, 12)) + 3
    direction, others = unit(vectors[-1]), vectors[members:-1]
    footage = Footage.from_bytes(Footage.of(others, others).to_bytes(), 12)
    variance, degrees = Crowd(dict(enumerate(vectors[:members])), footage).score_variance(
        direction, 0
    )
    covariance = np.cov(vectors[1:-1].T)
    assert variance == pytest.approx(direction @ covariance @ direction / covariance.trace(), 1e-3)
    assert degrees == members + passers - 2


@given(st.integers(3, 8), st.floats(-0.99, 0.99))
def test_in_few_dimensions_the_law_is_the_spheres(dimensions, score):
    law, half = CosineLaw(1 / dimensions, np.inf), (dimensions - 1) / 2
    assert law.chance(score) == pytest.approx(stats.beta.sf((score + 1) / 2, half, half), 1e-5)
    assert law.score(law.chance(score)) == pytest.approx(score, abs=1e-4)


def test_a_models_strangers_are_measured_within_each_camera():
    plain, tinted = (Strangers.measure([crowd(60, camera_bias=bias)]) for bias in (0, 1))
    assert [plain.spread, tinted.spread] == pytest.approx([96**-0.5] * 2, rel=0.05)
    assert [plain.variance, tinted.variance] == pytest.approx([1, 1.25 / 2.25], rel=0.05)
    assert Strangers.measure([crowd(2)]) is None
