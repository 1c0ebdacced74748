"""A container in which moca is configured by hand, to an endpoint that makes it send the same requests."""

import json
import re
from pathlib import PurePosixPath

from modelendpoint.api import names
from modelendpoint.api.base import Json
from modelendpoint.api.credentials import is_credential
from modelendpoint.api.spec import KeyRef
from modelendpoint.cli.importing.container_env import ContainerEnv, is_hidden, secret_in
from modelendpoint.cli.importing.draft import Draft, NotImportable, may_be_credential
from modelendpoint.cli.presets import PRESETS
from modelendpoint.harness.base import PLACEHOLDER_KEY
from modelendpoint.harness.moca import HEADER_REFERENCE, KEY_VARIABLES, PROTOCOLS
from modelendpoint.harness.sdks import OPENAI_ACCOUNT_HEADERS

_LIMITS = {"contextWindow": "SH_MODEL_CONTEXT_WINDOW", "maxTokens": "SH_MODEL_MAX_TOKENS"}


def fill(draft: Draft, env: ContainerEnv, pod: Json, container: Json) -> None:
    """A `base_url` or `model` that the draft already has stands. Raises NotImportable."""
    custom = env.visible("SH_MODEL_CUSTOM") == "1"
    if not (draft.model or env.has_model_variables):
        raise NotImportable("It sets no model variable. Start from `modelendpoint init` instead.")
    api = env.visible("SH_MODEL_API") if custom and "SH_MODEL_API" in env.values else "anthropic"
    if api not in PROTOCOLS:
        raise NotImportable("SH_MODEL_API is not anthropic, openai-completions or openai-responses. Correct it.")
    draft.protocol = PROTOCOLS[api]
    draft.model = draft.model or env.visible("SH_MODEL", "Pass it with --model.")
    if not draft.model:
        raise NotImportable("SH_MODEL is not set, so the harness picks a model itself. Name it with --model.")
    if not custom:
        draft.notes.append(
            "SH_MODEL_CUSTOM is not 1, so the harness took this model's limits and thinking settings from its "
            "registry. They are not carried over: check limits."
        )
    if draft.protocol == "anthropic":
        _anthropic(draft, env, custom)
    else:
        _openai(draft, env)
    if custom:
        _limits(draft, env)
    _extra_body(draft, env)
    _ca_bundle(draft, env, pod, container)


