"""What makes a spec valid. Each rule stands once, in Python for us and in CEL for the API server.

Every rule sits on `spec` or above. A rule on an omitted block would be skipped, and one on a string
would make the API server echo the refused value, which may be a credential. `spec` imports this module,
so a rule knows the models by their attributes alone.
"""

import functools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from pydantic_core import InitErrorDetails, PydanticCustomError, ValidationError

from modelendpoint.api import credentials, duration
from modelendpoint.api.checks import LEAST_PROMPT_TOKENS, MOST_PROMPT_TOKENS
from modelendpoint.api.harnesses import CAPABILITIES, MESSAGES, PROTOCOLS, Capabilities

MAX_EXTRA_BODY_BYTES = 16 * 1024

# These patterns mean the same to Python and to RE2.
_PORT = "[1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]"
_URL = rf"^https?://([A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(:({_PORT}))?(/[!-~]*)?$"
_USERINFO = "^[^/]*//[^/]*@"
_QUERY = "[?#]"
_CLIENT_PATH = "//[^/]+.*/(chat/completions|responses|v1/messages)/*$"
_V1 = "//[^/]+.*/v1/*$"
_MODEL_ID = r"^[^\x00-\x20\x7f-\x9f]([^\x00-\x1f\x7f-\x9f]*[^\x00-\x20\x7f-\x9f])?$"
_TOKEN = r"^[!#$%&\x27*+.^_`|~0-9A-Za-z-]{1,64}$"
_TRANSPORT = "(?i)^(host|content-length|transfer-encoding|connection|keep-alive|upgrade|te|trailer|expect)$"
_AUTHORIZATION = "(?i)^authorization$"
_X_API_KEY = "(?i)^x-api-key$"
_LATIN_1 = r"^[\x20-\x7e\xa0-\xff]*$"
_OBJECT_NAME = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
_DATA_KEY = "^[-._a-zA-Z0-9]+$"
_LABEL_KEY = "^([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?$"
_LABEL_VALUE = "^([A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?)?$"
_PERCENTAGE = "^([1-9][0-9]?|100)%$"

HARNESS_FIELDS = ("model", "messages", "input", "tools", "stream")

Path = tuple[str, ...]


class Rule(NamedTuple):
    path: Path
    message: str
    cel: str | None
    """True for a valid object. None where CEL cannot see the fault, which then shows as `InvalidSpec`."""
    offenders: Callable[[Any], Iterable[Path]]
    """Where the object breaks the rule, below `path`."""


def enforce(rules: Iterable[Rule], model: object) -> None:
    errors = [
        InitErrorDetails(type=PydanticCustomError("rule", rule.message), loc=rule.path + below, input=None)
        for rule in rules
        for below in rule.offenders(model)
    ]
    if errors:
        raise ValidationError.from_exception_data(type(model).__name__, errors, hide_input=True)


def variable_suffix(header: str) -> str:
    """A header's name as part of a variable's name. No two headers of a spec share one."""
    return re.sub("[^A-Z0-9]", "_", header.upper())


@functools.lru_cache(1024)  # The specs of one file, and of one cluster, repeat most of their values.
def _matches(pattern: str, text: str) -> bool:
    # Python's `$` also matches before a final newline.
    return re.search(pattern[:-1] + r"\Z" if pattern.endswith("$") else pattern, text) is not None


def _rule(path: str, message: str, cel: str | None, holds: Callable[[Any], object]) -> Rule:
    return Rule(tuple(path.split(".")), message, cel, lambda model: [] if holds(model) else [()])


def _each_header(message: str, cel: str | None, holds: Callable[[Any, str, Any], object]) -> Rule:
    return Rule(
        ("headers",),
        message,
        cel and f"!has(self.headers) || self.headers.all(name, {cel})",
        lambda spec: [(name,) for name, header in spec.headers.items() if not holds(spec, name, header)],
    )


