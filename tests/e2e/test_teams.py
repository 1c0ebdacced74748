"""One pinned key for many teams, and for any pod."""

import pytest

from hack.process import wait_for
from tests.e2e.tenant import BEARER, PATIENCE, Tenant, agent, endpoint, harness, idle_container, labels_for, secret


def keys(tenant, selector="app=harness"):
    return [tenant.env_of(pod["metadata"]["name"])["OPENAI_API_KEY"] for pod in tenant.running_pods(selector)]


@pytest.fixture
def owner(tenant, route):
    route.key = "sk-1"
    share = {"namespaceSelector": {"matchLabels": {"llm": tenant.name}}}
    tenant.apply(secret("llm", token="sk-1"), endpoint(route.url, auth=BEARER, share=share, delivery="direct"))
    tenant.wait_for_reason("Verified")
    return tenant


@pytest.fixture
def new_team(owner):
    teams = []

    def create():
        teams.append(team := Tenant(owner.cluster))
        owner.cluster.kubectl("label", "namespace", team.name, f"llm={owner.name}")
        return team

    yield create
    for team in teams:
        team.delete()


def test_after_a_bad_overwrite_and_after_the_sources_deletion_a_new_pod_has_the_verified_key(owner):
    owner.apply(harness())
    owner.configured_pod()
    for replicas, reason in ((2, "Unauthorized"), (3, "SecretNotFound")):
        if reason == "Unauthorized":
            owner.apply(secret("llm", token="sk-bad"))
        else:
            owner.kubectl("delete", "secret", "llm")
        owner.wait_for_reason(reason)
        owner.kubectl("scale", "deployment/harness", f"--replicas={replicas}")
        owner.kubectl("rollout", "status", "deployment/harness", "--timeout=3m")
        assert keys(owner) == ["sk-1"] * replicas


@pytest.mark.slow
def test_six_teams_roll_once_each_from_one_sniff(owner, new_team, route):
    teams = [new_team() for _ in range(6)]
    for team in teams:
        team.apply(agent(owner=owner))
    assert [team.configured_pod() and keys(team) for team in teams] == [["sk-1"]] * 6
    requests_in_a_sniff, route.key = len(route.seen_headers), "sk-2"

    owner.apply(secret("llm", token="sk-2"))

    wait_for(lambda: all(len(team.list("replicasets")) == 2 for team in teams), "the rotation", PATIENCE)
    copy = owner.wait_for_reason("RolledOut", condition="RolledOut")["verified"]["pinnedSecret"]
    assert [(keys(team), len(team.list("replicasets"))) for team in teams] == [(["sk-2"], 2)] * 6
    assert len(route.seen_headers) == 2 * requests_in_a_sniff
    for team in teams:
        wait_for(
            lambda team=team: [it["metadata"]["name"] for it in team.list("secrets")] == [copy], "the sweep", PATIENCE
        )


@pytest.mark.parametrize("kind", ["Pod", "Job", "DaemonSet"])
def test_a_namespaces_first_pod_waits_for_its_copy_and_has_the_key_in_an_init_container_too(owner, new_team, kind):
    team, check = new_team(), idle_container("check") | {"command": ["sh", "-c", 'test "$OPENAI_API_KEY" = sk-1']}
    pod, own = {"initContainers": [check], "containers": [idle_container("agent")]}, {"app": "harness"}
    template = {"metadata": {"labels": own}, "spec": pod}
    version, spec = {
        "Pod": ("v1", pod),
        "Job": ("batch/v1", {"template": template | {"spec": pod | {"restartPolicy": "Never"}}}),
        "DaemonSet": ("apps/v1", {"selector": {"matchLabels": own}, "template": template}),
    }[kind]
    metadata = {
        "name": "agent",
        "labels": own | labels_for(owner),
        "annotations": {"modelendpoint.dev/containers": "check,agent"},
    }

    team.apply({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec})

    assert wait_for(lambda: keys(team), "its pod", PATIENCE) == ["sk-1"]
    assert owner.wait_for_reason("RolledOut", condition="RolledOut")["workloads"][0]["kind"] == kind
