"""What the readers of a client's env share. Each function takes a part of the route from `draft.env`."""

import json
from collections.abc import Sequence

from modelendpoint.api.base import Json
from modelendpoint.cli.importing.container_env import ContainerEnv, is_hidden, secret_in, why_hidden
from modelendpoint.cli.importing.draft import MODEL, URL, Draft
from modelendpoint.cli.importing.refusals import NotImportable


def text_for(draft: Draft, what: str, variable: str) -> str:
    """The URL or the model in a variable. Empty if it is out of sight, and the draft then knows why."""
    value = draft.env.get(variable).strip()
    if is_hidden(value):
        draft.missing[what] = why_hidden(variable, value)
        return ""
    return value


def carry_url(draft: Draft, variables: Sequence[str], vendors_url: str) -> None:
    if variable := draft.env.first_set(*variables):
        draft.base_url = text_for(draft, URL, variable)
    elif draft.env.has_unseen_sources:
        # To guess the vendor's URL could send a gateway's key there.
        draft.missing[URL] = f"{variables[0]} is not in sight, and envFrom may set it."
    else:
        draft.base_url = vendors_url


def carry_model(draft: Draft, variables: Sequence[str], otherwise: str) -> None:
    """`otherwise` is the cause to name if none of them is set."""
    if variable := draft.env.first_set(*variables):
        draft.model = text_for(draft, MODEL, variable)
    else:
        draft.missing[MODEL] = otherwise


def carry_limits(draft: Draft, context_window: str, max_tokens: str) -> None:
    for field, variable in (("contextWindow", context_window), ("maxTokens", max_tokens)):
        if is_hidden(text := draft.env.get(variable)):
            draft.notes.append(f"{why_hidden(variable, text)} It is not carried over: set limits.{field}.")
        elif text:
            try:
                draft.limits |= {field: tokens} if (tokens := int(float(text))) else {}
            except (ValueError, OverflowError):
                draft.notes.append(f"{variable} is not carried over: it is no number, so the harness ignores it.")


def header_lines(draft: Draft, variable: str) -> dict[str, str]:
    """The headers in `Name: value` lines."""
    headers = {}
    for line in draft.env.get(variable).splitlines():
        name, colon, value = (part.strip() for part in line.partition(":"))
        if is_hidden(name):
            draft.notes.append(f"{variable} is not carried over, as it is in a Secret. Add its headers.")
        elif colon:
            headers[name] = value
        elif name:
            draft.notes.append(f"A line of {variable} is not carried over: it is not `Name: value`.")
    return headers


def carry_headers(draft: Draft, headers: dict[str, str]) -> None:
    """Call it once the draft has its key. An endpoint that has a bearer token can send no second key."""
    # Authorization goes first, as it may become that token.
    for name, value in sorted(headers.items(), key=lambda header: header[0].lower() != "authorization"):
        is_key = name.lower() == "authorization" or (name.lower(), draft.protocol) == ("x-api-key", "anthropic")
        if is_key and (draft.token or draft.has_header(name.lower())):
            draft.notes.append(f"The header {name} is not carried over: the key replaces it.")
        elif (
            name.lower() == "authorization"
            and value.startswith("Bearer ")
            and (ref := secret_in(value.removeprefix("Bearer ")))
        ):
            draft.token = ref
        else:
            draft.add_header(name, value)


def carry_body(draft: Draft, variable: str) -> None:
    if is_hidden(draft.env.get(variable)):
        draft.notes.append(f"{variable} is not carried over: it may hold a credential. Add extraBody yourself.")
    else:
        draft.add_body(json_object(draft.env, variable), variable)


def json_object(env: ContainerEnv, variable: str) -> Json:
    try:
        value = json.loads(env.get(variable) or "{}")
    except (ValueError, RecursionError):
        value = env.visible(variable)
    if not isinstance(value, dict):
        raise NotImportable(f'{variable} is not a JSON object. Write it as {{"name": "value"}}.')
    return value
