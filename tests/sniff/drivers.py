"""Run the sniff, or Pi, on an env."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

from hack import tools
from modelendpoint.harness.base import Connection
from modelendpoint.harness.connection import connection_from_env
from modelendpoint.sniff.agent import FULL_PROMPT, TOOLS
from modelendpoint.sniff.protocols import PROTOCOLS
from modelendpoint.sniff.run import Options
from modelendpoint.sniff.stream import Stream
from modelendpoint.sniff.suite import sniff
from tests.support import pi

COMMAND = [str(Path(sys.executable).with_name("modelendpoint")), "sniff"]
AT_ONCE = 12


def run_sniff(env, timeout=60, **options):
    return asyncio.run(sniff([connection_from_env(env)], Options(timeout, **options)))


def run_sniffs(envs_and_timeouts, **options):
    async def run_all():
        slots = asyncio.Semaphore(AT_ONCE)

        async def run_one(env, seconds):
            async with slots:
                return await sniff([connection_from_env(env)], Options(seconds, **options))

        return await asyncio.gather(*(run_one(*pair) for pair in envs_and_timeouts))

    return asyncio.run(run_all())


def run_command(env, *arguments):
    return subprocess.run([*COMMAND, *arguments], env=env, capture_output=True, text=True, timeout=120)


def pi_env(env, word="PONG-1234"):
    """Makes pi-turn ask and answer as the sniff does."""
    prompt = f"Use your bash tool to run: echo {word}"
    agent = {"systemPrompt": FULL_PROMPT, "tools": [tool._asdict() for tool in TOOLS.values()]}
    asking = {"PI_TURN_AGENT": json.dumps(agent), "PI_TURN_PROMPT": prompt, "PI_TURN_TOOL_RESULT": f"{word}\n"}
    return {"PI_TURN_ALLOW_RESPONSES": "1", **asking, **env}


def run_pi(envs):
    """Pi's report for each env, from one process. `ok` is true for a usable call and two clean turns."""
    command = [tools.path("node"), Path(__file__).with_name("pi-many.mjs"), pi.directory() / "pi-turn.mjs"]
    done = subprocess.run(command, input=json.dumps(envs), env={}, capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout)


def read_stream(protocol, chunks):
    """What the sniff makes of a 200 with this body, without a network."""

    async def body():
        for chunk in chunks:
            yield chunk

    reader = PROTOCOLS[protocol].reader(Connection(protocol, "", "", {}))
    return asyncio.run(Stream(protocol, reader).read(body()))
