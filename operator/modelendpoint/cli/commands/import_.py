"""`modelendpoint import`."""

import asyncio

import click

from modelendpoint.cli.files.documents import read
from modelendpoint.cli.files.writer import print_objects
from modelendpoint.cli.importing import find
from modelendpoint.cli.importing.draft import Draft
from modelendpoint.cli.importing.manifests import manifests_of
from modelendpoint.cli.importing.workload import Given
from modelendpoint.cli.terminal import options
from modelendpoint.cli.terminal.endpoint_ref import EndpointRef
from modelendpoint.cli.terminal.errors import Declined, Failure
from modelendpoint.cli.terminal.output import note


@click.command(
    "import",
    epilog="""\b
Examples:
  modelendpoint import deployment/harness > harness-model.yaml
  modelendpoint import configmap/litellm > endpoints.yaml
  modelendpoint import -f service.yaml --base-url https://litellm.example.com
  modelendpoint import -f ~/.pi/agent/models.json > endpoints.yaml
  modelendpoint import -f ~/.codex/config.toml > codex.yaml
  modelendpoint import -f litellm.yaml coder --harness opencode""",
)
@click.argument("workload", required=False, metavar="[KIND/NAME | NAME]")
@options.filenames("Workloads, ConfigMaps, or another tool's config")
@click.option("--name", metavar="[NAMESPACE/]NAME", help="The endpoint's name. Default: the workload's or the model's.")
@click.option("--base-url", metavar="URL", help="The URL, where a Secret held it.")
@click.option("--model", metavar="ID", help="The model's id, where a Secret held it or none was set.")
@options.harness("The harness. Default: the one whose file or variables it has, or else moca.")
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

    It reads the variables of moca, Claude Code, OpenCode and OpenAI's and Anthropic's SDKs. It reads Claude Code's
    settings.json, Codex's config.toml, opencode.json, Pi's models.json and LiteLLM's config.yaml, each also in a
    ConfigMap, and kagent's ModelConfig. NAME chooses one provider or one endpoint of such a file.

    References to Secrets are kept. A credential that stands inline is never copied: it becomes a reference, and the
    command that creates its Secret is printed. That, and all that cannot be carried over, goes to stderr.

    Exits with 0 if it printed an endpoint, 1 if it could make none, and 2 if the command cannot run.
    """
    if name:
        namespace, name = EndpointRef.resolve(name, access)
        access = access._replace(namespace=namespace)
    given = Given(access.namespace, container, harness, bool(model))
    if filenames:
        documents, problems = read(filenames, other_tools=True)
        if problems:
            raise Declined("\n".join(map(str, problems)))
        found = find.in_files(documents, ", ".join(filenames), workload, given)
    elif workload:
        found = asyncio.run(find.in_cluster(access, workload, given))
    else:
        raise click.UsageError("Name a live workload, such as deployment/harness, or a file with -f.")

    results = [result for each in found for result in each.results]
    remarks = list(dict.fromkeys(line for each in found for line in each.notes))
    drafts = [result for result in results if isinstance(result, Draft)]
    choices = ", ".join(dict.fromkeys(draft.name for draft in drafts if draft.provider))
    choose = f"Add one of these to the command: {choices}." if choices else "Add KIND/NAME to choose."
    if (name or model) and len(drafts) > 1:
        raise Failure(f"--name and --model fit one endpoint, and there are {len(drafts)}. {choose}")
    if base_url and len({draft.base_url or base_url for draft in drafts}) > 1:
        raise Failure(f"--base-url fits one server, and the file names several. {choose}")
    for draft in drafts:
        draft.name, draft.base_url, draft.model = name or draft.name, base_url or draft.base_url, model or draft.model
        draft.harness = harness or draft.harness
    notes: list[str] = []
    manifests = manifests_of(results, notes)
    if not manifests:
        raise Declined("\n".join(notes + remarks))
    print_objects(output, *manifests)
    for line in remarks + notes:
        note(line)
