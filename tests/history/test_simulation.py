"""A short run of the simulation in benchmarks/."""

import pytest

from benchmarks.simulation import simulate


@pytest.mark.parametrize("seed", [2])
def test_the_recorded_events_are_the_true_ones(seed):
    outcome = simulate(seed, days=30)
    assert outcome.true > 60
    assert (outcome.invented, outcome.lost, outcome.late) == ([], [], []), "\n".join(outcome.diary)
