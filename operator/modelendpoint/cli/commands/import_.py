"""`modelendpoint import`."""

import asyncio

import click

from modelendpoint.cli.cluster.workload_ref import WorkloadRef
from modelendpoint.cli.files.documents import read
from modelendpoint.cli.files.writer import print_objects
from modelendpoint.cli.importing import find
from modelendpoint.cli.importing.draft import Draft, Skipped, manifests_of
from modelendpoint.cli.importing.formats import reader_of
from modelendpoint.cli.terminal import options
from modelendpoint.cli.terminal.endpoint_ref import EndpointRef
from modelendpoint.cli.terminal.errors import Declined, Failure
from modelendpoint.cli.terminal.output import note
from modelendpoint.projection.kinds import kind_of


@click.command(
    "import",
    epilog="""\b
Examples:
  modelendpoint import deployment/harness > harness-model.yaml
  modelendpoint import -f service.yaml --base-url https://litellm.example.com
  modelendpoint import -f ~/.pi/agent/models.json > endpoints.yaml
  modelendpoint import -f ~/.codex/config.toml > codex.yaml
  modelendpoint import -f litellm.yaml coder --harness opencode""",
)
@click.argument("workload", required=False, metavar="[KIND/NAME | NAME]")
@options.filenames("Workloads, or another tool's config")
@click.option("--name", metavar="[NAMESPACE/]NAME", help="The endpoint's name. Default: the workload's or the model's.")
@click.option("--base-url", metavar="URL", help="The URL, where a Secret held it.")
@click.option("--model", metavar="ID", help="The model's id, where a Secret held it or none was set.")
@options.harness("The harness. Default: the one whose file it is, or else moca.")
@click.option("-c", "--container", metavar="NAME", help="The harness's container.")
@options.output("yaml", "json")
@options.cluster
def command(
    workload: str | None,
    filenames: tuple[str, ...],
    name: str | None,
    base_url: str | None,
    model: str | None,
    harness: str | None,
    container: str | None,
    output: str,
    access: options.Access,
) -> None:
    """Print ModelEndpoints for a hand-configured workload, live or in a file, or for another tool's config.

    It reads Claude Code's settings.json, Codex's config.toml, opencode.json, Pi's models.json, LiteLLM's config.yaml
    and kagent's ModelConfig. NAME chooses one provider or one endpoint of such a file.

    References to Secrets are kept. A credential that stands inline is never copied: it becomes a reference, and the
    command that creates its Secret is printed. That, and all that cannot be carried over, goes to stderr.

    Exits with 0 if it printed an endpoint, 1 if it could make none, and 2 if the command cannot run.
    """
    if name:
        namespace, name = EndpointRef.resolve(name, access)
        access = access._replace(namespace=namespace)
    notes: list[str] = []
    given = find.Given(access.namespace, container, base_url or "", model or "")
    if filenames:
        results = _in_files(filenames, workload, given, notes)
    elif workload:
        results = [asyncio.run(find.in_cluster(access, WorkloadRef.parse(workload), given))]
    else:
        raise click.UsageError("Name a live workload, such as deployment/harness, or a file with -f.")

    drafts = [result for result in results if isinstance(result, Draft)]
    choices = ", ".join(dict.fromkeys(draft.name for draft in drafts if draft.provider))
    choose = f"Add one of these to the command: {choices}." if choices else "Add KIND/NAME to choose."
    if (name or model) and len(drafts) > 1:
        raise Failure(f"--name and --model fit one endpoint, and there are {len(drafts)}. {choose}")
    if base_url and len({draft.base_url for draft in drafts}) > 1:
        raise Failure(f"--base-url fits one server, and the file names several. {choose}")
    for draft in drafts:
        draft.name, draft.base_url, draft.model = name or draft.name, base_url or draft.base_url, model or draft.model
        draft.harness = harness or draft.harness
    manifests = manifests_of(results, notes)
    if not manifests:
        raise Declined("\n".join(notes))
    print_objects(output, *manifests)
    for line in notes:
        note(line)


def _in_files(
    filenames: tuple[str, ...], named: str | None, given: find.Given, notes: list[str]
) -> list[Draft | Skipped]:
    documents, problems = read(filenames, other_tools=True)
    if problems:
        raise Declined("\n".join(map(str, problems)))
    listed = [
        result
        for document in documents
        if (reader := reader_of(document))
        for result in reader(document, given.namespace, notes)
    ]
    results = [result for result in listed if not named or named.lower() in _names_of(result)]
    if any(kind_of(document.value) for document in documents) and not (named and results):
        ref = WorkloadRef.parse(named) if named else None
        as_written = find.in_files(documents, ref, given._replace(base_url="")) if given.base_url else []
        if len({each.base_url for each in as_written if isinstance(each, Draft)}) > 1:
            raise Failure("--base-url fits one server, and the workloads name several. Add KIND/NAME to choose.")
        results = find.in_files(documents, ref, given) + results
    if not results:
        sought = named or "workload with model variables, and no list of models,"
        found = ", ".join(result.name for result in listed if isinstance(result, Draft))
        fix = f"Choose from: {found}." if found else "Check the file and the name."
        raise Declined(f"There is no {sought} in {', '.join(filenames)}. {fix}")
    return results


def _names_of(result: Draft | Skipped) -> list[str]:
    if isinstance(result, Skipped):
        return [result.what.lower()]
    qualified = str(EndpointRef(result.namespace, result.name))
    return [name.lower() for name in (result.name, qualified, result.provider, f"{result.provider}/{result.model}")]
