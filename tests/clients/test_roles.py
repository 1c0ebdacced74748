"""Each real client asks the role's model for that role's work, and the sniff asks it the same."""

import json

import pytest

from modelendpoint.harness.render import files_of
from tests.clients.running import run_client
from tests.clients.trial import Trial
from tests.clients.whole import SUBAGENT, SUBTASK, TASK, USES, call
from tests.sniff import wire
from tests.sniff.server import MODEL, reply

SPEC = {"models": {"small": {"model": "tiny"}, "subagent": {"model": "helper"}}}
# In a run without a terminal, only a hook makes Claude Code use its small model.
HOOK = {
    "hooks": {"Stop": [{"hooks": [{"type": "prompt", "prompt": "Is it done?"}]}]},
    "permissions": {"allow": ["Agent"]},
}
CASES = {
    "claude-code": (
        wire.MESSAGES,
        [call("Agent", description="Side", prompt=SUBTASK, model="haiku", run_in_background=False)],
        {"tiny", "helper"},
    ),
    "codex": (wire.RESPONSES, [call("spawn_agent", message=SUBTASK), call("exec_command", cmd="sleep 3")], {"helper"}),
    "opencode": (wire.CHAT, USES["opencode"][SUBAGENT], {"tiny", "helper"}),
}


def asked_of_roles(route):
    """For each role's model, whether it is offered tools, and the request's fields."""
    others = (seen.body for seen in route.posts if seen.body["model"] != MODEL)
    return {(body["model"], bool(body.get("tools")), frozenset(body)) for body in others}


@pytest.mark.parametrize("harness", CASES)
def test_a_client_uses_the_models_of_its_roles(harness, server):
    protocol, calls, models = CASES[harness]
    left = list(calls)

    def script(seen):
        if not seen.protocol:
            return None
        response = reply(seen, left.pop(0) if left and seen.body["model"] == MODEL else wire.Text("Done."))
        response.body = response.body.replace(b'"spawn_agent"', b'"spawn_agent", "namespace": "multi_agent_v1"')
        return response

    trial, theirs = Trial(server, harness, protocol, spec=SPEC), server.add(script)
    files = files_of(trial.entries(theirs.url)) | {".claude/settings.json": json.dumps(HOOK)}
    done = run_client(harness, TASK, trial.env(theirs.url), files, [server.server_port])
    verdict, ours = trial.sniff()

    assert (done.returncode, verdict.ready) == (0, True), (done.stdout, verdict)
    assert {(model, has_tools) for model, has_tools, _ in asked_of_roles(theirs)} == {
        (it, it == "helper") for it in models
    }
    assert asked_of_roles(ours) == asked_of_roles(theirs)
