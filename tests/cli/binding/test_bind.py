"""`import`, `bind` and `unbind` on a real API server, with the operator running."""

import json
import re

import pytest
import yaml

from hack.installation import WEBHOOK_PATH, webhook_answers
from hack.process import wait_for
from tests.cli.hand_configs import ANTHROPIC, HAND_CONFIGS, KEYS, OPENAI, TOKEN, at
from tests.cli.policies import policy, ports
from tests.cli.running import CREDENTIAL, hand_configured, run, run_json, secret
from tests.support.manifests import LABEL, WORKLOAD_KINDS, env_of, template_of, workload
from tests.support.pi import pi_turn

# `SH_MODEL_CUSTOM` and the key equal what the endpoint sets, and so cannot be told from ours by their values.
OWN = {"SH_MODEL_CUSTOM": "1", "SH_MODEL": "old", "OPENAI_API_KEY": TOKEN, "SH_MODEL_HEADERS": CREDENTIAL}
APPLY = {"create": ["create"], "client-side": ["apply"], "server-side": ["apply", "--server-side", "--force-conflicts"]}


def apply(tenant, manifest, mode="client-side"):
    tenant.kubectl(*APPLY[mode], "-f", "-", manifest=manifest)


def live(tenant, kind="Deployment"):
    found = tenant.api.get(tenant.path(kind, "harness"))
    return found["metadata"]["labels"], found["spec"]


@pytest.fixture
def ready(tenant):
    tenant.onboard()
    return tenant


@pytest.fixture(params=["webhook", "no webhook"])
def webhook(request, tenant):
    def select(key):
        path = "/webhooks/0/objectSelector/matchExpressions/0/key"
        tenant.api.patch(WEBHOOK_PATH, [{"op": "replace", "path": path, "value": key}], kind="json")
        wait_for(lambda: webhook_answers(tenant.cluster) == (key == LABEL), "the webhook's new selector")

    select(LABEL if request.param == "webhook" else "no-such-label")
    yield
    select(LABEL)


def test_bind_gives_the_env_and_unbind_restores_the_workload(ready, webhook):
    ready.create(workload(endpoint=None))
    before = live(ready)
    assert "would be bound" in run("bind deploy/harness main --dry-run").stdout
    assert live(ready) == before
    assert "is bound to main" in run("bind deploy/harness main").stdout
    assert (ready.env()["SH_MODEL"], ready.replica_sets()) == ("good", 2)
    assert run_json("bind mep/main deployment.apps/harness")["written"] is False
    assert "1 workload: valid" in run("validate -f -", stdin=ready.kubectl("get", "mep,deploy", "-oyaml").stdout).stdout

    run("unbind deployment/harness --dry-run")
    assert "SH_MODEL" in ready.env()
    run("unbind deployment/harness")
    ready.settle()
    assert live(ready) == before
    assert "is not bound" in run("unbind deployment/harness").stdout


def test_keep_env_hands_the_variables_over_and_take_over_takes_them_back(ready):
    ready.create(workload())
    ready.wait_synced()
    bound, env = ready.template(), ready.env()
    run("unbind deployment/harness --keep-env")
    ready.settle()
    assert (ready.env(), "modelendpoint" in json.dumps(live(ready))) == (env, False)
    run("bind deployment/harness main --take-over")
    assert ready.template() == bound


@pytest.mark.parametrize("mode", APPLY)
def test_take_over_rolls_once_and_lasts(ready, webhook, mode):
    apply(ready, hand_configured(OWN | {"SH_MODEL_EXTRA_BODY": "{}"}), mode)
    assert ready.replica_sets() == 1
    shown = run("bind deployment/harness main --take-over").stdout
    assert [line.split()[1] for line in shown.splitlines() if line.startswith("-")] == [*OWN, "SH_MODEL_EXTRA_BODY"]
    ready.wait_synced()
    assert (ready.env()["SH_MODEL"], ready.env()["LOG_LEVEL"]) == ("good", "info")
    assert CREDENTIAL not in json.dumps(ready.api.get(ready.path("Deployment", "harness")))

    # The owner makes the printed change, and applies it.
    apply(ready, workload(), "client-side" if mode == "create" else mode)
    ready.settle()
    ready.wait_synced()
    assert ready.replica_sets() == 2


@pytest.mark.parametrize("mode", ["client-side", "server-side"])
def test_take_over_of_the_whole_env_survives_a_manifest_without_env(ready, webhook, mode):
    manifest, changed = hand_configured(OWN), workload()
    del template_of(manifest)["spec"]["containers"][0]["env"][0], template_of(changed)["spec"]["containers"][0]["env"]
    apply(ready, manifest, mode)
    run("bind deployment/harness main --take-over")
    taken = ready.template()
    apply(ready, changed, mode)
    assert ready.template() == taken


