"""A real model or client takes many seconds a case, so `make test` runs some cases and `make slow` the rest."""

import pytest


def slow_but(cases, *kept):
    """The cases, for `parametrize` with one name. All but those that are `kept` get the mark `slow`."""
    return [pytest.param(case, marks=() if case in kept else pytest.mark.slow) for case in cases]
