"""The API's resources, and their paths."""

from typing import NamedTuple
from urllib.parse import quote

from modelendpoint.api import names


class Resource(NamedTuple):
    api_version: str
    plural: str
    part: str = ""
    """Tells two watches of one resource apart."""

    @property
    def root(self) -> str:
        return f"/apis/{self.api_version}" if "/" in self.api_version else f"/api/{self.api_version}"

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        parts = [*(["namespaces", namespace] if namespace else []), self.plural, *([name] if name else [])]
        return "/".join([self.root, *(quote(part, safe="") for part in parts)])


ENDPOINTS = Resource(names.API_VERSION, names.PLURAL)
SHARED_ENDPOINTS = Resource(names.API_VERSION, names.SHARED_PLURAL)
SECRETS = Resource("v1", "secrets")
CONFIG_MAPS = Resource("v1", "configmaps")
PODS = Resource("v1", "pods")
NAMESPACES = Resource("v1", "namespaces")
EVENTS = Resource("v1", "events")
JOBS = Resource("batch/v1", "jobs")
DEPLOYMENTS = Resource("apps/v1", "deployments")
SERVICES = Resource("v1", "services")
DISRUPTION_BUDGETS = Resource("policy/v1", "poddisruptionbudgets")
REPLICA_SETS = Resource("apps/v1", "replicasets")
CONTROLLER_REVISIONS = Resource("apps/v1", "controllerrevisions")
LEASES = Resource("coordination.k8s.io/v1", "leases")
WEBHOOK_CONFIGURATIONS = Resource("admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations")