def _anthropic(draft: Draft, env: ContainerEnv, custom: bool) -> None:
    if not custom and not env.values.get("ANTHROPIC_BASE_URL"):
        draft.base_url = draft.base_url or PRESETS["anthropic"].base_url
    _address(draft, env, "ANTHROPIC_BASE_URL", "SH_MODEL_BASE_URL")
    if not env.values.get("ANTHROPIC_BASE_URL"):
        draft.notes.append("An endpoint also sets ANTHROPIC_BASE_URL, so the tool fields that gateways reject will go.")
    if env.values.get("SH_MODEL_HEADERS") not in (None, "", "{}") and not env.values.get("ANTHROPIC_CUSTOM_HEADERS"):
        draft.notes.append("SH_MODEL_HEADERS is not carried over: under anthropic the harness ignores it.")
    for line in env.get("ANTHROPIC_CUSTOM_HEADERS").split("\n"):
        name, colon, value = (part.strip() for part in line.partition(":"))
        if colon:
            draft.headers[name] = _header(draft, env, name, value, "ANTHROPIC_CUSTOM_HEADERS")
        elif is_hidden(line):
            draft.notes.append("ANTHROPIC_CUSTOM_HEADERS is not carried over, as it is in a Secret. Add its headers.")
    if draft.headers:
        draft.notes.append(_needs("ANTHROPIC_CUSTOM_HEADERS", "AnthropicHeaders"))

    if env.values.get("ANTHROPIC_OAUTH_TOKEN"):
        draft.notes.append("An endpoint blanks ANTHROPIC_OAUTH_TOKEN, so requests will not be in their OAuth form.")
    if token := next((name for name in ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN") if env.get(name)), None):
        draft.token = _credential(draft, env.get(token), token)
        draft.headers = _without(draft.headers, "authorization", "x-api-key")
    elif (key := env.needed(variable := _key_variable(draft, env, "anthropic"))) not in ("", PLACEHOLDER_KEY):
        draft.headers = {"x-api-key": _credential(draft, key, variable)} | _without(draft.headers, "x-api-key")
    elif not key:
        draft.notes.append("It sets no credential, so the endpoint sends none.")


def _openai(draft: Draft, env: ContainerEnv) -> None:
    _address(draft, env, "SH_MODEL_BASE_URL", "OPENAI_BASE_URL")
    keyless = env.visible("SH_MODEL_AUTH") in ("custom-header", "none")
    # A sniff does not get these variables, so they become headers.
    table = {name: f"${{{variable}}}" for name, variable in OPENAI_ACCOUNT_HEADERS.items() if env.values.get(variable)}
    for name, given in (table | _json_object(env, "SH_MODEL_HEADERS")).items():
        template = given if isinstance(given, str) else json.dumps(given)
        value = HEADER_REFERENCE.sub(lambda reference: _referenced(draft, env, reference[1]), template)
        if name.lower() != "authorization":
            draft.headers = _without(draft.headers, name.lower())
            draft.headers[name] = _header(draft, env, name, value, "SH_MODEL_HEADERS")
        elif keyless:
            draft.notes.append("The header Authorization is not carried over: under this SH_MODEL_AUTH it is stripped.")
        elif value.startswith("Bearer "):
            meaning = "what follows `Bearer ` in the header Authorization in SH_MODEL_HEADERS"
            draft.token = secret_in(value.removeprefix("Bearer ")) or draft.new_secret("token", meaning)
        else:
            draft.headers[name] = _header(draft, env, name, value, "SH_MODEL_HEADERS")
    if env.get("SH_MODEL_AUTH") == "custom-header" and all(isinstance(it, str) for it in draft.headers.values()):
        # One of them is the credential, and nothing tells which.
        draft.headers = {name: _new_header(draft, name, "SH_MODEL_HEADERS") for name in draft.headers}
    if keyless or draft.token or draft.has_header("authorization"):
        return
    variable = _key_variable(draft, env, "openai")
    if key := env.needed(variable):
        draft.token = _credential(draft, key, variable)
    else:
        draft.notes.append(f"{variable} is not set, so the endpoint sends no bearer token.")


def _address(draft: Draft, env: ContainerEnv, *variables: str) -> None:
    for variable in variables:
        draft.base_url = draft.base_url or env.visible(variable, "Pass the URL with --base-url.").strip()
    if not draft.base_url:
        raise NotImportable(f"Neither {' nor '.join(variables)} is in sight. Pass the URL with --base-url.")


def _key_variable(draft: Draft, env: ContainerEnv, usual: str) -> str:
    provider = env.visible("SH_MODEL_PROVIDER") or usual
    variable = KEY_VARIABLES.get(provider, (f"{provider.upper().replace('-', '_')}_API_KEY",))[-1]
    if provider != usual:
        draft.notes.append(f"SH_MODEL_PROVIDER becomes {usual}. The key is still the one that was in {variable}.")
    return variable


def _referenced(draft: Draft, env: ContainerEnv, variable: str) -> str:
    if not (value := env.needed(variable)):
        draft.notes.append(f"SH_MODEL_HEADERS refers to {variable}, which is not set. It counts as empty.")
    return value


def _credential(draft: Draft, value: str, variable: str) -> KeyRef:
    return secret_in(value) or draft.new_secret(variable, f"the value of {variable} in the workload")


def _header(draft: Draft, env: ContainerEnv, name: str, value: str, variable: str) -> KeyRef | str:
    if ref := secret_in(value):
        return ref
    if is_hidden(value) or may_be_credential(name, value) or _holds_inline_credential(env, value):
        return _new_header(draft, name, variable)
    return value


def _new_header(draft: Draft, name: str, variable: str) -> KeyRef:
    return draft.new_secret(name, f"the whole value of the header {name} in {variable}")


def _holds_inline_credential(env: ContainerEnv, text: str) -> bool:
    variables = {name: value for name, value in env.values.items() if name != "SH_MODEL_AUTH" and len(value) > 5}
    return any(is_credential(name) and value in text for name, value in variables.items())


def _limits(draft: Draft, env: ContainerEnv) -> None:
    for field, variable in _LIMITS.items():
        if text := env.visible(variable):
            try:
                draft.limits |= {field: tokens} if (tokens := int(float(text))) else {}
            except (ValueError, OverflowError):
                draft.notes.append(f"{variable} is not carried over: it is no number, so the harness ignores it.")


def _extra_body(draft: Draft, env: ContainerEnv) -> None:
    text = env.get("SH_MODEL_EXTRA_BODY")
    keys = re.findall(r'"([^"]*)"\s*:\s*"', text)
    if is_hidden(text) or _holds_inline_credential(env, text) or any(map(is_credential, keys)):
        draft.notes.append("SH_MODEL_EXTRA_BODY is not carried over: it may hold a credential. Add extraBody yourself.")
    elif body := _json_object(env, "SH_MODEL_EXTRA_BODY"):
        draft.more["extraBody"] = body
        draft.notes.append(_needs("SH_MODEL_EXTRA_BODY", "ExtraBody"))


def _ca_bundle(draft: Draft, env: ContainerEnv, pod: Json, container: Json) -> None:
    if not (file := env.get("NODE_EXTRA_CA_CERTS")):
        return
    config_maps = {volume["name"]: volume.get("configMap") for volume in pod.get("volumes") or []}
    for mount in container.get("volumeMounts") or []:
        source = config_maps.get(mount["name"])
        if source and PurePosixPath(file).is_relative_to(mount["mountPath"]):
            path = str(PurePosixPath(mount.get("subPath") or "") / PurePosixPath(file).relative_to(mount["mountPath"]))
            key = next((item["key"] for item in source.get("items") or [] if item["path"] == path), path)
            draft.more["tls"] = {"caBundle": {"configMapKeyRef": {"name": source["name"], "key": key}}}
            return
    draft.notes.append("NODE_EXTRA_CA_CERTS is not carried over: no ConfigMap holds that file. Add tls.caBundle.")


def _json_object(env: ContainerEnv, variable: str) -> Json:
    text = env.get(variable)
    try:
        value = json.loads(text or "{}")
    except (ValueError, RecursionError):
        value = env.visible(variable)
    if not isinstance(value, dict):
        raise NotImportable(f'{variable} is not a JSON object. Write it as {{"name": "value"}}.')
    return value


def _needs(variable: str, feature: str) -> str:
    return (
        f"{variable} is carried over, but the stock harness ignores it. Remove it from the endpoint or, if your "
        f"build reads it, annotate the workload with {names.FEATURES_ANNOTATION}: {feature}."
    )


def _without(headers: dict[str, KeyRef | str], *unwanted: str) -> dict[str, KeyRef | str]:
    return {name: value for name, value in headers.items() if name.lower() not in unwanted}
