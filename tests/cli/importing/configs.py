"""The smallest config of each tool, and running `import` on one."""

import json
from pathlib import Path

from tests.cli.running import from_secret, run, write

INPUTS = Path(__file__).with_name("inputs")
URL = "https://llm.example.com/v1"


def bearer(secret, key="api-key"):
    return {"auth": {"mode": "bearer"} | from_secret(secret, key)}


def imported(file, *more, exits=0):
    result = run("import -o json -f", file, *more, exits=exits)
    printed = json.loads(result.stdout or '{"items": []}')
    specs = {each["metadata"]["name"]: each["spec"] for each in printed.get("items", [printed])}
    return specs, result.stderr


def as_file(content):
    return write("config.toml", content) if isinstance(content, str) else write("config.json", json.dumps(content))


def codex(provider, top=""):
    return f'model = "m"\nmodel_provider = "p"\n{top}\n[model_providers.p]\nbase_url = "{URL}"\n{provider}\n'


def opencode(npm="@ai-sdk/openai-compatible", **options):
    return {"provider": {"p": {"npm": npm, "options": {"baseURL": URL} | options, "models": {"m": {}}}}}


def litellm(model="hosted_vllm/m", **params):
    return {"model_list": [{"model_name": "a", "litellm_params": {"model": model, "api_base": URL} | params}]}


def claude(**env):
    return {"env": {"ANTHROPIC_BASE_URL": "https://llm.invalid", "ANTHROPIC_MODEL": "m"} | env}


def kagent(**spec):
    identity = {"apiVersion": "kagent.dev/v1alpha2", "kind": "ModelConfig", "metadata": {"name": "a"}}
    return identity | {"spec": {"model": "m", "apiKeySecret": "s", "apiKeySecretKey": "k"} | spec}


def pi(name="p", **provider):
    return {"providers": {name: {"models": [{"id": "m"}]} | provider}}


def config_map(data, name="tools", **metadata):
    texts = {key: it if isinstance(it, str) else json.dumps(it) for key, it in data.items()}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name} | metadata, "data": texts}


def unsaid(notes, *words):
    return [each for each in words if each not in notes]