@pytest.mark.parametrize("mode", ["client-side", "server-side"])
def test_take_over_of_every_kind(ready, mode):
    for kind in WORKLOAD_KINDS:
        apply(ready, hand_configured(OWN, kind), mode)
        run(f"bind {kind}/harness main --take-over")
    ready.settle()
    ready.wait_synced(count=len(WORKLOAD_KINDS))
    assert {ready.env(kind)["SH_MODEL"] for kind in WORKLOAD_KINDS} == {"good"}
    if mode == "server-side":
        # As Helm does: with no force.
        ready.kubectl("apply", "--server-side", "-f", "-", manifest=workload("Service"))


def test_a_workload_that_cannot_take_the_env_is_left_as_it_is(ready):
    ready.endpoint("failing", model="bad")
    ready.endpoint("newer", extraBody={"a": 1})
    ready.wait("Ready", "ToolCallAsText", "failing")
    ready.wait("Ready", "Verified", "newer")
    held = hand_configured(OWN, "ScaledJob")
    del held["spec"]["rollout"]
    for manifest in (hand_configured(OWN), held, hand_configured(OWN | {"TITLE": "$(SH_MODEL)"}, "StatefulSet")):
        ready.create(manifest)
    ready.create(workload("CronJob", endpoint=None, sidecar=True))
    before = [live(ready, kind) for kind in ("Deployment", "ScaledJob", "StatefulSet", "CronJob")]
    for line, cause in {
        "deploy/harness main": "EnvConflict",
        "deploy/harness failing --take-over": "has not passed a sniff",
        "deploy/harness newer --take-over": "HarnessUnsupported",
        "scaledjob/harness main --take-over": "RolloutHeld",
        "sts/harness main --take-over": "in TITLE expands",
        "cronjob/harness main": "ContainerAmbiguous",
    }.items():
        assert cause in run(f"bind {line}", exits=1).stderr
    assert "-   SH_MODEL\n" in run("bind deploy/harness main --take-over --dry-run").stdout
    assert [live(ready, kind) for kind in ("Deployment", "ScaledJob", "StatefulSet", "CronJob")] == before

    run("bind cronjob/harness newer --container harness --harness-features ExtraBody")
    assert ready.env("CronJob")["SH_MODEL_EXTRA_BODY"] == '{"a":1}'


def test_take_over_wants_an_endpoint_that_still_passes(ready):
    ready.create(hand_configured(OWN | {"OPENAI_ORG_ID": "org", "ANTHROPIC_API_KEY": TOKEN}))
    ready.edit(model="bad")
    ready.wait("Ready", "ToolCallAsText")
    assert "is not Ready" in run("bind deployment/harness main --take-over", exits=1).stderr
    assert ready.env()["SH_MODEL"] == "old"
    assert "left in place: ANTHROPIC_API_KEY" in run("bind deployment/harness main --take-over --force").stderr
    assert (ready.env()["SH_MODEL"], "OPENAI_ORG_ID" in ready.env()) == ("good", False)


@pytest.mark.parametrize("url", ["the route's", "http://other.invalid/v1"])
def test_take_over_makes_the_sdks_url_follow_the_route(ready, url):
    own = f"http://{ready.namespace}.invalid/v1" if url == "the route's" else url
    ready.create(hand_configured(OWN | {"OPENAI_BASE_URL": own}))
    assert "-   OPENAI_BASE_URL" in run("bind deployment/harness main --take-over").stdout
    ready.edit(baseURL="http://next.invalid/v1")
    ready.wait_env("OPENAI_BASE_URL", "http://next.invalid/v1")


def test_a_second_bind_takes_the_env_from_a_container_only_with_replace(ready, webhook):
    def models():
        return [env_of(ready.template(), index).get("SH_MODEL") for index in (0, 1)]

    ready.onboard("small", model="small")
    ready.create(workload(endpoint=None, sidecar=True))
    run("bind deploy/harness main -c harness")
    for line in [
        "small -c sidecar",
        "main -c sidecar",
        "small -c sidecar --take-over --force",
        "small -c sidecar --dry-run",
    ]:
        refusal = run(f"bind deploy/harness {line}", exits=1).stderr
        assert all(part in refusal for part in ["main for container harness", "-c harness -c sidecar", "--replace"])
    assert models() == ["good", None]
    for line, expected in {
        "small": ["small", None],
        "main -c harness": ["good", None],
        "main -c sidecar --replace": [None, "good"],
        "small -c harness -c sidecar": ["small", "small"],
    }.items():
        run(f"bind deploy/harness {line}")
        assert models() == expected
    run("bind deploy/harness small -c harness", exits=1)
    run("unbind deploy/harness")
    run("bind deploy/harness small -c harness")


