"""Configs, and workloads in the states that owners leave them in."""

import copy
import json

from modelendpoint.api.config import Config
from modelendpoint.api.spec import Spec
from modelendpoint.harness.render import render, renderings
from modelendpoint.projection.binding import bind
from modelendpoint.projection.kinds import kind_of
from tests.support.manifests import SPEC, template_of, workload

RECORD = "modelendpoint.dev/projection"
BOUND = "modelendpoint.dev/bound"
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
CA = {"caBundle": {"configMapKeyRef": {"name": "ca", "key": "pem"}}}


def config_of(spec, revision):
    return Config(revision=revision, env=render(spec), ca_bundle=spec.tls and spec.tls.ca_bundle)


def config(revision="r1", **change):
    return config_of(Spec.model_validate(SPEC | change), revision)


def as_first_released(offered):
    *_, first = renderings(offered.env)
    return offered.model_copy(update={"env": first})


def bound(manifest, offered):
    """As the controller does it."""
    return bind(kind_of(manifest), manifest, offered, manifest)


def stored(kind="Deployment", offered=None, **options):
    """A workload that was bound when it was created."""
    manifest = workload(kind, **options)
    return copy.deepcopy(bind(kind_of(manifest), manifest, offered or config(), None).workload)


def container(manifest):
    return template_of(manifest)["spec"]["containers"][0]


def rewritten(manifest, old, new):
    """As a search and replace leaves an export."""
    return json.loads(json.dumps(manifest).replace(old, new))


def edited(manifest, *edits):
    manifest = copy.deepcopy(manifest)
    for edit in edits:
        edit(manifest)
    return manifest


def set_variable(name, **source):
    def edit(manifest):
        env = container(manifest)["env"]
        position = next((index for index, entry in enumerate(env) if entry["name"] == name), len(env))
        env[position : position + 1] = [{"name": name, **source}]

    return edit


def drop_variable(name):
    def edit(manifest):
        container(manifest)["env"] = [entry for entry in container(manifest)["env"] if entry["name"] != name]

    return edit


def set_record(text):
    return lambda manifest: template_of(manifest)["metadata"].setdefault("annotations", {}).update({RECORD: text})


def rename_container(name):
    return lambda manifest: container(manifest).update(name=name)


def add_container(name, **fields):
    return lambda manifest: template_of(manifest)["spec"]["containers"].append({"name": name, "image": "x"} | fields)


def annotate(key, value):
    return lambda manifest: manifest["metadata"].setdefault("annotations", {}).update({key: value})


def choose(containers):
    return annotate("modelendpoint.dev/containers", containers)


def last_applied(applied):
    return annotate(LAST_APPLIED, json.dumps(applied))


def managed_by(manager, operation, *variables, annotations=()):
    """The managedFields of someone who wrote these variables into a Deployment's container `harness`."""
    env = {f'k:{{"name":"{name}"}}': {".": {}, "f:name": {}, "f:value": {}} for name in variables}
    template = {
        "f:metadata": {"f:annotations": {f"f:{key}": {} for key in annotations}},
        "f:spec": {"f:containers": {'k:{"name":"harness"}': {"f:image": {}, "f:env": env}}},
    }
    entry = {"manager": manager, "operation": operation, "fieldsV1": {"f:spec": {"f:template": template}}}
    return lambda manifest: manifest["metadata"].setdefault("managedFields", []).append(copy.deepcopy(entry))


def name_revision(name):
    return lambda manifest: template_of(manifest)["metadata"].update(name=name)


def drop_annotations(manifest):
    del template_of(manifest)["metadata"]["annotations"]


def drop_bound_label(manifest):
    del manifest["metadata"]["labels"][BOUND]


def not_gradual(manifest):
    del manifest["spec"]["rollout"]