def _url_without(pattern: str, message: str) -> Rule:
    cel = f"!self.baseURL.matches(r'{pattern}')"
    return _rule("baseURL", message, cel, lambda spec: not _matches(pattern, spec.base_url))


def _cel_names_a_key(ref: str) -> str:
    return f"{ref}.name.matches(r'{_OBJECT_NAME}') && {ref}.key.matches(r'{_DATA_KEY}')"


def _names_a_key(ref: Any) -> bool:
    return ref is None or (_matches(_OBJECT_NAME, ref.name) and _matches(_DATA_KEY, ref.key))


def _cel_lasts(field: str, condition: str) -> str:
    return f"{field}.matches(r'{duration.PATTERN}') && ({condition.replace('IT', f'duration({field})')})"


def _lasts(text: str, condition: Callable[[float], bool]) -> bool:
    return _matches(duration.PATTERN, text) and condition(duration.seconds(text))


def _prompt_tokens(message: str, condition: str, holds: Callable[[Any, int], bool]) -> Rule:
    return _rule(
        "sniff.promptTokens",
        message,
        f"!has(self.sniff.promptTokens) || {condition.replace('IT', 'self.sniff.promptTokens')}",
        lambda spec: spec.sniff.prompt_tokens is None or holds(spec, spec.sniff.prompt_tokens),
    )


def _for_harness(name: str, able: Capabilities) -> Iterator[Rule]:
    """Each says what to write instead. CEL cannot see into `extraBody`, but it can see that there is one."""

    def rule(path: str, message: str, cel: str, holds: Callable[[Any], object]) -> Rule:
        return _rule(path, message, f"self.harness != '{name}' || {cel}", holds)

    if len(able.protocols) < len(PROTOCOLS):
        yield rule(
            "protocol",
            f"harness {name} speaks only {' or '.join(able.protocols)}: set protocol: {able.protocols[0]}, "
            "with the baseURL at which the route or a gateway serves that",
            f"!has(self.protocol) || self.protocol in {list(able.protocols)}",
            lambda spec: spec.protocol in able.protocols,
        )
    if able.extra_body != able.protocols:
        protocol = f"(has(self.protocol) ? self.protocol : '{able.default_protocol}')"
        yield rule(
            "extraBody",
            f"harness {name} cannot add this to its requests, so the gateway has to: remove extraBody, or {_UNBLOCK}",
            f"!has(self.extraBody) || {_CEL_MAY_USE_GATEWAY}"
            + "".join(f" || {protocol} == '{each}'" for each in able.extra_body),
            lambda spec: (
                "extra_body" not in spec.model_fields_set or spec.protocol in able.extra_body or _may_use_gateway(spec)
            ),
        )
    if not able.plain_requests:
        yield rule(
            "plainRequests",
            f"harness {name} has no plainer requests: remove plainRequests",
            "!self.plainRequests",
            lambda spec: not spec.plain_requests,
        )


def _may_use_gateway(spec: Any) -> bool:
    return bool(spec.pin_secrets and spec.delivery != "direct")


def _has_secret_header(spec: Any) -> bool:
    return any(header.secret_key_ref for header in spec.headers.values())


def _names_labels(selector: Any) -> bool:
    keys = [*selector.match_labels, *(each.key for each in selector.match_expressions)]
    values = [*selector.match_labels.values(), *(value for each in selector.match_expressions for value in each.values)]
    return all(_matches(_LABEL_KEY, key) for key in keys) and all(_matches(_LABEL_VALUE, value) for value in values)


def _is_limit(limit: int | str | None) -> bool:
    return limit is None or (_matches(_PERCENTAGE, limit) if isinstance(limit, str) else limit >= 1)


def _fits_in_env(body: object) -> bool:
    try:
        return len(json.dumps(body, allow_nan=False)) <= MAX_EXTRA_BODY_BYTES
    except ValueError:
        return False


