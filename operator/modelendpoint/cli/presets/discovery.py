"""`init --discover`: what a server says of its models."""

import os

from modelendpoint.api.spec import ModelEndpoint
from modelendpoint.cli.cluster.sources import Sources, from_variables
from modelendpoint.cli.presets import Preset
from modelendpoint.cli.sniffing.manifests import connection_of
from modelendpoint.cli.terminal.errors import Failure, did_you_mean
from modelendpoint.cli.terminal.options import Access
from modelendpoint.cli.terminal.output import note
from modelendpoint.cli.terminal.progress import progress
from modelendpoint.harness.base import ConfigError
from modelendpoint.harness.render import render
from modelendpoint.harness.resolve import secret_refs
from modelendpoint.sniff import loop
from modelendpoint.sniff.models import ModelsUnavailable, list_models

MODELS_SHOWN = 30


def discovered(
    preset: Preset, endpoint: ModelEndpoint, named: str | None, access: Access, secret_env: tuple[str, ...]
) -> Preset:
    """The preset with the server's model and limits. `endpoint` says how to reach it."""
    sources = Sources([], access, from_variables(secret_env, secret_refs(render(endpoint.spec))))
    try:
        connection = loop.run(connection_of(endpoint, sources, os.environ.get("NODE_EXTRA_CA_CERTS")))
        with progress(f"Asking {preset.base_url} for its models"):
            served = {model.id: model for model in loop.run(list_models(connection))}
    except ConfigError as error:
        raise Failure(str(error)) from None
    except ModelsUnavailable as error:
        raise Failure(
            f"The server gave no list of models. {error}\n"
            "Check --base-url and the key (--secret-env), or pass --model in place of --discover."
        ) from None

    listed = ", ".join(list(served)[:MODELS_SHOWN]) + ", ..." * (len(served) > MODELS_SHOWN)
    if not served:
        raise Failure("The server lists no model. Load one, or pass --model in place of --discover.")
    if not named and len(served) > 1:
        raise Failure(f"The server has {len(served)} models. Choose one with --model: {listed}")
    model = served.get(named or next(iter(served))) or served.get(f"{named}:latest")
    if not model:
        raise Failure(f"The server does not list {named}.{did_you_mean(named or '', served)} It has: {listed}")
    stated = f"a window of {model.window} tokens" if model.window else "no stated window: check limits.contextWindow"
    note(f"Found {model.id}, with {stated}.")
    return preset._replace(
        model=model.id,
        context_window=model.window or preset.context_window,
        max_tokens=min(preset.max_tokens, model.max_output or preset.max_tokens),
    )
