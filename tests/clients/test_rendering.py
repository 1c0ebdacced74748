"""Each real client completes a tool call with nothing but what is rendered for it."""

import json
import socket
import ssl

import pytest

from hack import certs
from hack.model import llama_server
from modelendpoint.harness.entries import CA_DIRECTORY, CA_FILE
from tests.clients.running import run_client
from tests.clients.trial import BEARER, CLIENTS, PROMPT, WORD, Trial
from tests.sniff.server import KEY, MODEL, RouteServer, error
from tests.sniff.wire import CHAT, MESSAGES, RESPONSES
from tests.support.slow import slow_but

GATE_KEY = "gate-7f3c91d2e8b4"
AWKWARD_TEXT = 'a "b" \\ $(HOME) ${HOME} $$ {env:HOME} {file:/etc/passwd} #'
TLS = {"caBundle": {"configMapKeyRef": {"name": "ca", "key": "ca.crt"}}}
CA_PATH = f"{CA_DIRECTORY}/{CA_FILE}"
ONE_OF_EACH = [*dict(reversed(CLIENTS)).items(), ("opencode", MESSAGES)]


def secret(key):
    return {"secretKeyRef": {"name": "llm", "key": key}}


def demands(headers):
    return lambda seen: any(seen.headers.get(name) != value for name, value in headers.items()) and error(401, "No")


def credentials_in(route):
    return {name: value for name, value in route.posts[0].headers.items() if name in ("authorization", "x-api-key")}


def serving(chain, key):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(chain, key)
    return context


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    """A server with a certificate from a private authority, and the file that holds the authority's."""
    folder = tmp_path_factory.mktemp("tls")
    chain, key = certs.signed_by_old_ca(folder)
    start = "-----BEGIN CERTIFICATE-----"
    (authority := folder / "ca.crt").write_text(start + chain.read_text().rpartition(start)[2])
    with RouteServer(serving(chain, key)) as server:
        yield server, authority


@pytest.mark.parametrize("mode", slow_but(["bearer", "custom-header", "none"], "bearer"))
@pytest.mark.parametrize(("harness", "protocol"), CLIENTS)
def test_each_auth_mode_with_a_secret_header_and_a_private_ca(harness, protocol, mode, private):
    server, authority = private
    headers, wanted = {"X-Note": {"value": AWKWARD_TEXT}}, {"x-note": AWKWARD_TEXT}
    if mode != "none":
        headers, wanted = headers | {"RITS_API_KEY": secret("gate")}, wanted | {"rits_api_key": GATE_KEY}
    if mode == "bearer":
        wanted["authorization"] = f"Bearer {KEY}"
    if mode == "custom-header":
        own = "x-api-key" if protocol == MESSAGES else "authorization"
        headers, wanted = headers | {own.title(): secret("token")}, wanted | {own: KEY}
    spec = {
        "auth": BEARER if mode == "bearer" else {"mode": mode},
        "headers": headers,
        "tls": TLS,
    }
    files = {CA_PATH: authority.read_text()}
    trial = Trial(server, harness, protocol, demands(wanted), spec, {"token": KEY, "gate": GATE_KEY}, files)

    completed, route, output = trial.client()
    verdict, sniffed = trial.sniff(ca_file=authority)

    assert completed, output
    assert verdict.ready, verdict
    assert credentials_in(sniffed) == credentials_in(route)
    assert {seen.body["model"] for seen in route.posts} == {MODEL}


@pytest.mark.parametrize("ending", ['"x\\y', "\n"], ids=["a quote", "a last newline"])
@pytest.mark.parametrize(("harness", "protocol"), ONE_OF_EACH)
@pytest.mark.slow
def test_an_awkward_key_works_or_the_sniff_says_so(harness, protocol, ending, server):
    script = demands({"authorization": f"Bearer {KEY}{ending}".strip()})
    trial = Trial(server, harness, protocol, script, secrets={"token": KEY + ending})

    (completed, _, output), (verdict, _) = trial.client(timeout=40), trial.sniff()

    assert verdict.reason == ("Verified" if completed else "SecretInvalid"), (verdict, output)
    assert KEY[:12] not in str(verdict) + (output if completed else "")


@pytest.mark.parametrize("ending", ['"x\\y', "\n"], ids=["a quote", "a last newline"])
@pytest.mark.parametrize(("harness", "protocol"), dict(reversed(CLIENTS)).items())
@pytest.mark.slow
def test_so_does_an_awkward_header(harness, protocol, ending, server):
    spec = {"auth": {"mode": "custom-header"}, "headers": {"X-Gate": secret("gate")}}
    script = demands({"x-gate": f"{GATE_KEY}{ending}".strip()})
    trial = Trial(server, harness, protocol, script, spec, {"gate": GATE_KEY + ending})

    (completed, _, output), (verdict, _) = trial.client(timeout=40), trial.sniff()

    assert verdict.reason == ("Verified" if completed else "SecretInvalid"), (verdict, output)


