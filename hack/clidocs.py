"""What is generated from the command line: its reference, the example manifests and the schema for editors."""

import functools
import inspect
import json
import re

import click

from modelendpoint.api import names
from modelendpoint.api.crd import schema
from modelendpoint.cli.files.documents import MAX_FILE_MIB, MAX_PROBLEMS
from modelendpoint.cli.files.parser import MAX_ALIASED_CHARACTERS, MAX_DEPTH
from modelendpoint.cli.files.toml import MAX_TOML_ITEMS
from modelendpoint.cli.main import COMMANDS, main
from modelendpoint.cli.presets import MODEL_PLACEHOLDER, PRESETS, manifest

PAGE = f"""\
# Command reference

<!-- Generated from operator/modelendpoint/cli by `make generate`. -->

`modelendpoint` is also installed as `kubectl modelendpoint`. Results go to stdout; progress, remarks and errors go to
stderr. Colour is used only on a terminal, and `NO_COLOR` turns it off.

| Command | Does |
|---|---|
{{overview}}

Commands that may talk to a cluster take these flags too:

{{cluster_flags}}

An endpoint is named as `NAME` or `NAMESPACE/NAME`. It is an error if `--namespace` names another namespace, except in
`bind`, where that flag is the workload's namespace.

## Files

`-f` reads YAML and JSON as kubectl does: with a byte order mark, as UTF-16, with CRLF, comments, empty documents and
anchors, as a `List`, or as the output of `kubectl get`. A folder stands for the `.yaml`, `.yml` and `.json` files in
it and in its subfolders, hidden ones apart. `import` also allows `//` comments in JSON, as Pi does.

| Refused | Fix |
|---|---|
| text that YAML retypes, such as `model: 3.10` or `value: no` | quote it |
| a key that stands twice in an endpoint, or that a later `<<` overrides | keep one; put `<<` first |
| a file above {MAX_FILE_MIB} MiB | split it |
| more than {MAX_DEPTH} levels of nesting | flatten it |
| TOML with more than {MAX_TOML_ITEMS:,} keys and values | keep only the providers and profiles |
| aliases that expand to more than {MAX_ALIASED_CHARACTERS:,} characters in one file | use fewer |

`validate` stops after {MAX_PROBLEMS:,} errors in endpoints, and as many in workloads. Warnings do not count.
It warns of a literal header that looks like a credential, of a `contextWindow` in which the harness compacts after
every turn, and of a workload with `SH_REQUIRE_AUTH=true`.

{{commands}}"""
CLUSTER_FLAGS = ("namespace", "context", "kubeconfig")


def reference():
    root = click.Context(main, info_name="modelendpoint")
    commands = {name: main.get_command(root, name) for name in COMMANDS}
    contexts = [click.Context(command, root, name, **command.context_settings) for name, command in commands.items()]
    status = contexts[list(COMMANDS).index("status")]
    return PAGE.format(
        overview="\n".join(f"| [`{name}`](#{name}) | {summary} |" for name, (_, summary) in COMMANDS.items()),
        cluster_flags=flag_table(status, [flag for flag in status.command.params if flag.name in CLUSTER_FLAGS]),
        commands="\n".join(map(section, contexts)),
    )


def section(context):
    command = context.command
    shared = CLUSTER_FLAGS if any(flag.name == "kubeconfig" for flag in command.params) else ()
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    examples = [line.strip() for line in (command.epilog or "").partition("Examples:")[2].strip().splitlines()]
    parts = [
        f"## {context.info_name}",
        f"`{usage}`",
        re.sub(r"\x08\n(.*)\n +(.*)", r"\1 `\2`", inspect.cleandoc(command.help)),
        examples and "\n".join(["```sh", *examples, "```"]),
        flag_table(context, [flag for flag in command.params if flag.name not in shared]),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def flag_table(context, flags):
    records = filter(None, (flag.get_help_record(context) for flag in flags if isinstance(flag, click.Option)))
    escaped = [[" ".join(cell.split()).replace("|", "\\|") for cell in record] for record in records]
    rows = [f"| `{flag}` | {meaning} |" for flag, meaning in escaped]
    return "\n".join(["| Flag | Meaning |", "|---|---|", *rows]) if rows else ""


def example(name):
    notice = f"# Printed by `modelendpoint init {name} --model {MODEL_PLACEHOLDER}`.\n"
    return notice + manifest(PRESETS[name]._replace(name=name))


def editor_schema():
    """The CRD's schema as plain JSON Schema. It refuses unknown fields, as kubectl does, but holds no CEL rule."""

    def convert(node):
        plain = {key: value for key, value in node.items() if not key.startswith("x-kubernetes-")}
        if node.get("x-kubernetes-int-or-string"):
            plain["type"] = ["string", "integer"]
        if "properties" in node:
            plain["properties"] = {name: convert(field) for name, field in node["properties"].items()}
            plain["additionalProperties"] = False
        return plain | {key: convert(node[key]) for key in ("items", "additionalProperties") if key in node}

    root = convert(schema())
    root["required"] = ["apiVersion", "kind", "metadata", "spec"]
    root["properties"] |= {
        "apiVersion": {"const": names.API_VERSION},
        "kind": {"const": names.KIND},
        "metadata": {
            "type": "object",
            "required": ["name"],
            "properties": {"name": {"type": "string", "maxLength": 63}},
        },
        "status": {"type": "object"},
    }
    return (
        json.dumps({"$schema": "http://json-schema.org/draft-07/schema#", "title": names.KIND} | root, indent=2) + "\n"
    )


FILES = {
    "docs/cli.md": reference,
    # In a subfolder, which `kubectl apply -f crds/` does not read.
    "crds/schema/modelendpoint_v1alpha1.json": editor_schema,
    **{f"manifests/examples/{name}.yaml": functools.partial(example, name) for name in PRESETS},
}
