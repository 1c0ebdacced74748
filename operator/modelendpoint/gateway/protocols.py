"""What a caller may send under each protocol: the parts that the protocol and its clients have, and no others.

A gateway behind ours may take any other header or field as routing, and then send its own key elsewhere.
"""

import re
from typing import NamedTuple

from modelendpoint.api.harnesses import CHAT, MESSAGES, RESPONSES


class Allowed(NamedTuple):
    completion: str
    """The path of a completion, after `/v1`."""
    other_posts: tuple[str, ...]
    fields: frozenset[str]
    upstream_prefix: str = ""
    """What its clients put between the base URL and that path."""


MODELS_PATH = "/models"

_EVERYWHERE = "model stream tools tool_choice metadata temperature top_p service_tier"
_OPENAI = f"""{_EVERYWHERE} parallel_tool_calls store stream_options top_logprobs user safety_identifier
    prompt_cache_key prompt_cache_retention"""
_MESSAGES = f"""{_EVERYWHERE} messages system max_tokens stop_sequences top_k thinking output_config output_format
    context_management cache_control"""
_CHAT = f"""{_OPENAI} messages max_tokens max_completion_tokens stop seed n response_format frequency_penalty
    presence_penalty logit_bias logprobs reasoning_effort verbosity prediction functions function_call top_k"""
_RESPONSES = f"""{_OPENAI} input instructions max_output_tokens max_tool_calls reasoning include text truncation
    previous_response_id context_management client_metadata"""

ALLOWED = {
    MESSAGES: Allowed("/messages", ("/messages/count_tokens",), frozenset(_MESSAGES.split()), "/v1"),
    CHAT: Allowed("/chat/completions", (), frozenset(_CHAT.split())),
    RESPONSES: Allowed("/responses", ("/responses/compact", "/responses/input_tokens"), frozenset(_RESPONSES.split())),
}

QUERIES = ("beta=true",)
REQUEST_HEADERS = re.compile(
    r"accept|user-agent|originator|openai-beta|anthropic-(?:version|beta|dangerous-direct-browser-access)"
    r"|(?:session|thread)[-_]id|x-(?:app|client-request-id|session-id|session-affinity|parent-session-id)"
    r"|x-(?:stainless|codex|claude-code|opencode|openai-internal-codex)-[-a-z]+|x-openai-subagent",
    re.IGNORECASE,
)
REPLY_HEADERS = re.compile(
    r"content-type|cache-control|retry-after(?:-ms)?|x-should-retry|(?:x-)?request-id|x-reasoning-included"
    r"|(?:anthropic-ratelimit|x-ratelimit|x-codex)-[-a-z0-9]+",
    re.IGNORECASE,
)