_CEL_MAY_USE_GATEWAY = "(self.pinSecrets && !(has(self.delivery) && self.delivery == 'direct'))"
_UNBLOCK = "remove delivery: direct and pinSecrets: false"
_CEL_HAS_SECRET_HEADER = "(has(self.headers) && self.headers.exists(name, has(self.headers[name].secretKeyRef)))"
_NAME_A_KEY = "give an object's name (lower-case letters, digits, - and .) and a key in it (letters, digits, -, _, .)"
_MESSAGES_BY_DEFAULT = [name for name, able in CAPABILITIES.items() if able.default_protocol == MESSAGES]
_CEL_SPEAKS_MESSAGES = f"(has(self.protocol) ? self.protocol == '{MESSAGES}' : self.harness in {_MESSAGES_BY_DEFAULT})"
_CEL_LABELS = "self.share.namespaceSelector.matchLabels"
_CEL_REQUIREMENTS = "self.share.namespaceSelector.matchExpressions"
_CEL_LIMIT = "self.rollout.maxInFlight"
_CEL_FOLDED = "lowerAscii().replace('_', '-').replace('.', '-')"

_ADDRESS_RULES = [
    _rule(
        "baseURL",
        "write an http:// or https:// URL in ASCII and without spaces, such as https://llm.example.com/v1",
        f"self.baseURL.matches(r'{_URL}') || self.baseURL.matches(r'{_USERINFO}')",
        lambda spec: _matches(_URL, spec.base_url) or _matches(_USERINFO, spec.base_url),
    ),
    _url_without(_USERINFO, "remove the credentials from the URL, and name a Secret under auth or headers"),
    _url_without(_QUERY, "remove the query or fragment: the client appends a path. For Azure, end in /openai/v1"),
    _url_without(_CLIENT_PATH, "remove /chat/completions, /responses or /v1/messages: the client appends it"),
    _rule(
        "baseURL",
        "under protocol anthropic (the default) the client appends /v1/messages: "
        "remove /v1, or set protocol: openai-completions",
        f"!{_CEL_SPEAKS_MESSAGES} || !self.baseURL.matches(r'{_V1}')",
        lambda spec: spec.protocol != "anthropic" or not _matches(_V1, spec.base_url),
    ),
    _rule(
        "model",
        "write the model's id on one line, with no space around it",
        f"self.model.matches(r'{_MODEL_ID}')",
        lambda spec: _matches(_MODEL_ID, spec.model),
    ),
]

_AUTH_RULES = [
    _rule(
        "auth",
        "mode bearer (the default) needs a token: add auth.secretKeyRef, or set auth.mode to custom-header or none",
        "self.auth.mode != 'bearer' || has(self.auth.secretKeyRef)",
        lambda spec: spec.auth.mode != "bearer" or spec.auth.secret_key_ref,
    ),
    _rule(
        "auth.secretKeyRef",
        "only mode bearer sends this token: set auth.mode to bearer, or move the secretKeyRef under headers",
        "self.auth.mode == 'bearer' || !has(self.auth.secretKeyRef)",
        lambda spec: spec.auth.mode == "bearer" or not spec.auth.secret_key_ref,
    ),
    _rule(
        "auth.secretKeyRef",
        _NAME_A_KEY,
        f"!has(self.auth.secretKeyRef) || {_cel_names_a_key('self.auth.secretKeyRef')}",
        lambda spec: _names_a_key(spec.auth.secret_key_ref),
    ),
    _rule(
        "auth.mode",
        "mode custom-header needs a credential: add a header with a secretKeyRef, or set auth.mode to none",
        f"self.auth.mode != 'custom-header' || {_CEL_HAS_SECRET_HEADER}",
        lambda spec: spec.auth.mode != "custom-header" or _has_secret_header(spec),
    ),
    _rule(
        "auth.mode",
        "mode none sends no credential: set auth.mode to custom-header, or remove the headers from Secrets",
        f"self.auth.mode != 'none' || !{_CEL_HAS_SECRET_HEADER}",
        lambda spec: spec.auth.mode != "none" or not _has_secret_header(spec),
    ),
    _each_header(
        "mode bearer replaces Authorization, and under anthropic drops x-api-key: "
        "remove that header, or set auth.mode to custom-header",
        f"self.auth.mode != 'bearer' || !(name.matches(r'{_AUTHORIZATION}')"
        f" || {_CEL_SPEAKS_MESSAGES} && name.matches(r'{_X_API_KEY}'))",
        lambda spec, name, _: (
            spec.auth.mode != "bearer"
            or not (_matches(_AUTHORIZATION, name) or (spec.protocol == "anthropic" and _matches(_X_API_KEY, name)))
        ),
    ),
]

_HEADER_RULES = [
    _each_header(
        "write a header's name as an HTTP token of at most 64 characters, such as X-Team: no space or colon",
        f"name.matches(r'{_TOKEN}')",
        lambda _, name, __: _matches(_TOKEN, name),
    ),
    _each_header(
        "remove Host, Content-Length and other headers of the transport: the HTTP client sets them",
        f"!name.matches(r'{_TRANSPORT}')",
        lambda _, name, __: not _matches(_TRANSPORT, name),
    ),
    # CEL's cost limit leaves room for the usual punctuation only.
    _each_header(
        "a header repeats another but for letter case or punctuation: keep one of them",
        f"self.headers.exists_one(other, name.{_CEL_FOLDED} == other.{_CEL_FOLDED})",
        lambda spec, name, _: [variable_suffix(other) for other in spec.headers].count(variable_suffix(name)) == 1,
    ),
    _each_header(
        "give each header either a value or a secretKeyRef",
        "has(self.headers[name].value) != has(self.headers[name].secretKeyRef)",
        lambda _, __, header: (header.value is None) != (header.secret_key_ref is None),
    ),
    _each_header(
        "write a header's value on one line, without control characters or characters beyond Latin-1",
        f"!has(self.headers[name].value) || self.headers[name].value.matches(r'{_LATIN_1}')",
        lambda _, __, header: _matches(_LATIN_1, header.value or ""),
    ),
    _each_header(
        "Authorization, Cookie and API keys are credentials: put the value in a Secret and use secretKeyRef",
        f"!has(self.headers[name].value) || !name.matches(r'{credentials.CERTAIN}')",
        lambda _, name, header: header.value is None or not _matches(credentials.CERTAIN, name),
    ),
    _each_header(
        _NAME_A_KEY,
        f"!has(self.headers[name].secretKeyRef) || {_cel_names_a_key('self.headers[name].secretKeyRef')}",
        lambda _, __, header: _names_a_key(header.secret_key_ref),
    ),
]

_REQUEST_RULES = [
    _rule(
        "limits",
        "set maxTokens (8192 by default) below contextWindow (131072 by default)",
        "self.limits.maxTokens < self.limits.contextWindow",
        lambda spec: spec.limits.max_tokens < spec.limits.context_window,
    ),
    _rule(
        "tls",
        _NAME_A_KEY,
        f"!has(self.tls) || !has(self.tls.caBundle) || {_cel_names_a_key('self.tls.caBundle.configMapKeyRef')}",
        lambda spec: not spec.ca_bundle or _names_a_key(spec.ca_bundle.config_map_key_ref),
    ),
    _rule(
        "tls",
        "give a caBundle or a clientCertificate, or remove tls",
        "!has(self.tls) || has(self.tls.caBundle) || has(self.tls.clientCertificate)",
        lambda spec: not spec.tls or spec.tls.ca_bundle or spec.tls.client_certificate,
    ),
    _rule(
        "tls.clientCertificate",
        f"name a Secret, and let the gateway send it, since no harness can: {_UNBLOCK}",
        f"!has(self.tls) || !has(self.tls.clientCertificate) || {_CEL_MAY_USE_GATEWAY}"
        f" && self.tls.clientCertificate.secretName.matches(r'{_OBJECT_NAME}')",
        lambda spec: (
            not (certificate := spec.tls and spec.tls.client_certificate)
            or (_may_use_gateway(spec) and _matches(_OBJECT_NAME, certificate.secret_name))
        ),
    ),
    Rule(
        ("extraBody",),
        "the harness sets model, messages, input, tools and stream: remove this key",
        None,
        lambda spec: [(key,) for key in spec.extra_body if key in HARNESS_FIELDS],
    ),
    _rule(
        "extraBody",
        "write plain JSON of at most 16 KiB, without .nan or .inf",
        None,
        lambda spec: not spec.extra_body or _fits_in_env(spec.extra_body),
    ),
]

_UPKEEP_RULES = [
    _rule(
        "sniff.timeout",
        "write a duration from 1s to 1h, such as 90s or 5m",
        _cel_lasts("self.sniff.timeout", "IT >= duration('1s') && IT <= duration('1h')"),
        lambda spec: _lasts(spec.sniff.timeout, lambda seconds: 1 <= seconds <= 3600),
    ),
    _rule(
        "sniff.interval",
        "write a duration of 1s or more, such as 30m or 24h, or 0s for never",
        _cel_lasts("self.sniff.interval", "IT == duration('0s') || IT >= duration('1s')"),
        lambda spec: _lasts(spec.sniff.interval, lambda seconds: seconds == 0 or seconds >= 1),
    ),
    _rule(
        "sniff.deepInterval",
        "write a duration of 1s or more, such as 24h or 168h, or 0s for only when the route changes",
        _cel_lasts("self.sniff.deepInterval", "IT == duration('0s') || IT >= duration('1s')"),
        lambda spec: _lasts(spec.sniff.deep_interval, lambda seconds: seconds == 0 or seconds >= 1),
    ),
    _prompt_tokens(
        f"write a number of tokens from {LEAST_PROMPT_TOKENS} to {MOST_PROMPT_TOKENS}, or leave it out",
        f"IT >= {LEAST_PROMPT_TOKENS} && IT <= {MOST_PROMPT_TOKENS}",
        lambda _, tokens: LEAST_PROMPT_TOKENS <= tokens <= MOST_PROMPT_TOKENS,
    ),
    _prompt_tokens(
        "the prompt must fit the window: lower promptTokens, or raise limits.contextWindow (131072 by default)",
        "IT <= self.limits.contextWindow",
        lambda spec, tokens: tokens <= spec.limits.context_window,
    ),
    _rule(
        "fallback.after",
        "write a duration, such as 15m",
        f"!has(self.fallback) || self.fallback.after.matches(r'{duration.PATTERN}')",
        lambda spec: not spec.fallback or _matches(duration.PATTERN, spec.fallback.after),
    ),
    _rule(
        "fallback.name",
        "give the name of a ModelEndpoint in this namespace",
        f"!has(self.fallback) || self.fallback.name.matches(r'{_OBJECT_NAME}')",
        lambda spec: not spec.fallback or _matches(_OBJECT_NAME, spec.fallback.name),
    ),
    _rule(
        "fallback",
        "only periodic sniffs notice an outage: set sniff.interval above 0s, or remove the fallback",
        "!has(self.fallback) || self.sniff.interval.matches('[1-9]')",
        lambda spec: not spec.fallback or _matches("[1-9]", spec.sniff.interval),
    ),
]

_SPREAD_RULES = [
    _rule(
        "delivery",
        "the gateway reads the key from a pinned copy: remove pinSecrets: false, or remove delivery",
        "!has(self.delivery) || self.delivery != 'gateway' || self.pinSecrets",
        lambda spec: spec.delivery != "gateway" or spec.pin_secrets,
    ),
    _rule(
        "share",
        "other namespaces get the key only as a pinned copy: remove pinSecrets: false, or remove share",
        "!has(self.share) || self.pinSecrets",
        lambda spec: not spec.share or spec.pin_secrets,
    ),
    _rule(
        "share.namespaceSelector",
        "give values with the operators In and NotIn, and none with Exists and DoesNotExist",
        f"!has(self.share) || !has({_CEL_REQUIREMENTS}) || {_CEL_REQUIREMENTS}.all(it, "
        "(it.operator in ['In', 'NotIn']) == (has(it.values) && size(it.values) > 0))",
        lambda spec: (
            not spec.share
            or all(
                (each.operator in ("In", "NotIn")) == bool(each.values)
                for each in spec.share.namespace_selector.match_expressions
            )
        ),
    ),
    # With NotIn or DoesNotExist, what can be no label would select every namespace.
    _rule(
        "share.namespaceSelector",
        "write each key and each value as a label has it: letters, digits, -, _ and ., and in a key one /",
        f"!has(self.share) || ((!has({_CEL_LABELS}) || {_CEL_LABELS}.all(key, key.matches(r'{_LABEL_KEY}') && "
        f"{_CEL_LABELS}[key].matches(r'{_LABEL_VALUE}'))) && "
        f"(!has({_CEL_REQUIREMENTS}) || {_CEL_REQUIREMENTS}.all(it, it.key.matches(r'{_LABEL_KEY}') && "
        f"(!has(it.values) || it.values.all(value, value.matches(r'{_LABEL_VALUE}'))))))",
        lambda spec: not spec.share or _names_labels(spec.share.namespace_selector),
    ),
    _rule(
        "rollout.maxInFlight",
        "write a number of 1 or more without quotes, or a percentage from 1% to 100%",
        f"!has(self.rollout) || !has({_CEL_LIMIT}) || "
        f"(type({_CEL_LIMIT}) == int ? {_CEL_LIMIT} >= 1 : {_CEL_LIMIT}.matches(r'{_PERCENTAGE}'))",
        lambda spec: not spec.rollout or _is_limit(spec.rollout.max_in_flight),
    ),
    _rule(
        "rollout.pause",
        "write a duration, such as 10m",
        f"!has(self.rollout) || self.rollout.pause.matches(r'{duration.PATTERN}')",
        lambda spec: not spec.rollout or _matches(duration.PATTERN, spec.rollout.pause),
    ),
]

_HARNESS_RULES = {name: list(_for_harness(name, able)) for name, able in CAPABILITIES.items()}

SPEC_RULES = [*_ADDRESS_RULES, *_AUTH_RULES, *_HEADER_RULES, *_REQUEST_RULES, *_UPKEEP_RULES, *_SPREAD_RULES]
# All rules, for the CRD. Each harness's rule checks `spec.harness` itself.
ALL_HARNESS_RULES = [rule for rules in _HARNESS_RULES.values() for rule in rules]


def rules_for(harness: str) -> list[Rule]:
    return _HARNESS_RULES[harness] + SPEC_RULES


ENDPOINT_RULES = [
    _rule(
        "metadata.name",
        "shorten the name to 63 characters: workloads carry it in a label",
        "size(self.metadata.name) <= 63",
        lambda endpoint: len(endpoint.metadata.name) <= 63,
    ),
    _rule(
        "metadata.name",
        "write the name in lower-case letters, digits, - and ., starting and ending with a letter or digit",
        None,  # The API server checks every object's name.
        lambda endpoint: _matches(_OBJECT_NAME, endpoint.metadata.name),
    ),
    _rule(
        "spec.fallback",
        "an endpoint cannot fall back to itself: name another ModelEndpoint",
        "!has(self.spec.fallback) || self.spec.fallback.name != self.metadata.name",
        lambda endpoint: not endpoint.spec.fallback or endpoint.spec.fallback.name != endpoint.metadata.name,
    ),
]
