"""The real clients and the sniff hold only a token, and work through the gateway."""

import json
from dataclasses import replace

import pytest

from hack.certs import signed_by_old_ca
from modelendpoint.gateway.protocols import REQUEST_HEADERS
from modelendpoint.harness.entries import CA_DIRECTORY, CA_FILE
from tests.clients.trial import CLIENTS, Trial
from tests.clients.whole import FEATURES, LIMITS, converse, sniff_whole
from tests.gateway.running import TOKENS, running_gateway, upstream
from tests.sniff.server import KEY
from tests.sniff.wire import CHAT, MESSAGES, RESPONSES
from tests.support.slow import slow_if

AGENTS = [("claude-code", MESSAGES), ("codex", RESPONSES), ("opencode", CHAT), ("moca", MESSAGES)]
TOKEN = {"token": TOKENS["team-a"]}
# The gateway makes its own, or they say nothing to a server.
OF_THE_HOP = {"authorization", "x-api-key", "host", "connection", "accept-encoding", "content-length", "content-type"}


class Behind:
    """A scripted server, as it looks from the far side of a gateway."""

    def __init__(self, gateway, server, protocol):
        self._gateway, self._server, self._protocol, self.server_port = gateway, server, protocol, gateway.port

    def add(self, script):
        route = self._server.add(script)
        self._gateway.serve(upstream(route.url, self._protocol), protocol=self._protocol)
        return replace(route, url=f"{self._gateway.origin}/main")


@pytest.fixture(scope="module")
def with_tls(tmp_path_factory):
    chain, key = signed_by_old_ca(tmp_path_factory.mktemp("tls"))
    with running_gateway(certificate={"certFile": str(chain), "keyFile": str(key)}) as gateway:
        yield gateway, "".join(chain.read_text().rpartition("-----BEGIN")[1:])


@pytest.mark.parametrize("client", AGENTS, ids=" ".join)
def test_an_agent_holds_a_whole_conversation_and_the_sniff_agrees(client, gateway, server):
    trial = Trial(Behind(gateway, server, client[1]), *client, lambda model: model, LIMITS, TOKEN)

    (finished, _, route, output), (verdict, _) = converse(trial, FEATURES), sniff_whole(trial)

    assert (finished, verdict.ready) == (True, True), (output, verdict)
    assert {seen.headers["authorization"] for seen in route.posts} == {f"Bearer {KEY}"}
    assert KEY not in json.dumps(trial.env(route.url))


@pytest.mark.parametrize("client", slow_if(CLIENTS, lambda client: client[0] == "opencode"), ids=" ".join)
def test_a_client_runs_a_call_over_https(client, with_tls, server):
    gateway, authority = with_tls
    spec = {"tls": {"caBundle": {"configMapKeyRef": {"name": "ca", "key": "ca.crt"}}}}
    files = {f"{CA_DIRECTORY}/{CA_FILE}": authority}

    completed, _, output = Trial(
        Behind(gateway, server, client[1]), *client, spec=spec, secrets=TOKEN, files=files
    ).client()

    assert completed, output


@pytest.mark.parametrize("client", CLIENTS, ids=" ".join)
def test_each_header_of_a_client_is_passed_on(client, server):
    """tests/clients shows that the sniff has the real client's headers."""
    _, route = Trial(server, *client).sniff()
    assert [name for name in route.posts[0].headers.keys() - OF_THE_HOP if not REQUEST_HEADERS.fullmatch(name)] == []