def test_a_container_that_still_waits_for_its_env_is_kept_too(tenant):
    tenant.endpoint()
    tenant.create(workload(sidecar=True, annotations={"containers": "harness"}))
    tenant.create(workload(name="typo", sidecar=True, annotations={"containers": "harnes"}))
    run("bind deploy/harness main -c sidecar", exits=1)
    run("bind deploy/typo main -c sidecar")


def test_bind_warns_of_users_own_credentials(ready):
    ready.create(workload(endpoint=None, env={"SH_REQUIRE_AUTH": "true"}))
    assert "Warning: It sets SH_REQUIRE_AUTH=true" in run("bind deploy/harness main").stderr


def test_bind_and_status_warn_of_a_policy_that_shuts_the_route_off(tenant):
    def warnings():
        views = [run("bind deploy/harness main").stderr, run("status main").stdout, run("status -A").stdout]
        [found] = {tuple(re.findall(r"NetworkPolicy stock .* port (\d+) .* route of (\w+)", view)) for view in views}
        return list(found)

    tenant.onboard(baseURL=f"http://vllm.{tenant.namespace}.svc:8000/v1")
    tenant.create(workload(endpoint=None))
    assert warnings() == []
    tenant.kubectl("create", "-f", "-", manifest=policy("stock", ports(443, 9000), namespace=tenant.namespace))
    assert warnings() == [("8000", "main")]
    tenant.kubectl("create", "service", "clusterip", "vllm", "--tcp=8000:9000")
    assert warnings() == []

    tenant.kubectl("patch", "service", "vllm", "-p", '{"spec": {"ports": [{"port": 8000, "targetPort": "api"}]}}')
    assert warnings() == []
    pods = {"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4", "endpoints": []}
    pods["metadata"] = {"name": "vllm", "labels": {"kubernetes.io/service-name": "vllm"}}
    tenant.kubectl("create", "-f", "-", manifest=pods | {"ports": [{"name": "8000-9000", "port": 9001}]})
    tenant.onboard("spare")
    tenant.edit(fallback={"name": "spare"})
    assert warnings() == [("9001", "main"), ("80", "spare")]


def test_binding_before_the_verdict_only_labels(tenant):
    tenant.endpoint()
    tenant.create(workload(endpoint=None))
    assert "gets the env later" in run("bind deployment/harness main").stdout
    tenant.secret("key-1")
    tenant.wait_env("SH_MODEL", "good")


def test_a_tracked_workload_gets_the_change_for_git_unless_forced(ready):
    marks = {
        "Argo CD": {"annotations": {"argocd.argoproj.io/tracking-id": "app:apps/Deployment:a/harness"}},
        "Flux": {"labels": {"kustomize.toolkit.fluxcd.io/name": "apps"}},
        "Helm": {"annotations": {"meta.helm.sh/release-name": "harness"}},
    }
    for number, (tool, metadata) in enumerate(marks.items()):
        manifest = hand_configured(OWN, name=(name := f"harness-{number}"))
        ready.create(manifest | {"metadata": manifest["metadata"] | metadata})
        result = run(f"bind deployment/{name} main --take-over", exits=1)
        assert f"{tool} tracks" in result.stderr
        assert f"+   {LABEL}: main\n  env of container harness:\n-   SH_MODEL_CUSTOM\n" in result.stdout
        assert ready.env(name=name)["SH_MODEL"] == "old"
        run(f"bind deployment/{name} main --take-over --force")
        assert ready.env(name=name)["SH_MODEL"] == "good"


SAME_REQUEST = {
    **{case: HAND_CONFIGS[case] for case in ["a leftover key", "a bearer header beats the key", "an empty token"]},
    "a gateway": ANTHROPIC | {"ANTHROPIC_AUTH_TOKEN": TOKEN, "SH_MODEL_MAX_TOKENS": "512"},
    "an inline key": OPENAI | {"OPENAI_API_KEY": CREDENTIAL},
}


@pytest.mark.parametrize("case", SAME_REQUEST)
def test_an_imported_and_taken_over_harness_sends_the_same_requests(tenant, server, case):
    route = server.add()

    def requests_of_pi():
        route.requests.clear()
        assert pi_turn(tenant.pod_env())["ok"]
        return [(seen.path, seen.headers, seen.body) for seen in route.requests]

    apply(tenant, secret("llm", **KEYS))
    apply(tenant, hand_configured(at(route.url, SAME_REQUEST[case])))
    before = requests_of_pi()

    result = run("import deployment/harness")
    if "kubectl create secret" in result.stderr:
        command = result.stderr.splitlines()[-1].replace('"${OPENAI_API_KEY:?}"', CREDENTIAL)
        tenant.kubectl(*command.split()[1:])
    apply(tenant, yaml.safe_load(result.stdout))
    tenant.wait("Ready", "Verified", "harness")
    run("bind deployment/harness harness --take-over")
    assert "SH_MODEL_PROVIDER" in tenant.env()
    assert requests_of_pi() == before
