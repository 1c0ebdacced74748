"""`modelendpoint bind`."""

import click

from modelendpoint.api import names
from modelendpoint.api.base import Json
from modelendpoint.cli.binding.plan import BindRequest
from modelendpoint.cli.binding.run import bind_one
from modelendpoint.cli.cluster.client import cluster_command, open_cluster
from modelendpoint.cli.cluster.endpoints import complete_endpoints, get_endpoint
from modelendpoint.cli.cluster.workload_ref import WorkloadRef, starts_with_kind
from modelendpoint.cli.cluster.workloads import selected_workloads
from modelendpoint.cli.terminal import options
from modelendpoint.cli.terminal.endpoint_ref import EndpointRef
from modelendpoint.cli.terminal.errors import Declined, Failure
from modelendpoint.cli.terminal.output import count, marked, print_json
from modelendpoint.kube.client import ApiError, Kube


@click.command(
    "bind",
    epilog="""\b
Examples:
  modelendpoint bind deployment/harness rits
  modelendpoint bind deployment/moca-supervisor rits --container supervisor
  modelendpoint bind deployment/agent platform/rits --harness codex
  modelendpoint bind -l app.kubernetes.io/part-of=agents rits
  modelendpoint bind ksvc/serverless-harness rits --take-over --dry-run""",
)
@click.argument("workload", metavar="[KIND/NAME]")
@click.argument("endpoint", metavar="[NAMESPACE/]ENDPOINT", required=False, shell_complete=complete_endpoints)
@click.option("-l", "--selector", metavar="SELECTOR", help="In place of KIND/NAME, every workload with these labels.")
@click.option("-c", "--container", "containers", multiple=True, metavar="NAME", help="The harness's container.")
@options.harness("The workload's client, where the endpoint has several.")
@click.option(
    "--harness-features", metavar="A,B", help="Of OpenAIResponses, ExtraBody and AnthropicHeaders, what this build has."
)
@click.option("--take-over", is_flag=True, help="Drop the workload's own model variables in the same write.")
@click.option("--replace", is_flag=True, help="Go ahead although a container that is bound now loses its env.")
@click.option("--force", is_flag=True, help="Take over even a tracked workload, or for an endpoint that is not Ready.")
@options.dry_run
@click.option("--wait/--no-wait", default=True, show_default=True, help="Wait until the workload holds the env.")
@options.timeout("1m", "the env")
@options.output("text", "json")
@cluster_command
async def command(
    workload: str,
    endpoint: str | None,
    selector: str | None,
    containers: tuple[str, ...],
    harness: str | None,
    harness_features: str | None,
    take_over: bool,
    replace: bool,
    force: bool,
    dry_run: bool,
    wait: bool,
    seconds: float,
    output: str,
    access: options.Access,
) -> None:
    """Label a live workload, so that the operator gives it an endpoint's verified env. Its pods roll once.

    KIND is deployment, statefulset, daemonset, cronjob, ksvc or scaledjob. A Job or a Pod needs the label in its
    manifest. A workload that could not take the env is left as it is. So is one that Argo CD, Flux or Helm tracks:
    --take-over prints the change for Git instead.

    An endpoint in another namespace has to be shared with this one. You need no right to read it. With --selector, one
    workload that is left alone does not stop the rest, and json is a list.

    A workload has one endpoint. Binding it again moves it to another, but takes the env out of a container only with
    --replace. It warns of what would keep the pods from using the route, such as a NetworkPolicy.

    Exits with 0 when done, 1 if a workload was left alone or the wait ran out, and 2 if the command cannot run.
    """
    if (selector is None) == (endpoint is None):
        raise click.UsageError("Give either KIND/NAME or --selector, and then the endpoint.")
    if endpoint is None or (starts_with_kind(endpoint) and not starts_with_kind(workload)):
        workload, endpoint = endpoint or "", workload
    # Here --namespace is the workload's namespace, so it may differ from the endpoint's.
    endpoint_namespace, name = EndpointRef.parse(endpoint)
    annotations = {names.CONTAINERS_ANNOTATION: ",".join(containers), names.FEATURES_ANNOTATION: harness_features}
    annotations[names.HARNESS_ANNOTATION] = harness
    given = {key: value for key, value in annotations.items() if value}
    named = WorkloadRef.parse(workload) if selector is None else None
    async with open_cluster(access) as kube:
        elsewhere = endpoint_namespace if endpoint_namespace != kube.namespace else None
        refs = [named] if named else await selected_workloads(kube, selector or "")
        requests = [BindRequest(ref, name, given, take_over, replace, force, dry_run, elsewhere) for ref in refs]
        if named:
            await bind_one(kube, requests[0], seconds if wait else 0, print_json if output == "json" else None)
        else:
            if not elsewhere:
                await get_endpoint(kube, name)  # One error, and not one for each workload.
            await _bind_each(kube, requests, seconds if wait else 0, as_json=output == "json")


async def _bind_each(kube: Kube, requests: list[BindRequest], wait_seconds: float, *, as_json: bool) -> None:
    changes: list[Json] = []
    left = 0
    for request in requests:
        try:
            await bind_one(kube, request, wait_seconds, changes.append if as_json else None)
        except (Failure, ApiError) as error:
            left += 1
            click.echo(marked(False, str(error) if isinstance(error, Failure) else f"{request.ref}: {error}"), err=True)
    if as_json:
        print_json(changes)
    if left:
        raise Declined(f"Of {count(len(requests), 'workload')}, {left} could not be bound.")
