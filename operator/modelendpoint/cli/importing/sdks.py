"""The variables of a program on OpenAI's or Anthropic's SDK."""

from modelendpoint.api.harnesses import CHAT, RESPONSES
from modelendpoint.cli.importing.draft import URL, Draft
from modelendpoint.cli.importing.providers import BUILT_IN
from modelendpoint.cli.importing.refusals import NotImportable, expiring
from modelendpoint.cli.importing.variables import (
    carry_headers,
    carry_limits,
    carry_model,
    carry_url,
    header_lines,
    text_for,
)
from modelendpoint.harness import entries
from modelendpoint.harness.anthropic_sdk import KEY_VARIABLES
from modelendpoint.harness.sdks import OPENAI_ACCOUNT_HEADERS

# The SDK's own variable, and then those of LangChain and LiteLLM.
OPENAI_URLS = ("OPENAI_BASE_URL", "OPENAI_API_BASE")
ANTHROPIC_URLS = ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE")
AZURE_URL = "AZURE_OPENAI_ENDPOINT"
_USUAL_MODELS = ("LLM_MODEL", "MODEL_NAME", "MODEL_ID", "MODEL")


def fill_openai(draft: Draft) -> None:
    """Raises NotImportable."""
    env = draft.env
    draft.harness, draft.protocol = "openai-sdk", RESPONSES if env.get(entries.PROTOCOL) == RESPONSES else CHAT
    if not env.first_set(entries.PROTOCOL):
        draft.notes.append(f"If the program calls the Responses API, set protocol: {RESPONSES}.")
    account = {name: env.get(variable) for name, variable in OPENAI_ACCOUNT_HEADERS.items() if env.first_set(variable)}
    headers = account | header_lines(draft, "OPENAI_CUSTOM_HEADERS")
    if env.has("AZURE_OPENAI_") and not env.first_set(*OPENAI_URLS):
        _azure(draft)
    else:
        carry_url(draft, OPENAI_URLS, BUILT_IN["openai"].base_url)
        _add_model(draft, "OPENAI_MODEL", "OPENAI_MODEL_NAME", "OPENAI_DEFAULT_MODEL")
        _add_key(draft, "OPENAI_API_KEY", headers, "authorization")
    carry_headers(draft, headers)


def fill_anthropic(draft: Draft) -> None:
    draft.harness = "anthropic-sdk"
    carry_url(draft, ANTHROPIC_URLS, BUILT_IN["anthropic"].base_url)
    _add_model(draft, "ANTHROPIC_MODEL", "CLAUDE_MODEL")
    headers = header_lines(draft, "ANTHROPIC_CUSTOM_HEADERS")
    variable = draft.env.first_set(*KEY_VARIABLES) or KEY_VARIABLES[0]
    _add_key(draft, variable, headers, "authorization", "x-api-key")
    if draft.token and variable == "ANTHROPIC_API_KEY":
        draft.notes.append(f"The SDK sends {variable} as a bearer token. If the route wants x-api-key, use headers.")
    carry_headers(draft, headers)


def _azure(draft: Draft) -> None:
    if not draft.env.first_set("AZURE_OPENAI_API_KEY") and draft.env.first_set("AZURE_OPENAI_AD_TOKEN"):
        raise NotImportable(expiring("AZURE_OPENAI_AD_TOKEN"))
    draft.missing[URL] = f"{AZURE_URL} is not set."
    if url := text_for(draft, URL, AZURE_URL):
        draft.base_url = url.rstrip("/").partition("/openai/")[0].removesuffix("/openai") + "/openai/v1"
    _add_model(draft, "AZURE_OPENAI_DEPLOYMENT", "AZURE_OPENAI_DEPLOYMENT_NAME", "OPENAI_MODEL")
    draft.add_key("AZURE_OPENAI_API_KEY", "the resource's API key", "api-key")
    draft.notes.append("An endpoint sets OPENAI_BASE_URL, so the program must use OpenAI(), and not AzureOpenAI().")


def _add_model(draft: Draft, *own: str) -> None:
    """An SDK takes the model as an argument, so any variable for it is the program's own."""
    variables = (entries.MODEL, *own, *_USUAL_MODELS)
    carry_model(draft, variables, f"An SDK takes the model from the program's code, and {own[0]} is not set.")
    carry_limits(draft, entries.CONTEXT_WINDOW, entries.MAX_TOKENS)
    if (variable := draft.env.first_set(*variables)) not in (None, entries.MODEL):
        draft.notes.append(f"An endpoint does not set {variable}: have the program read {entries.MODEL}.")


def _add_key(draft: Draft, variable: str, headers: dict[str, str], *replacing: str) -> None:
    """A header line with one of the `replacing` names beats the key."""
    if not set(replacing).isdisjoint(map(str.lower, headers)):
        return
    if draft.env.needed(variable):
        draft.add_key(variable, f"the value of {variable} in the workload")
    else:
        draft.notes.append(f"{variable} is not set, so the endpoint sends no key. If the program has one, add auth.")
