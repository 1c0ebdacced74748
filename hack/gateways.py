"""Real gateways on loopback. Their calls to the outside are turned off, or they have no route out."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from hack import npm, tools
from hack.isolation import isolated
from hack.model import KEY, ModelServer, granite
from hack.process import Process, answers, free_port

LITELLM = "litellm[proxy]==1.108.22"
LITELLM_PINS = Path(__file__).with_name("litellm.txt")
# Unless told otherwise, LiteLLM downloads each of these at its start.
LITELLM_DOWNLOADS = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")

PACKAGES = Path(__file__).with_name("gateway-packages")
NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
user root;  # Counts only under root, where the default names a group that Debian lacks.
events {{ worker_connections {connections}; }}
http {{
  access_log off;
  client_body_temp_path body; proxy_temp_path proxy;
  fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  server {{
    listen 127.0.0.1:{port};
    {directives}
    location = /nginx-is-up {{ return 200; }}
    location / {{ proxy_pass {upstream}/; }}
  }}
}}
"""

OLLAMA_WINDOW = 4096
_MESSAGE = "<|start_of_role|>{{ .Role }}<|end_of_role|>{{ .Content }}<|end_of_text|>\n"
_ANSWER = "<|start_of_role|>assistant<|end_of_role|>"
_CALL = '<tool_call>\n{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}\n</tool_call>'
# Ollama takes the text that follows `if .ToolCalls` for the marker of a call.
_WITH_TOOLS = (
    "<|start_of_role|>system<|end_of_role|>{{ .System }}{{ if .Tools }}\n\n"
    "You have these tools:\n<tools>{{ range .Tools }}\n{{ json . }}{{ end }}\n</tools>\n\n"
    "To use one, write its name and arguments as JSON between tags, like this:\n"
    '<tool_call>\n{"name": "bash", "arguments": {"command": "ls"}}\n</tool_call>{{ end }}<|end_of_text|>\n'
    '{{ range .Messages }}{{ if eq .Role "tool" }}'
    "<|start_of_role|>user<|end_of_role|>\n<tool_response>\n{{ .Content }}\n</tool_response><|end_of_text|>\n"
    '{{ else if eq .Role "assistant" }}' + _ANSWER + "{{ .Content }}"
    "{{ if .ToolCalls }}{{ range .ToolCalls }}" + _CALL + "{{ end }}{{ end }}<|end_of_text|>\n"
    '{{ else if ne .Role "system" }}' + _MESSAGE + "{{ end }}{{ end }}" + _ANSWER
)
# Ollama's OpenAI routes ignore a Modelfile's temperature (ollama#17744), so top_k makes the replies repeatable.
_SETTINGS = "PARAMETER top_k 1\nPARAMETER num_thread 1\nPARAMETER num_predict 64"
OLLAMA_TEMPLATES = {
    "granite": _WITH_TOOLS,
    "granite-no-tools": "{{ range .Messages }}" + _MESSAGE + "{{ end }}" + _ANSWER,
}


@contextlib.contextmanager
def ollama_server() -> Iterator[ModelServer]:
    """Serves the test model as `granite`, and as `granite-no-tools` with a template that lacks tools."""
    address, ollama = f"127.0.0.1:{free_port()}", tools.path("ollama")
    with tempfile.TemporaryDirectory(prefix="ollama-") as folder:
        env = {
            "PATH": os.defpath,
            "HOME": folder,
            "OLLAMA_HOST": address,
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_CONTEXT_LENGTH": str(OLLAMA_WINDOW),
            "OMP_WAIT_POLICY": "passive",
        }
        with Process([ollama, "serve"], Path(folder, "log"), env) as process:
            process.wait_until(lambda: answers(f"http://{address}/api/version"))
            for name, template in OLLAMA_TEMPLATES.items():
                Path(folder, "Modelfile").write_text(f'FROM {granite()}\nTEMPLATE """{template}"""\n{_SETTINGS}\n')
                subprocess.run([ollama, "create", name], cwd=folder, env=env, check=True, capture_output=True)
            yield ModelServer(f"http://{address}", None, process, context_window=OLLAMA_WINDOW)


