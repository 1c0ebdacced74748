"""The deep sniff on a real model. Small limits keep each check short, since the model writes slowly on a CPU."""

import pytest

from hack.model import llama_server
from modelendpoint.api.checks import DEEP_CHECKS, LEAST_PROMPT_TOKENS
from tests.sniff.drivers import run_sniff
from tests.sniff.test_real_servers import env_for
from tests.sniff.wire import CHAT, PROTOCOLS

MAX_TOKENS = "256"
# These have the model write the most. The server parses calls alike under each protocol, so one is enough for them.
SLOWEST = ("exact-arguments", "long-reply", "reliability")


@pytest.fixture(scope="module")
def llama():
    with llama_server("--predict", MAX_TOKENS) as server:
        yield server


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_granite_on_llama_cpp_passes_the_deep_checks(llama, protocol):
    env = env_for(llama, protocol, SH_MODEL_MAX_TOKENS=MAX_TOKENS)
    skip = () if protocol == CHAT else SLOWEST
    verdict = run_sniff(env, timeout=1100, deep=True, skip=skip, prompt_tokens=LEAST_PROMPT_TOKENS)
    assert verdict.ready, verdict
    assert {check.name for check in verdict.checks if check.passed} >= set(DEEP_CHECKS) - set(skip)
    assert verdict.first_token_seconds > 0 < verdict.tokens_per_second


def test_granite_passes_a_periodic_sniff_and_shows_its_build(llama):
    verdict = run_sniff(env_for(llama, CHAT), timeout=280, periodic=True, fingerprint=True)

    assert (verdict.ready, verdict.sample_changed) == (True, None), verdict
    assert (verdict.fingerprint["model"], verdict.fingerprint["window"]) == (["granite"], [str(llama.context_window)])
    assert len(verdict.fingerprint["build"]) == 1
