"""What a config may need that not every build of moca has."""

from modelendpoint.api.base import Json
from modelendpoint.api.harnesses import MOCA
from modelendpoint.harness.entries import harness_of

FEATURES = RESPONSES, EXTRA_BODY, HEADERS = "OpenAIResponses", "ExtraBody", "AnthropicHeaders"


def needed_features(entries: list[Json]) -> list[str]:
    if harness_of(entries) != MOCA:
        return []
    values = {entry["name"]: entry.get("value") for entry in entries}
    needs = {
        RESPONSES: values.get("SH_MODEL_API") == "openai-responses",
        EXTRA_BODY: values.get("SH_MODEL_EXTRA_BODY"),
        HEADERS: values.get("ANTHROPIC_CUSTOM_HEADERS"),
    }
    return [feature for feature, needed in needs.items() if needed]
