"""What the operator is told at start."""

from typing import Literal

from modelendpoint.api.base import Model
from modelendpoint.api.spec import Declared, SniffPod
from modelendpoint.process.address import Address


class Proxy(Declared):
    http_proxy: str = ""
    https_proxy: str = ""
    no_proxy: str = ""


class SniffDefaults(Declared):
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] = "IfNotPresent"
    service_account_name: str = ""
    proxy: Proxy = Proxy.model_construct()
    pod: SniffPod = SniffPod.model_construct()


class Settings(Model):
    """The flags of `modelendpoint operator`, which also holds their defaults and meanings."""

    namespace: str
    identity: str
    watch_namespaces: tuple[str, ...]
    lease: str
    lease_duration: float
    revision_key_secret: str
    sniff_image: str
    sniff_defaults: SniffDefaults
    max_sniffs: int
    max_sniffs_per_host: int
    resync: float
    http_address: Address | None
    webhook_address: Address | None
    webhook_secret: str
    webhook_configuration: str | None
    webhook_host: str | None

    def watches(self, namespace: str) -> bool:
        return not self.watch_namespaces or namespace in self.watch_namespaces