@contextlib.contextmanager
def litellm_proxy(model_list: list[dict], **general_settings: object) -> Iterator[ModelServer]:
    """The proxy with this `model_list`, and no database."""
    port, venv = free_port(), tools.cached("litellm", f"{LITELLM_PINS.read_text()} {sys.version}", _install_litellm)
    with tempfile.TemporaryDirectory(prefix="litellm-") as folder:
        config = Path(folder, "config.yaml")
        config.write_text(
            json.dumps({"model_list": model_list, "general_settings": {"master_key": KEY, **general_settings}})
        )
        env = {"PATH": os.defpath, "HOME": folder, "HF_HUB_OFFLINE": "1"}
        env |= {f"LITELLM_LOCAL_{name}": "True" for name in LITELLM_DOWNLOADS}
        command = [venv / "bin/litellm", "--config", config, "--host", "127.0.0.1", "--port", port]
        url = f"http://127.0.0.1:{port}"
        with Process(command, Path(folder, "log"), env, Path(folder)) as process:
            process.wait_until(lambda: answers(f"{url}/health/liveliness"), timeout=300)
            yield ModelServer(url, KEY, process)


def _install_litellm(folder: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/python", "-m", "pip", "install", "-q", "-c", LITELLM_PINS, LITELLM], check=True)


@contextlib.contextmanager
def nginx(upstream: ModelServer, directives: str = "", connections: int = 512) -> Iterator[ModelServer]:
    """A reverse proxy with nginx's defaults, but for these `directives` of its server block."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory(prefix="nginx-") as folder:
        config = Path(folder, "nginx.conf")
        config.write_text(
            NGINX_CONFIG.format(port=port, directives=directives, connections=connections, upstream=upstream.url)
        )
        command = [tools.path("nginx"), "-p", folder, "-c", config, "-e", "stderr"]
        with Process(command, Path(folder, "log")) as process:
            process.wait_until(lambda: answers(f"{url}/nginx-is-up"))
            yield replace(upstream, url=url, process=process)


@contextlib.contextmanager
def portkey(upstream: ModelServer, repaired: bool = True) -> Iterator[ModelServer]:
    """Callers send `portkey_headers`. Unless `repaired`, it has the @hono/node-server with which no stream works."""
    port, packages = free_port(), npm.installed(PACKAGES / ("portkey-repaired" if repaired else "portkey"))
    arguments = [packages / "node_modules/@portkey-ai/gateway/build/start-server.js", f"--port={port}", "--headless"]
    with tempfile.TemporaryDirectory(prefix="portkey-") as home, _node_gateway(arguments, home, port, upstream) as up:
        yield up


def portkey_headers(upstream: ModelServer) -> dict[str, str]:
    return {"x-portkey-provider": "openai", "x-portkey-custom-host": f"{upstream.url}/v1"}


@contextlib.contextmanager
def claude_code_router(upstream: ModelServer) -> Iterator[ModelServer]:
    """Speaks Messages to its callers and Chat Completions to `upstream`, which it knows as the provider `local`."""
    port, packages = free_port(), npm.installed(PACKAGES / "claude-code-router")
    model = f"local,{upstream.model}"
    provider = {
        "name": "local",
        "api_base_url": f"{upstream.url}/v1/chat/completions",
        "api_key": upstream.key,
        "models": [upstream.model],
    }
    settings = {"HOST": "127.0.0.1", "PORT": port, "APIKEY": upstream.key, "LOG": False}
    arguments = [packages / "node_modules/@musistudio/claude-code-router/dist/cli.js", "start"]
    with tempfile.TemporaryDirectory(prefix="claude-code-router-") as home:
        config = Path(home, ".claude-code-router", "config.json")
        config.parent.mkdir()
        config.write_text(json.dumps({**settings, "Providers": [provider], "Router": {"default": model}}))
        with _node_gateway(arguments, home, port, upstream) as gateway:
            yield replace(gateway, model=model)


@contextlib.contextmanager
def _node_gateway(arguments: list[object], home: str, port: int, upstream: ModelServer) -> Iterator[ModelServer]:
    url, env = f"http://127.0.0.1:{port}", {"PATH": os.defpath, "HOME": home, "TMPDIR": home}
    with (
        isolated([tools.path("node"), *arguments], serves=[port], reaches=[urlsplit(upstream.url).port]) as command,
        Process(command, Path(home, "log"), env, Path(home)) as process,
    ):
        process.wait_until(lambda: answers(url))
        yield replace(upstream, url=url, process=process)
