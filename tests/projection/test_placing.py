"""The steps of `bind` that choose a config, its containers and the template to store."""

import pytest

from modelendpoint.projection.binding import bind, place_kept, place_offered, without_reordering
from modelendpoint.projection.containers import Obstacle
from modelendpoint.projection.kinds import kind_of
from modelendpoint.projection.parts import take_apart
from tests.projection.workloads import (
    CA,
    add_container,
    annotate,
    choose,
    config,
    container,
    drop_variable,
    edited,
    not_gradual,
    rename_container,
    set_variable,
    stored,
)
from tests.support.manifests import template_of, workload

NEWER = config("r2", model="newer")
PRIVATE = config("r2", tls=CA, baseURL="https://llm.invalid/v1")
EXTRA = config("r2", extraBody={"seed": 1})
EAGER_JOB = edited(stored("ScaledJob"), not_gradual)


def features(listed):
    return annotate("modelendpoint.dev/harness-features", listed)


def own_volume(manifest):
    template_of(manifest)["spec"]["volumes"] = [{"name": "modelendpoint-ca"}]


def own_mount(manifest):
    container(manifest)["volumeMounts"] = [{"name": "certs", "mountPath": "/etc/modelendpoint/ca"}]


def deprecated_strategy(strategy):
    return lambda manifest: manifest["spec"].update(rolloutStrategy=strategy)


def summary(placed):
    if isinstance(placed, Obstacle):
        return placed.reason
    return placed and (placed.config.revision, *placed.containers)


def offered_to(manifest, offered, previous):
    parts = take_apart(kind_of(manifest), manifest, previous, offered)
    return summary(place_offered(parts, offered, place_kept(parts, offered)))


OFFERS = {
    "first": (workload(), config(), ("r1", "harness")),
    "newer": (stored(), NEWER, ("r2", "harness")),
    "an unnamed container": (workload("Service"), config(), ("r1", "")),
    "two containers": (workload(sidecar=True), config(), "ContainerAmbiguous"),
    "an unknown container": (edited(workload(), choose("typo")), config(), "ContainerAmbiguous"),
    "both are chosen": (edited(workload(sidecar=True), choose("sidecar harness")), NEWER, ("r2", "harness", "sidecar")),
    "the choice changes": (edited(stored(), add_container("b"), choose("b")), config(), ("r1", "b")),
    "the owner's variable": (workload(env={"SH_MODEL": "good"}), config(), "EnvConflict"),
    "that of another protocol": (workload(env={"ANTHROPIC_API_KEY": "k"}), config(), ("r1", "harness")),
    "that of another container": (
        edited(workload(), add_container("b", env=[{"name": "SH_MODEL"}]), choose("harness")),
        config(),
        ("r1", "harness"),
    ),
    "the owner's volume": (edited(workload(), own_volume), PRIVATE, "EnvConflict"),
    "the owner's mount": (edited(workload(), own_mount), PRIVATE, "EnvConflict"),
    "a mount that we do not need": (edited(workload(), own_mount), config(), ("r1", "harness")),
    "a missing feature": (workload(), EXTRA, "HarnessUnsupported"),
    "another feature": (edited(workload(), features("OpenAIResponses")), EXTRA, "HarnessUnsupported"),
    "the feature": (edited(workload(), features("OpenAIResponses, ExtraBody")), EXTRA, ("r2", "harness")),
    "a conflict comes before a feature": (workload(env={"SH_MODEL": "m"}), EXTRA, "EnvConflict"),
    "a gradual ScaledJob": (stored("ScaledJob"), NEWER, ("r2", "harness")),
    "an eager one": (EAGER_JOB, NEWER, "RolloutHeld"),
    "an eager one, labelled later": (edited(workload("ScaledJob"), not_gradual), config(), "RolloutHeld"),
    "an eager one, up to date": (EAGER_JOB, config(), ("r1", "harness")),
    "an eager one, to be repaired": (edited(EAGER_JOB, drop_variable("SH_MODEL")), config(), ("r1", "harness")),
    "an eager one, in another container": (edited(EAGER_JOB, add_container("b"), choose("b")), config(), "RolloutHeld"),
    "a feature comes before a hold": (EAGER_JOB, EXTRA, "HarnessUnsupported"),
    "KEDA's deprecated field wins": (edited(stored("ScaledJob"), deprecated_strategy("default")), NEWER, "RolloutHeld"),
    "also when it is gradual": (edited(EAGER_JOB, deprecated_strategy("gradual")), NEWER, ("r2", "harness")),
}


@pytest.mark.parametrize(("manifest", "offered", "expected"), OFFERS.values(), ids=OFFERS)
def test_where_an_offered_config_goes(manifest, offered, expected):
    assert offered_to(manifest, offered, previous=manifest) == expected


def test_a_new_workload_is_never_held():
    assert offered_to(edited(workload("ScaledJob"), not_gradual), config(), previous=None) == ("r1", "harness")


KEPT = {
    "unchanged": (stored(), ("r1", "harness")),
    "wiped by a replace": (workload(), ("r1", "harness")),
    "a sidecar was added": (workload(sidecar=True), ("r1", "harness")),
    "another container was chosen": (edited(workload(sidecar=True), choose("sidecar")), ("r1", "harness")),
    "the container was renamed": (edited(workload(), rename_container("b")), ("r1", "b")),
    "renamed, beside a sidecar": (edited(workload(sidecar=True), rename_container("b")), None),
    "the owner takes our URL": (edited(stored(), set_variable("SH_MODEL_BASE_URL", value="http://x")), None),
    "the owner takes our key": (workload(env={"OPENAI_API_KEY": "theirs"}), None),
}


@pytest.mark.parametrize(("manifest", "expected"), KEPT.values(), ids=KEPT)
def test_where_the_config_that_it_has_stays(manifest, expected):
    assert summary(place_kept(take_apart(kind_of(manifest), manifest, stored(), None), None)) == expected


def test_a_workload_that_was_never_bound_has_nothing_to_keep():
    assert bind(kind_of(workload()), workload(), None, workload()) == (workload(), None, None)


def reordered(order):
    def edit(manifest):
        container(manifest)["env"] = order(container(manifest)["env"])

    return edit


EXISTING = {
    "the same": (stored(), True),
    "the owner's variable stands last": (edited(stored(), reordered(lambda env: env[1:] + env[:1])), True),
    "it stands among ours": (edited(stored(), reordered(lambda env: [*env[1:3], env[0], *env[3:]])), True),
    "ours are out of order": (edited(stored(), reordered(lambda env: env[::-1])), False),
    "one of ours is missing": (edited(stored(), drop_variable("SH_MODEL")), False),
    "the owner's part differs": (edited(stored(), set_variable("LOG_LEVEL", value="debug")), False),
    "another revision": (stored(offered=config("r0")), False),
    "unbound": (workload(), False),
}


@pytest.mark.parametrize(("existing", "stays"), EXISTING.values(), ids=EXISTING)
def test_whether_an_existing_template_stays(existing, stays):
    projected = template_of(stored())
    parts = take_apart(kind_of(existing), workload(), existing, None)

    assert without_reordering(parts, projected) is (template_of(existing) if stays else projected)
