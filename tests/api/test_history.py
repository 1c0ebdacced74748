from datetime import UTC, datetime

import pytest

from modelendpoint.api.config import Config
from modelendpoint.api.history import Entry, changes
from tests.support.manifests import SPEC

KEYS = {"Secret llm/token": "1", "Secret llm/team": "1", "ConfigMap ca/pem": "1"}


def entry(digests=KEYS, **route):
    config = Config(revision="r", env=[], digests=digests)
    return Entry(number=1, time=datetime.now(UTC), config=config, route=SPEC | route)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (entry(), entry(), []),
        (entry(), entry(model="b"), ["model: good → b"]),
        (entry(), entry(dict.fromkeys(KEYS, "2")), ["Secret llm", "ConfigMap ca"]),
        (entry(limits={"maxTokens": 1}), entry(limits={"maxTokens": 2}), ["limits.maxTokens: 1 → 2"]),
        (entry(), entry(pinSecrets=True), ["pinSecrets: unset → true"]),
        (
            entry(),
            entry({"Secret next/token": "2"}, auth={"secretKeyRef": {"name": "next", "key": "token"}}),
            ["auth.secretKeyRef: llm/token → next/token"],
        ),
        (
            entry(headers={"X-Auth-Token": {"value": "hunter1"}, "secretKeyRef": {"value": "x"}}),
            entry(headers={"X-Auth-Token": {"value": "hunter2"}}),
            ["headers.X-Auth-Token: changed", "headers.secretKeyRef: removed"],
        ),
        (entry(), entry(extraBody={"secretKeyRef": None}), ["extraBody.secretKeyRef: added"]),
    ],
)
def test_the_words_for_a_change(old, new, words):
    assert changes(old, new) == words
