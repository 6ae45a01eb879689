import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_pipelines.errors import InputError
from keras_reid.evaluation.open_set import simulate_galleries
from keras_reid.matching.calibration import Calibration, Scores, calibrate
from keras_reid.matching.tail import Tail
from keras_reid.matching.threshold import DEFAULT_RATE, Thresholds
from tests.keras_reid.matching.fakes import crowd, tracklets


@pytest.fixture(scope="module")
def calibration():
    return calibrate([crowd(35)], 0.2)


def figures(calibration, people, rate, seed=99, **looks):
    sets = dict(zip(*crowd(people, seed=seed, **looks), strict=True))
    return simulate_galleries(sets, 0.2, calibration, rate).metrics()


@pytest.mark.parametrize("people", [10, 60, 200])
@pytest.mark.parametrize("rate", [0.05, 0.2])
def test_the_rate_holds_at_any_size_and_the_enrolled_are_named(people, rate):
    names = "false_accepts_other_camera", "false_accepts_same_camera", "named"
    seeds = range(200 // people)
    trials = [figures(calibrate([crowd(35, seed=i)], 0.2), people, rate, 100 + i) for i in seeds]
    other_camera, same_camera, named = (np.mean([each[name] for each in trials]) for name in names)
    assert other_camera <= same_camera <= rate
    assert named > 0.95


def test_a_model_that_scores_everyone_alike_names_nobody():
    clips, sets = crowd(10)
    calibration = calibrate([(clips, [sets[0]] * len(clips))], 0.2)
    assert Thresholds(calibration, 1).for_person() > 1.0001


@pytest.mark.parametrize("people", [2, 5, 50])
def test_heeding_the_runner_up_keeps_the_rate_for_independent_impostors(calibration, people):
    tail = Tail(calibration.impostors[0])
    *_, rival, best = np.sort(tail.score(np.random.default_rng(0).random((40_000, people)))).T
    accepted = best >= Thresholds(calibration, people, 0.05).against(1, rival, 1)
    assert 0.02 < accepted.mean() < 0.025, "half of the rate is aimed at"


def test_a_close_runner_up_raises_the_threshold_and_a_distant_one_lowers_it(calibration):
    thresholds = Thresholds(calibration, 20)
    distant, close = thresholds.against(1, [0.0, 0.6], 1)
    assert distant < thresholds.for_person() < close
    assert thresholds.against(1, 0.6, 50) == close


def test_cross_camera_impostors_alone_would_not_be_safe():
    calibration = calibrate([crowd(35, camera_bias=0.8)], 0.2)
    careless = calibration.model_copy(update={"impostors": calibration.impostors[1:]})
    careful, careless = (
        figures(each, 60, 0.05, camera_bias=0.8) for each in (calibration, careless)
    )
    assert careful["false_accepts_same_camera"] < 0.05 < 0.2 < careless["false_accepts_same_camera"]


@pytest.mark.parametrize("noise", [0.3, 2.0])
def test_more_clips_of_each_person_do_not_let_more_strangers_in(noise):
    calibration = calibrate([crowd(35, noise=noise)], 0.2)
    sets = dict(zip(*crowd(80, clips=6, seed=1, noise=noise), strict=True))
    one, six = (simulate_galleries(sets, 0.2, calibration, 0.1, clips) for clips in (1, 6))
    assert (six.same_camera >= 0).mean() <= (one.same_camera >= 0).mean()


def test_few_people_give_a_cautious_threshold():
    def typical(people):
        calibrations = (calibrate([crowd(people, seed=seed)], 0.2) for seed in range(15))
        return np.median([Thresholds(each, 10).for_person() for each in calibrations])

    assert typical(4) > typical(8) > typical(60)


@given(st.integers(1, 10**5), st.integers(1, 1000), st.floats(DEFAULT_RATE, 0.9), st.booleans())
def test_thresholds_rise_with_people_clips_and_strictness(
    calibration, people, clips, rate, familiar
):
    calibration = calibration.model_copy(update={"familiar": familiar})
    threshold = Thresholds(calibration, people, rate).for_person(clips)
    assert Thresholds(calibration, people, rate * 1.1).for_person(clips) <= threshold
    assert Thresholds(calibration, people + 1, rate).for_person(clips) >= threshold
    assert Thresholds(calibration, people, rate).for_person(clips + 1) >= threshold


def test_people_seen_in_training_set_a_floor_from_their_own_matches():
    clips, sets = crowd(10, clips=4, camera_bias=0)
    fresh, familiar = (
        Thresholds(calibrate([(clips, sets)], 0.2, seen), 4) for seen in (False, True)
    )
    genuine = np.array(familiar.calibration.genuine.quantiles)
    assert fresh.for_person() < genuine.min()
    assert (genuine >= familiar.for_person()).mean() == pytest.approx((0.05 / 4) ** 0.25, abs=0.02)
    assert familiar.for_person() < familiar.for_person(clips=3)
    assert "trained on" in familiar.caution


def test_a_bounded_calibration_stays_within_reach_however_many_clips_are_enrolled():
    impostors = Scores(quantiles=tuple(np.linspace(0.8, 0.95, 100)), pairs=6)
    genuine = Scores(quantiles=tuple(np.linspace(0.94, 0.98, 100)), pairs=4)
    calibration = Calibration(impostors=[impostors], genuine=genuine, familiar=True)
    assert Thresholds(calibration, 4).for_person(clips=50) > 0.98
    calibration = calibration.model_copy(update={"bounded": True})
    assert 0.95 < Thresholds(calibration, 4).for_person(clips=50) < 0.98


@pytest.mark.parametrize(("pairs", "has_floor"), [(3, True), (600, False)])
def test_a_few_unlike_people_do_not_set_a_threshold_far_below_true_matches(pairs, has_floor):
    impostors = Scores(quantiles=tuple(np.linspace(0.5, 0.6, 100)), pairs=pairs)
    genuine = Scores(quantiles=tuple(np.linspace(0.9, 1, 101)), pairs=3)
    threshold = Thresholds(Calibration(impostors=[impostors], genuine=genuine), 4).for_person()
    assert threshold == pytest.approx(0.91) if has_floor else threshold < 0.7


def test_a_calibration_without_same_camera_impostors_says_so():
    apart = calibrate([(tracklets(range(8), range(8)), crowd(4)[1])], 0.2)
    assert "share a camera" in Thresholds(apart, 2).caution


def test_an_unsupported_rate_is_refused_with_one_that_works(calibration):
    with pytest.raises(InputError, match="595 pairs") as refusal:
        Thresholds(calibration, 18, 1e-4)
    offered, needed = re.search(r"Ask for (\S+) .* (\d+) people", str(refusal.value)).groups()
    assert Thresholds(calibration, 18, float(offered)).caution is None
    assert Thresholds(calibrate([crowd(int(needed))], 0.2), 18, 1e-4).caution is None


@pytest.mark.parametrize("rate", [0, 1, -0.1, 5, float("nan")])
def test_a_rate_is_a_fraction(calibration, rate):
    with pytest.raises(InputError, match="between 0 and 1"):
        Thresholds(calibration, 2, rate)


def test_the_default_always_answers_and_says_when_it_guesses(calibration):
    assert "extrapolated" in Thresholds(calibration, 100_000).caution
