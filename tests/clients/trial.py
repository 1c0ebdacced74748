"""One spec on one scripted route, given to the real client or to the sniff."""

import json
import re
import subprocess
from dataclasses import dataclass, field, replace

from modelendpoint.api.harnesses import CAPABILITIES, DEFAULT_HARNESS
from modelendpoint.api.spec import Spec
from modelendpoint.harness.base import ConfigError
from modelendpoint.harness.entries import CA_DIRECTORY
from modelendpoint.harness.render import files_of, render
from modelendpoint.harness.resolve import resolve
from modelendpoint.sniff.verdict import Verdict
from tests.clients.running import run_client
from tests.sniff import wire
from tests.sniff.drivers import run_sniff
from tests.sniff.server import KEY, MODEL, healthy

WORD = "PONG-1234"
PROMPT = f"Use your bash tool to run: echo {WORD}"
CLIENTS = [
    (name, protocol) for name, able in CAPABILITIES.items() if name != DEFAULT_HARNESS for protocol in able.protocols
]
BEARER = {"mode": "bearer", "secretKeyRef": {"name": "llm", "key": "token"}}
# Scripted routes call the sniff's tool, `bash(command)`. These clients have other names for it.
RESPELLED = {
    "claude-code": {b'"bash"': b'"Bash"'},
    "codex": {b'"bash"': b'"exec_command"', b'\\"command': b'\\"cmd'},
}


@dataclass
class Trial:
    server: object
    harness: str
    protocol: str
    script: object = healthy
    spec: dict = field(default_factory=dict)
    secrets: dict = field(default_factory=lambda: {"token": KEY})
    """By their keys."""
    files: dict = field(default_factory=dict)
    """Besides those that are rendered."""

    def entries(self, url):
        url += "" if self.protocol == wire.MESSAGES else "/v1"
        spec = {"harness": self.harness, "protocol": self.protocol, "baseURL": url, "model": MODEL, "auth": BEARER}
        return render(Spec.model_validate(spec | self.spec))

    def env(self, url):
        return resolve(self.entries(url), lambda ref: self.secrets[ref.key])

    def sniff(self, timeout=60, ca_file=None, **options):
        """The verdict, and the route with the requests that it got."""
        route = self.server.add(self.script)
        env = {
            name: str(ca_file) if value.startswith(CA_DIRECTORY) else value
            for name, value in self.env(route.url).items()
        }
        try:
            return run_sniff(env, timeout, **options), route
        except ConfigError as error:
            return Verdict.of_config_error(error), route

    def client(self, timeout=120, env=None, ports=()):
        """Whether it ran the command, sent the result and ended well; the route; and what it printed.

        `env` stands for the image's and `envFrom`'s variables, which ours override.
        """
        route = self.server.add(self._in_the_clients_words)
        env = (env or {}) | self.env(route.url)
        files = files_of(self.entries(route.url)) | self.files
        try:
            done = run_client(self.harness, PROMPT, env, files, [self.server.server_port, *ports], timeout)
        except subprocess.TimeoutExpired as expired:
            return False, route, f"timed out: {expired.output}"
        return done.returncode == 0 and any(map(_holds_the_output, route.posts)), route, done.stdout

    def _in_the_clients_words(self, seen):
        response = self.script(seen) or healthy(seen)
        if not isinstance(response.body, bytes):
            return response
        return replace(response, body=in_the_words_of(self.harness, response.body))


def in_the_words_of(harness, reply):
    for ours, theirs in RESPELLED.get(harness, {}).items():
        reply = reply.replace(ours, theirs)
    return reply


def _holds_the_output(seen):
    """On a line of its own, where a command or an error that quotes one has more before it."""
    return bool(re.search(rf'("|\\n){WORD}("|\\n)', json.dumps(seen.history)))
