"""`modelendpoint validate`."""

import click

from modelendpoint.cli.files.documents import read
from modelendpoint.cli.terminal import options
from modelendpoint.cli.terminal.output import count, marked, plain, print_json
from modelendpoint.cli.validating.endpoints import check_endpoints, is_endpoint
from modelendpoint.cli.validating.warnings import lacking_features, warnings_about
from modelendpoint.cli.validating.workloads import check_workloads, endpoints_in_use, is_labelled


@click.command(
    "validate",
    epilog="""\b
Examples:
  modelendpoint validate -f rits.yaml
  modelendpoint validate -f clusters/prod/ -o json
  kustomize build overlays/prod | modelendpoint validate -f -""",
)
@options.filenames("Manifests")
@click.argument("more", nargs=-1, type=click.Path(allow_dash=True, readable=False), metavar="[FILE]...")
@click.option("-R", "--recursive/--no-recursive", default=True, show_default=True, help="Read subfolders too.")
@options.output("text", "json")
def command(filenames: tuple[str, ...], more: tuple[str, ...], recursive: bool, output: str) -> None:
    """Check manifests offline, and report each problem with its file, line and fix.

    Workloads that carry the label modelendpoint.dev/endpoint are checked against their endpoint, if the files hold
    it. Other kinds are skipped.

    Exits with 0 if all is valid, 1 if not, and 2 if a file is missing. A warning leaves a manifest valid.
    """
    if not filenames + more:
        raise click.UsageError("Name the manifests with -f FILE, -f FOLDER or -f - for stdin.")
    documents, problems = read(
        filenames + more, recursive=recursive, keep=lambda each: is_endpoint(each) or is_labelled(each)
    )
    valid, faults = check_endpoints(documents)
    problems += faults
    workloads = list(filter(is_labelled, documents))
    in_use = endpoints_in_use(workloads, valid)
    for document, endpoint in valid:
        lacking = () if endpoint.metadata.name in in_use else lacking_features(endpoint.spec)
        problems += [
            document.problem(path, text, "warning") for path, text in (*warnings_about(endpoint.spec), *lacking)
        ]
    problems += check_workloads(workloads, valid)

    problems.sort()
    errors = sum(problem.severity == "error" for problem in problems)
    endpoints = sum(map(is_endpoint, documents))
    if output == "json":
        found = {"endpoints": endpoints, "workloads": len(workloads)}
        print_json({"valid": not errors, **found, "problems": [problem._asdict() for problem in problems]})
    else:
        for problem in problems:
            click.echo(plain(str(problem)))
        checked = count(endpoints, "ModelEndpoint") + (f", {count(len(workloads), 'workload')}" if workloads else "")
        verdict = count(errors, "problem") if errors else "valid" if endpoints or workloads else "nothing to check"
        click.echo(marked(not errors, f"{checked}: {verdict}"))
    if errors:
        raise SystemExit(1)
