"""Some tests take many seconds a case, so `make test` runs some cases and `make slow` the rest."""

import pytest


def slow_if(cases, is_slow):
    """The cases, for `parametrize` with one name. Each for which `is_slow` holds gets the mark `slow`."""
    return [pytest.param(case, marks=pytest.mark.slow if is_slow(case) else ()) for case in cases]


def slow_but(cases, *kept):
    return slow_if(cases, lambda case: case not in kept)
