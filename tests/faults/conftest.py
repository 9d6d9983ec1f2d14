from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("tests.faults.invariants")


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened
