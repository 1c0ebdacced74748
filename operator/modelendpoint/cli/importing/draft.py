"""An endpoint that is being imported, with the notes for its author."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import ValidationError

from modelendpoint.api import names
from modelendpoint.api.base import Json
from modelendpoint.api.credentials import is_credential
from modelendpoint.api.harnesses import DEFAULT_HARNESS
from modelendpoint.api.rules import variable_suffix
from modelendpoint.api.spec import KeyRef, Limits, ModelEndpoint
from modelendpoint.cli.validating.advice import summary
from modelendpoint.cli.validating.warnings import warning_lines

KEY_PREFIX = re.compile(r"(?i)^\s*(bearer|basic|token) |\bsk-")
# A known key prefix, a long run of letters and digits, or a UUID.
_CREDENTIAL_VALUE = re.compile(KEY_PREFIX.pattern + r"|(?=[a-z]{0,15}\d)[a-z\d]{16}|(-[\da-f]{4}){3}-")
_PLACEHOLDER = re.compile(r"\$\{?[A-Za-z_]\w*\}?|\{(?:env:|file:)?[\w./~-]+\}|^os\.environ/\w+")
_LOOPBACK = re.compile(r"//(localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0)(:|/|$)")


class NotImportable(Exception):
    """No endpoint can be made. The message names the cause and the fix, and no value."""


class Skipped(NamedTuple):
    what: str
    why: str


@dataclass
class Draft:
    name: str
    namespace: str | None
    secret_name: str
    """The Secret to create for credentials that are in none yet."""
    protocol: str = "anthropic"
    base_url: str = ""
    model: str = ""
    token: KeyRef | None = None
    headers: dict[str, KeyRef | str] = field(default_factory=dict)
    limits: dict[str, int] = field(default_factory=dict)
    more: Json = field(default_factory=dict)
    """Further fields of the spec."""
    notes: list[str] = field(default_factory=list)
    new_keys: dict[str, str] = field(default_factory=dict)
    """For each key of that Secret, the shell variable from which the printed command takes its value."""
    harness: str = DEFAULT_HARNESS
    provider: str = ""
    """For one from another tool's file, the name under which it stands there."""

    def set_limits(self, context_window: int | None, max_tokens: int | None) -> None:
        limits = {"contextWindow": context_window, "maxTokens": max_tokens}
        self.limits = {name: tokens for name, tokens in limits.items() if tokens is not None}

    def has_header(self, lower_name: str) -> bool:
        return lower_name in map(str.lower, self.headers)

    def add_header(
        self, name: str, value: str, variable: str | None = None, *, computed: bool = False, purpose: str = ""
    ) -> None:
        """A value that comes from a `variable`, is `computed` or may be a credential becomes a reference."""
        if variable or computed or may_be_credential(name, value):
            purpose = purpose or name
            if variable_suffix(purpose) == "API_KEY":  # The token has that key.
                purpose = f"header-{purpose}"
            self.headers[name] = self.new_secret(purpose, f"the whole value of the header {name}", variable)
        else:
            self.headers[name] = value

    def add_key(self, variable: str | None, meaning: str, header: str | None = None) -> None:
        usual = _as_variable(f"{self.secret_name}-api-key")
        self.use_key(self.new_secret("api-key", meaning, variable if _is_variable(variable) else usual), header)

    def use_key(self, ref: KeyRef, header: str | None) -> None:
        """Without a header, the key is a bearer token."""
        if header:
            self.headers[header] = ref
        else:
            self.token = ref

    def new_secret(self, purpose: str, meaning: str, variable: str | None = None) -> KeyRef:
        """A reference in place of a credential. The value itself never gets here."""
        key = variable_suffix(purpose).lower().replace("_", "-")
        self.new_keys[key] = variable if variable and _is_variable(variable) else _as_variable(purpose)
        self.notes.append(f"A credential is not copied. Set ${self.new_keys[key]} to {meaning}.")
        return KeyRef(name=self.secret_name, key=key)

    def finish(self) -> Json:
        """The manifest. Raises NotImportable."""
        if self.provider:
            self._check_complete()
        secret_headers = any(isinstance(value, KeyRef) for value in self.headers.values())
        auth: Json = {"mode": "custom-header" if secret_headers else "none"}
        if self.token:
            auth = {"mode": "bearer", "secretKeyRef": self.token.to_json()}
        headers = {
            name: {"secretKeyRef": value.to_json()} if isinstance(value, KeyRef) else {"value": value}
            for name, value in self.headers.items()
        }
        optional = {"headers": headers, "limits": self._fitting_limits(), **self.more}
        spec: Json = {"harness": self.harness} if self.harness != DEFAULT_HARNESS else {}
        spec |= {"protocol": self.protocol, "baseURL": self.base_url, "model": self.model, "auth": auth}
        manifest = {
            "apiVersion": names.API_VERSION,
            "kind": names.KIND,
            "metadata": {"name": self.name} | ({"namespace": self.namespace} if self.namespace else {}),
            "spec": spec | {key: value for key, value in optional.items() if value},
        }
        try:
            endpoint = ModelEndpoint.model_validate(manifest)
        except ValidationError as error:
            flag = " --base-url replaces the URL." if any("baseURL" in each["loc"] for each in error.errors()) else ""
            raise NotImportable(f"It makes no valid endpoint: {summary(error)}.{flag}") from None
        self.notes += warning_lines(endpoint.spec)
        if _LOOPBACK.search(self.base_url):
            self.notes.append("In a pod, localhost is the pod itself: set baseURL to an address that pods can reach.")
        return manifest

    def _check_complete(self) -> None:
        """We never read a variable for it: it would be this shell's, and may hold a credential."""
        for what, value, flag in (("URL", self.base_url, "--base-url"), ("model", self.model, "--model")):
            if not value:
                raise NotImportable(f"It names no {what}. Pass one with {flag}.")
            if placeholder := _PLACEHOLDER.search(value):
                cause = (
                    f"Its {what} takes {placeholder[0][:80]} from outside the file, and an endpoint holds only text."
                )
                raise NotImportable(f"{cause} Pass the whole {what} with {flag}.")

    def _fitting_limits(self) -> dict[str, int]:
        limits = Limits().to_json() | self.limits
        if limits["maxTokens"] < limits["contextWindow"]:
            return self.limits
        fitting = limits["contextWindow"] // 4
        self.notes.append(f"maxTokens must be below contextWindow, so {limits['maxTokens']} became {fitting}.")
        return limits | {"maxTokens": fitting}


def manifests_of(results: list[Draft | Skipped], notes: list[str]) -> list[Json]:
    manifests, taken = [], set[tuple[str | None, str]]()
    secrets: dict[tuple[str | None, str], dict[str, str]] = {}
    for result in results:
        if isinstance(result, Skipped):
            notes.append(f"{result.what}: Not imported. {result.why}")
            continue
        stem, number = result.name[:59].rstrip("-."), 1
        while (result.namespace, result.name) in taken:
            result.name = f"{stem}-{(number := number + 1)}"
        try:
            manifests.append(result.finish())
        except NotImportable as error:
            notes.append(f"{result.name}: Not imported. {error}")
            continue
        taken.add((result.namespace, result.name))
        notes += [f"{result.name}: {line}" for line in dict.fromkeys(result.notes)]
        secrets.setdefault((result.namespace, result.secret_name), {}).update(result.new_keys)
    if commands := [_secret_command(*secret, keys) for secret, keys in secrets.items() if keys]:
        notes.append("\n  ".join([f"Then create the {'Secrets' if commands[1:] else 'Secret'}:", *commands]))
    return manifests


def _secret_command(namespace: str | None, name: str, keys: dict[str, str]) -> str:
    """It stops at a variable that is not set, and so makes no empty key."""
    words = ["kubectl", "create", "secret", "generic", name, *(["-n", namespace] if namespace else [])]
    return " ".join([shlex.join(words), *(f'--from-literal={key}="${{{name}:?}}"' for key, name in keys.items())])


def may_be_credential(name: str, value: str) -> bool:
    """A harmless value in a Secret costs a command. A credential in Git costs a rotation."""
    return is_credential(name) or bool(_CREDENTIAL_VALUE.search(value))


def _is_variable(text: str | None) -> bool:
    """It goes into a shell command, and people paste a key where its variable's name belongs."""
    return bool(text and re.fullmatch(r"[A-Za-z_]\w*", text, re.ASCII) and not _CREDENTIAL_VALUE.search(text))


def _as_variable(text: str) -> str:
    return re.sub(r"^(?=\d)", "_", variable_suffix(text))


def distinct(names: Iterable[str]) -> list[str]:
    """A name that is taken gets a number."""
    taken: dict[str, None] = {}
    repeats = Counter[str]()
    for name in names:
        candidate = name
        while candidate in taken:
            repeats[name] += 1
            candidate = f"{name[:56].rstrip('-')}-{repeats[name] + 1}"
        taken[candidate] = None
    return list(taken)


def object_name(text: str) -> str:
    return re.sub("[^a-z0-9]+", "-", text.lower()).strip("-")[:63].strip("-") or "model"
