"""The manifests of a gateway's Deployment, Service and PodDisruptionBudget."""

import json
from functools import reduce

from modelendpoint.api import names
from modelendpoint.api.base import Json
from modelendpoint.api.gateway import METRICS_PORT, PORT
from modelendpoint.api.spec import Gateway, Resources
from modelendpoint.controller.gateway.secret import CONFIG_FILE, Wanted
from modelendpoint.controller.runtime.settings import Settings
from modelendpoint.controller.verification.job import on_top, proxy_env
from modelendpoint.kube.resources import DISRUPTION_BUDGETS, SERVICES, Resource
from modelendpoint.projection.kinds import annotations_of, below

SHUTDOWN_DELAY, GRACE_PERIOD, PROGRESS_DEADLINE = 5, 600, 60
_FOLDER, _VOLUME = "/etc/modelendpoint/gateway", "config"
_BUILT_IN_POD: Json = {"resources": {"requests": {"cpu": "50m", "memory": "96Mi"}, "limits": {"memory": "1Gi"}}}


def deployment(wanted: Wanted, secret: str, declared: Gateway, settings: Settings) -> Json:
    """It has no owner reference, since it has to outlive its endpoint."""
    defaults, labels = settings.sniff_defaults, _labels(wanted.endpoint.name)
    # The chart's resources are sized for a sniff.
    layers = [defaults.pod.model_copy(update={"resources": Resources()}).to_json(), declared.pod.to_json()]
    pod = reduce(on_top, layers, _BUILT_IN_POD)
    container = {
        "name": "gateway",
        "image": settings.sniff_image,
        "imagePullPolicy": defaults.image_pull_policy,
        "command": ["modelendpoint", "gateway"],
        "args": [
            f"--config={_FOLDER}/{CONFIG_FILE}",
            f"--address=:{PORT}",
            f"--http-address=:{METRICS_PORT}",
            f"--shutdown-delay={SHUTDOWN_DELAY}s",
            f"--grace-period={GRACE_PERIOD}s",
        ],
        "env": proxy_env(defaults.proxy),
        "ports": [{"name": "gateway", "containerPort": PORT}, {"name": "metrics", "containerPort": METRICS_PORT}],
        "readinessProbe": {"httpGet": {"path": "/readyz", "port": "metrics"}, "periodSeconds": 1, "timeoutSeconds": 5},
        "volumeMounts": [{"name": _VOLUME, "mountPath": _FOLDER, "readOnly": True}],
        "resources": pod["resources"],
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }
    spread = {"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway"}
    spec = {
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "serviceAccountName": defaults.service_account_name,
        "terminationGracePeriodSeconds": SHUTDOWN_DELAY + GRACE_PERIOD,
        "topologySpreadConstraints": [spread | {"labelSelector": {"matchLabels": labels}}],
        "securityContext": {
            "runAsNonRoot": True,
            "seccompProfile": {"type": "RuntimeDefault"},
            # A NetworkPolicy matches the pod's own port, and many let an agent out only on 443.
            "sysctls": [{"name": "net.ipv4.ip_unprivileged_port_start", "value": str(PORT)}],
        },
        "volumes": [{"name": _VOLUME, "secret": {"secretName": secret}}],
        "containers": [container],
        **{field: pod[field] for field in ("nodeSelector", "tolerations", "imagePullSecrets")},
    }
    # With that label, the gateway's own pods would be bound as workloads.
    own_labels = {name: value for name, value in pod["labels"].items() if name != names.ENDPOINT_LABEL}
    rotations = {names.ROTATIONS_ANNOTATION: json.dumps(dict(wanted.rotations), sort_keys=True)}
    return {
        "metadata": {"name": wanted.gateway, "labels": labels, "annotations": rotations},
        "spec": {
            "replicas": declared.replicas,
            "revisionHistoryLimit": 0,
            "progressDeadlineSeconds": PROGRESS_DEADLINE,
            # All new pods start at once, so that a revoked token is soon refused by every one.
            "strategy": {"rollingUpdate": {"maxSurge": "100%", "maxUnavailable": 0}},
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": own_labels | labels, "annotations": pod["annotations"]}, "spec": spec},
        },
    }


def dependents(stored: Json, endpoint: str) -> dict[Resource, Json]:
    """The Deployment owns them, so they go with it."""
    name, labels = stored["metadata"]["name"], _labels(endpoint)
    owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name, "uid": stored["metadata"]["uid"]}
    metadata = {"name": name, "labels": labels, "ownerReferences": [owner]}
    # Both http and https go to this port, so a mesh must not assume either.
    ports = [{"name": "gateway", "port": PORT, "appProtocol": "tcp"}, {"name": "metrics", "port": METRICS_PORT}]
    budget = {"selector": {"matchLabels": labels}, "maxUnavailable": 1, "unhealthyPodEvictionPolicy": "AlwaysAllow"}
    return {
        SERVICES: {"metadata": metadata, "spec": {"selector": labels, "ports": ports}},
        DISRUPTION_BUDGETS: {"metadata": metadata, "spec": budget},
    }


def secret_of(stored: Json) -> str | None:
    volumes = below(stored, "spec", "template", "spec").get("volumes", [])
    return next((below(volume, "secret").get("secretName") for volume in volumes if volume["name"] == _VOLUME), None)


def rotations_of(stored: Json) -> dict[str, str]:
    """They are kept here too, so that an endpoint that is created again revives no leaked token."""
    return dict(json.loads(annotations_of(stored).get(names.ROTATIONS_ANNOTATION, "{}")))


def _labels(endpoint: str) -> dict[str, str]:
    return {names.ROLE_LABEL: "gateway", names.GATEWAY_OF_LABEL: endpoint}
