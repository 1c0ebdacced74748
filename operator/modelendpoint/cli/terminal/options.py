"""Flags that several commands share, spelled as kubectl spells them."""

import functools
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import click

from modelendpoint.api import duration
from modelendpoint.api.harnesses import CAPABILITIES

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


class Access(NamedTuple):
    """The flags of `cluster`."""

    namespace: str | None = None
    context: str | None = None
    kubeconfig: str | None = None


def filenames(what: str, *, required: bool = False) -> Decorator:
    return click.option(
        "-f",
        "--filename",
        "filenames",
        multiple=True,
        required=required,
        type=click.Path(allow_dash=True, readable=False),
        metavar="FILE",
        help=f"{what}: a file, a folder, or - for stdin. May be repeated.",
    )


def output(*formats: str) -> Decorator:
    """The first format is the default."""
    choice = click.Choice(formats)
    return click.option("-o", "--output", type=choice, default=formats[0], show_default=True, help="Output format.")


def cluster(command: Command) -> Command:
    """Pass `access`."""

    @click.option("-n", "--namespace", type=namespace_name, metavar="NAME", help="Default: the context's namespace.")
    @click.option("--context", metavar="NAME", help="The kubeconfig's context. Default: the current one.")
    @click.option("--kubeconfig", type=click.Path(), help="The kubeconfig. Default: KUBECONFIG, or ~/.kube/config.")
    @functools.wraps(command)
    def run(namespace: str | None, context: str | None, kubeconfig: str | None, **others: object) -> None:
        command(access=Access(namespace, context, kubeconfig), **others)

    return run


def timeout(default: str | None, waits_for: str) -> Decorator:
    """Pass `seconds`."""
    return click.option(
        "--timeout",
        "seconds",
        type=duration.seconds,
        default=default,
        show_default=True,
        metavar="DURATION",
        help=f"How long to wait for {waits_for}.",
    )


secret_env = click.option(
    "--secret-env",
    multiple=True,
    metavar="[SECRET[/KEY]=]VARIABLE",
    help="Read a Secret's key from the environment variable of this name. May be repeated.",
)

all_namespaces = click.option("-A", "--all-namespaces", is_flag=True, help="Look in every namespace.")

dry_run = click.option("--dry-run", is_flag=True, help="Show the change, let the API server check it, write nothing.")


def namespace_name(name: str) -> str:
    if not re.fullmatch("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", name):
        raise ValueError("write a namespace in at most 63 lower-case letters, digits and -")
    return name


def harness(meaning: str, *, multiple: bool = False) -> Decorator:
    choice = click.Choice(list(CAPABILITIES), case_sensitive=False)
    return click.option("--harness", type=choice, multiple=multiple, help=meaning)
