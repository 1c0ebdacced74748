"""`status NAME --watch`: each change in a rollout, until it has ended."""

import math
from datetime import UTC, datetime

import click

from modelendpoint.api.base import Json
from modelendpoint.api.status import status_of
from modelendpoint.cli.cluster.endpoints import IS_IT_RUNNING, is_behind
from modelendpoint.cli.cluster.rollout import follow
from modelendpoint.cli.status.waves import wave_rows
from modelendpoint.cli.terminal.output import heading, marked, print_table
from modelendpoint.kube.client import Kube


async def watch(kube: Kube, name: str) -> bool:
    """Return whether it ended well."""
    shown: list[object] = []

    def show(endpoint: Json) -> None:
        status = status_of(endpoint)
        conditions = filter(None, (status.condition("Ready"), status.condition("RolledOut")))
        lines = [f"{each.type} ({each.reason}): {each.message}" for each in conditions if each.status != "True"]
        if is_behind(endpoint):
            lines = [f"The operator has not seen the current spec yet. If that lasts: {IS_IT_RUNNING}"]
        rows = wave_rows(status)
        if shown != [lines, rows]:
            shown[:] = lines, rows
            revision = status.verified.revision if status.verified else "none"
            heading(f"{datetime.now(UTC):%H:%M:%S} UTC, verified revision {revision}")
            for line in lines:
                click.echo(marked(None, line))
            if status.namespaces:
                print_table(rows)

    ending = await follow(kube, name, math.inf, show)
    assert ending  # Without a timeout, `follow` always returns an ending.
    click.echo(f"\n{marked(*ending)}")
    return ending.good
