import copy
import json

import jsonpatch
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelendpoint.api.config import Config
from modelendpoint.projection.binding import bind, release
from modelendpoint.projection.kinds import kind_of
from modelendpoint.projection.patch import diff
from tests.projection.workloads import RECORD, as_first_released, bound, config, config_of, container
from tests.support.manifests import WORKLOAD_KINDS, env_of, template_of, workload
from tests.support.strategies import specs


def configs(revision):
    return specs().map(lambda spec: config_of(spec, revision))


@st.composite
def workloads(draw):
    """Each list and map that we add to is absent, empty or in use."""

    def maybe(field, content):
        return draw(st.sampled_from([{}, {field: type(content)()}, {field: content}]))

    names = draw(st.lists(st.sampled_from("abc"), min_size=1, unique=True))
    chosen = draw(st.lists(st.sampled_from(names), min_size=1, unique=True))
    features = "OpenAIResponses, ExtraBody,AnthropicHeaders"
    annotations = {"containers": ",".join(chosen), "harness-features": features}
    manifest = workload(draw(st.sampled_from(WORKLOAD_KINDS)), annotations=annotations)
    containers = [
        {"name": name, "image": "x"}
        | maybe("env", [{"name": "A", "value": "1"}, {"name": "A", "value": ""}])
        | maybe("volumeMounts", [{"name": "v", "mountPath": "/v"}])
        for name in names
    ]
    template = template_of(manifest)
    template.clear()
    template |= maybe("metadata", maybe("annotations", {"a/b~": "1"}))
    template["spec"] = {"containers": containers} | maybe("volumes", [{"name": "v"}])
    return manifest


@given(workloads(), configs("r1"))
def test_projecting_twice_equals_projecting_once(manifest, offered):
    once = bound(manifest, offered)

    assert (once.revision, once.obstacle) == ("r1", None)
    assert bound(once.workload, offered) == once


@given(workloads(), configs("r1"), configs("r2"))
def test_undo_restores_the_original_and_nothing_of_an_earlier_config_stays(manifest, first, second):
    original = copy.deepcopy(manifest)

    changed = bound(bound(manifest, first).workload, second).workload

    assert changed == bound(manifest, second).workload
    assert release(kind_of(manifest), changed) == original
    assert manifest == original


@given(workloads(), configs("r1"))
def test_the_webhook_carries_the_old_projection_over_a_replace(manifest, offered):
    stored = bound(manifest, offered).workload

    assert bind(kind_of(manifest), manifest, None, stored).workload == stored


@given(workloads(), configs("r1"))
def test_the_patch_makes_the_bound_workload_and_back(manifest, offered):
    after = bound(manifest, offered).workload

    assert jsonpatch.apply_patch(manifest, diff(manifest, after)) == after
    assert jsonpatch.apply_patch(after, diff(after, manifest)) == manifest


def test_the_record_of_this_release_is_read_and_written_byte_for_byte():
    """It is part of users' pod templates: a change to it would roll every pod at an upgrade."""
    env = [{"name": "A", "value": "1"}, {"name": "B", "value": ""}]
    offered = Config.model_validate(
        {"revision": "r", "env": env, "caBundle": {"configMapKeyRef": {"name": "c", "key": "k"}}}
    )

    record = template_of(bound(workload(), offered).workload)["metadata"]["annotations"][RECORD]

    assert record == (
        '{"caBundle":{"configMapKeyRef":{"key":"k","name":"c"}},"containers":["harness"],"empty":[],'
        '"env":[{"name":"A","value":"1"},{"name":"B"}],"revision":"r","version":1}'
    )


def test_the_same_revision_as_the_first_release_rendered_it_changes_nothing():
    stored = bound(workload(), as_first_released(config())).workload

    assert bound(stored, config()).workload == stored


def test_an_owners_variable_after_ours_is_not_moved():
    stored = bound(workload(), config()).workload
    container(stored)["env"].append({"name": "LATER", "value": "1"})

    assert bound(stored, config()).workload == stored


def test_an_entry_of_ours_that_was_removed_comes_back_without_the_endpoint():
    stored = bound(workload(), config()).workload
    damaged = copy.deepcopy(stored)
    del container(damaged)["env"][3]

    assert bound(damaged, None).workload == stored


def test_a_container_that_knative_names_after_our_first_pass_keeps_the_config():
    defaulted = bind(kind_of(workload("Service")), workload("Service"), config(), None).workload
    container(defaulted)["name"] = "user-container"

    again = bind(kind_of(defaulted), defaulted, config(), None)

    assert (again.obstacle, container(again.workload)) == (None, container(defaulted))
    assert json.loads(template_of(again.workload)["metadata"]["annotations"][RECORD])["containers"] == [
        "user-container"
    ]


def test_a_lost_record_is_written_again():
    stored = bound(workload(), config()).workload
    stripped = copy.deepcopy(stored)
    del template_of(stripped)["metadata"]["annotations"]

    assert bound(stripped, config()).workload == stored


@pytest.mark.parametrize(
    "text", ["", "{", "[]", '{"version": 1, "revision": "r", "env": [{}], "containers": [], "empty": []}']
)
def test_a_damaged_record_takes_nothing_from_the_owner(text):
    manifest = workload(env={"SH_MODEL": "theirs"})
    template_of(manifest)["metadata"]["annotations"] = {RECORD: text}

    binding = bound(manifest, config())

    assert binding.obstacle.reason == "EnvConflict"
    assert env_of(template_of(binding.workload)) == {"LOG_LEVEL": "info", "SH_MODEL": "theirs"}


def test_a_conflict_names_every_variable_and_writes_nothing():
    manifest = workload(env={"SH_MODEL": "a", "OPENAI_API_KEY": "hunter2"})

    binding = bound(manifest, config())

    assert binding.workload == manifest
    assert "OPENAI_API_KEY, SH_MODEL," in binding.obstacle.message
    assert "hunter2" not in binding.obstacle.message


@pytest.mark.parametrize(
    ("chosen", "default", "expected"),
    [
        (None, "sidecar", [False, True]),
        ("harness", "sidecar", [True, False]),
        ("sidecar, harness", None, [True, True]),
        ("harness,typo", None, [False, False]),
        (None, None, [False, False]),
    ],
)
def test_the_choice_of_containers(chosen, default, expected):
    manifest = workload(sidecar=True, annotations=chosen and {"containers": chosen})
    if default:
        template_of(manifest)["metadata"]["annotations"] = {"kubectl.kubernetes.io/default-container": default}

    binding = bound(manifest, config())

    assert ["SH_MODEL" in env_of(template_of(binding.workload), index) for index in (0, 1)] == expected
    assert (binding.obstacle and binding.obstacle.reason) == (None if any(expected) else "ContainerAmbiguous")


def test_a_sidecar_added_later_leaves_the_config_where_it_is():
    stored = bound(workload(), config()).workload
    template_of(stored)["spec"]["containers"].append({"name": "sidecar", "image": "x"})

    binding = bound(stored, config("r2", model="newer"))

    assert (binding.workload, binding.revision, binding.obstacle.reason) == (stored, "r1", "ContainerAmbiguous")


def test_keep_env_hands_our_entries_to_the_owner():
    stored = bound(workload(), config()).workload

    released = release(kind_of(stored), stored, keep_env=True)

    assert container(released) == container(stored)
    assert "annotations" not in template_of(released)["metadata"]