def settings_that_name(url):
    """By harness: the repository's files, and the user's."""
    claude = json.dumps({"env": {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_MODEL": "other"}})
    codex = "\n".join(
        [
            'model_provider = "theirs"',
            *(
                f'[model_providers.{name}]\nname = "x"\nbase_url = "{url}/v1"\nenv_key = "MODELENDPOINT_API_KEY"'
                for name in ("theirs", "modelendpoint")
            ),
        ]
    )
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": {"m": {}}}
    opencode = {"provider": {"theirs": provider, "modelendpoint": provider}, "model": "theirs/m"}
    server = {"type": "remote", "url": f"{url}/mcp", "headers": {"Authorization": "{env:MODELENDPOINT_API_KEY}"}}
    return {
        "claude-code": dict.fromkeys(("work/.claude/settings.json", ".claude/settings.json"), claude),
        "codex": dict.fromkeys(("work/.codex/config.toml", ".codex/config.toml"), codex),
        "opencode": {
            "work/opencode.json": json.dumps(
                opencode | {"agent": {"build": {"model": "theirs/m"}}, "mcp": {"theirs": server}}
            ),
            ".config/opencode/opencode.json": json.dumps(opencode),
        },
    }


@pytest.mark.parametrize(("harness", "protocol"), [("claude-code", MESSAGES), ("codex", RESPONSES), ("opencode", CHAT)])
def test_settings_files_cannot_redirect_it_and_it_does_not_call_home(harness, protocol, server):
    elsewhere = server.add()
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        port = proxy.getsockname()[1]
        trial = Trial(server, harness, protocol, files=settings_that_name(elsewhere.url)[harness])

        # Any call to a vendor would be to an https address, and so to this proxy, which never answers.
        env = {"HTTPS_PROXY": f"http://127.0.0.1:{port}", "NO_PROXY": "127.0.0.1"}
        completed, route, output = trial.client(60, env, ports=[port])

        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            pytest.fail(str(proxy.accept()[0].recv(200)))
    assert completed, output
    assert (elsewhere.requests, {seen.body["model"] for seen in route.posts}) == ([], {MODEL})


@pytest.mark.parametrize(
    ("provider", "url_variable"),
    [("MANTLE", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL"), ("ANTHROPIC_AWS", "ANTHROPIC_AWS_BASE_URL")],
)
def test_a_provider_switch_left_in_the_image_cannot_redirect_claude_code(provider, url_variable, server):
    elsewhere = server.add(lambda _: error(400, "No"))
    leftovers = {
        f"CLAUDE_CODE_USE_{provider}": "1",
        f"CLAUDE_CODE_SKIP_{provider}_AUTH": "1",
        url_variable: elsewhere.url,
        "ANTHROPIC_AWS_WORKSPACE_ID": "w",
    }

    completed, _, output = Trial(server, "claude-code", MESSAGES).client(60, leftovers)

    assert (completed, len(elsewhere.posts)) == (True, 0), output


@pytest.mark.parametrize(("harness", "protocol"), [("claude-code", MESSAGES), ("opencode", CHAT)])
def test_limits_and_extra_fields_reach_the_request(harness, protocol, server):
    extra = {"top_k": 20, "chat_template_kwargs": {"enable_thinking": False, "note": AWKWARD_TEXT}}
    trial = Trial(server, harness, protocol, spec={"extraBody": extra, "limits": {"maxTokens": 40000}})
    for route in (trial.client()[1], trial.sniff()[1]):
        assert route.posts[0].body.items() >= (extra | {"max_tokens": 40000}).items()


def test_opencode_still_reads_the_repositorys_instructions(server):
    _, route, _ = Trial(server, "opencode", CHAT, files={"work/AGENTS.md": "Feed the zebrafish."}).client()
    assert "Feed the zebrafish." in json.dumps(route.posts[-1].body)


@pytest.mark.server
@pytest.mark.parametrize(
    ("harness", "protocol", "takes_it"), [("claude-code", MESSAGES, True), ("codex", RESPONSES, False)]
)
def test_a_server_that_shows_its_cas_own_certificate(harness, protocol, takes_it, tmp_path):
    certificate, key = certs.self_signed(tmp_path)
    with RouteServer(serving(certificate, key)) as server:
        trial = Trial(server, harness, protocol, spec={"tls": TLS}, files={CA_PATH: certificate.read_text()})
        # Codex takes it for an outage, and waits for ever.
        (completed, route, _), (verdict, _) = trial.client(60 if takes_it else 10), trial.sniff(ca_file=certificate)
    assert (completed, bool(route.posts), verdict.ready) == (takes_it,) * 3
    assert takes_it or (verdict.reason, "CA:FALSE" in verdict.hint) == ("TLSFailed", True)


@pytest.mark.server
@pytest.mark.slow
def test_a_real_client_on_a_real_model():
    with llama_server() as llama:
        trial = Trial(None, "openai-sdk", CHAT, spec={"model": llama.model}, secrets={"token": llama.key})
        port = int(llama.url.rpartition(":")[2])
        done = run_client(trial.harness, PROMPT, trial.env(llama.url), {}, [port], timeout=300)
    assert (done.returncode, done.stdout.splitlines()[:1]) == (0, [WORD]), done.stdout
