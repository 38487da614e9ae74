import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundkit_core.metrics.surprise import chance_of, find_rise, upper_tail

shares = st.lists(st.floats(0, 1), min_size=1, max_size=30)


def is_alarm(new, history):
    rise = find_rise(new, history, None, 0.05)
    return bool(rise and rise.chance < 0.001)


def test_the_tail_is_that_of_the_beta_binomial():
    assert upper_tail(7, 9, 1, 1) == pytest.approx(3 / 10)  # Under a flat prior every count is as likely.
    assert upper_tail(2, 2, 0.5, 100.5) == pytest.approx(0.5 / 101 * 1.5 / 102)
    assert upper_tail(0, 50, 3, 8) == pytest.approx(1)


@given(shares, shares)
def test_a_chance_is_a_probability(sample, baseline):
    assert 0 <= chance_of(sample, baseline, 100) <= 1


def test_the_same_rate_needs_enough_documents_and_enough_history():
    history = [1, 0, 0, 0, 0] * 40
    assert not is_alarm([1] * 3, history)
    assert is_alarm([1] * 8, history)
    assert not is_alarm([1] * 4 + [0] * 4, [0] * 10)
    assert is_alarm([1] * 4 + [0] * 4, [0] * 100)


def test_one_document_or_a_slight_change_is_no_alarm():
    assert not is_alarm([1], [0] * 1000)
    assert not is_alarm([1] * 400 + [0] * 9600, [0] * 1000)


def test_a_fault_spread_thinly_over_many_documents_counts():
    assert is_alarm([0.2] * 10, [0.01] * 200)


@pytest.mark.parametrize("rate", [0.02, 0.3])
def test_steady_sources_seldom_raise_an_alarm(rate):
    draw = random.Random(0)

    def documents(count):
        return [draw.choice([1, draw.random()]) * (draw.random() < rate) for _ in range(count)]

    assert sum(is_alarm(documents(draw.choice([2, 5, 30])), documents(150)) for _ in range(1000)) <= 2
