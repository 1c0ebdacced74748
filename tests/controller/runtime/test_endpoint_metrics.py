import pytest

from modelendpoint.api.names import EndpointKey
from modelendpoint.api.status import Status
from modelendpoint.controller.runtime.metrics import EndpointCollector

KEY = EndpointKey("team", "main")
PASS = {"ready": True, "reason": "Verified", "message": "It works."}


def gauges(**status):
    collector = EndpointCollector()
    collector.set(KEY, Status.model_validate({"activeEndpoint": "main"} | status))
    samples = [sample for family in collector.collect() for sample in family.samples]
    own = [sample for sample in samples if sample.labels == KEY._asdict()]
    return {sample.name.removeprefix("modelendpoint_"): sample.value for sample in own}


def test_the_speed_of_the_last_sniff_is_reported():
    found = gauges(lastSniff=PASS | {"firstTokenSeconds": 0.4, "tokensPerSecond": 52.5})

    assert (found["first_token_seconds"], found["tokens_per_second"]) == (0.4, 52.5)


def test_a_speed_that_was_not_measured_has_no_series():
    assert not gauges(lastSniff=PASS).keys() & {"first_token_seconds", "tokens_per_second"}


def test_the_speed_of_a_deep_sniff_outlasts_the_quick_ones():
    assert gauges(lastSniff=PASS, lastDeepSniff=PASS | {"tokensPerSecond": 52.5})["tokens_per_second"] == 52.5


def test_the_last_pass_and_the_workloads_are_reported():
    found = gauges(lastPass={"time": "1970-01-02T00:00:00Z", "seconds": 1.5}, workloadCount=3)

    assert found == {
        "failed_over": 0,
        "stale": 0,
        "workloads": 3,
        "last_pass_timestamp_seconds": 86400,
        "last_pass_duration_seconds": 1.5,
    }


@pytest.mark.parametrize(("reason", "stale"), [("Stale", 1), ("RateLimited", 0)])
def test_stale_follows_the_reason(reason, stale):
    serving = {"type": "Serving", "status": "Unknown", "reason": reason, "message": ""}
    serving |= {"observedGeneration": 1, "lastTransitionTime": "1970-01-02T00:00:00Z"}

    assert gauges(conditions=[serving])["stale"] == stale
