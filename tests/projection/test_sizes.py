"""The largest spec that is valid fits into a pod."""

import pytest

from modelendpoint.api.harnesses import CAPABILITIES
from tests.projection.workloads import config, container, stored
from tests.support.manifests import template_of

MAX_ANNOTATION_BYTES, MAX_VARIABLE_BYTES = 256 * 1024, 128 * 1024
ROUTES = [(harness, protocol) for harness, able in CAPABILITIES.items() for protocol in able.protocols]
FEATURES = {"harness-features": "OpenAIResponses,AnthropicHeaders"}


@pytest.mark.parametrize(("harness", "protocol"), ROUTES)
@pytest.mark.parametrize("character", ["a", "$", '"', "\\", "é"])
def test_sixteen_headers_of_the_greatest_length_fit(harness, protocol, character):
    headers = {f"X-{number:062}": {"value": character * 2048} for number in range(16)}

    manifest = stored(
        offered=config(harness=harness, protocol=protocol, baseURL="http://llm.invalid", headers=headers),
        annotations=FEATURES,
    )

    annotations = template_of(manifest)["metadata"]["annotations"]
    assert sum(len(f"{key}{text}".encode()) for key, text in annotations.items()) <= MAX_ANNOTATION_BYTES
    values = (entry.get("value", "").replace("$$", "$") for entry in container(manifest)["env"])
    assert max(len(value.encode()) for value in values) < MAX_VARIABLE_BYTES
