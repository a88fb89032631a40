"""The short form of `python -m benchmarks.faults`."""

from contextlib import ExitStack

import pytest

from benchmarks.faults.suite import FAULTS, Suite
from rig.deployment import deployed


@pytest.fixture(scope="module")
def suite():
    with deployed() as deployment, ExitStack() as stack:
        yield Suite(deployment, stack, step=20, repairs_gaps=True)


@pytest.mark.parametrize("fault", FAULTS)
def test_nothing_is_lost_doubled_or_reordered_when(suite, fault):
    outcome = suite.run(fault)

    assert outcome.acknowledged >= 40
    assert outcome.total.is_exact, outcome.total


def test_the_suite_fails_without_gap_repair(own_deployment, stack):
    suite = Suite(own_deployment, stack, step=20, repairs_gaps=False)

    assert suite.run("Redis is stopped").total.lost > 0
