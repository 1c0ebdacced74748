import pytest

from modelendpoint.controller.runtime.settings import SniffDefaults
from modelendpoint.controller.verification.facts import Endpoint
from modelendpoint.controller.verification.job import job_manifest
from tests.controller.verification.simulation import Simulation


def next_job(sim, **chart):
    sniff, defaults = sim.next_sniff(), SniffDefaults.model_validate({"pod": {"resources": chart}})
    job = job_manifest(Endpoint.read(sim.stored), sniff, "image", defaults)["spec"]
    return job | job["template"]["spec"]["containers"][0]


def memory(request=None, limit=None):
    return {side: {"memory": value} for side, value in (("requests", request), ("limits", limit)) if value}


@pytest.mark.parametrize(
    ("chart", "own", "expected"),
    [
        ({}, memory(request="512Mi"), ("512Mi", "512Mi")),
        ({}, memory(request="0.2Gi"), ("0.2Gi", "256Mi")),
        ({}, memory(request=300_000_000), (300_000_000, 300_000_000)),
        ({}, memory(limit="60Mi"), ("60Mi", "60Mi")),
        (memory(request="1Gi"), {}, ("1Gi", "1Gi")),
        (memory(request="1Gi"), memory(limit="500M"), ("500M", "500M")),
        ({}, memory("2Gi", "1Gi"), ("2Gi", "1Gi")),
        ({}, memory(request="much"), ("much", "256Mi")),
    ],
)
def test_a_request_or_limit_never_contradicts_one_that_it_inherits(chart, own, expected):
    resources = next_job(Simulation(sniff={"pod": {"resources": own}}), **chart)["resources"]

    assert (resources["requests"]["memory"], resources["limits"]["memory"]) == expected


def test_only_a_deep_sniff_gets_the_deep_settings_and_the_time_for_them():
    sim = Simulation(sniff={"depth": "deep", "timeout": "15m", "promptTokens": 4096, "skip": ["long-reply"]})
    sim.sniff("LimitsTooHigh", check="long-prompt")

    deep = next_job(sim)
    sim.sniff("Verified")
    quick = next_job(sim)

    assert " ".join(deep["args"][:-2]) == (
        "sniff --deep --fingerprint --output json --timeout 15m --skip long-reply --prompt-tokens 4096 "
        "--start-with long-prompt"
    )
    periodic = "sniff --quick --periodic --fingerprint --output json --timeout 60s --patience 10s"
    assert " ".join(quick["args"][:-2]) == periodic
    assert deep["activeDeadlineSeconds"] > 15 * 60 > quick["activeDeadlineSeconds"]
