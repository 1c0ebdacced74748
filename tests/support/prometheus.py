"""A real Prometheus on loopback, which scrapes local processes as the chart's monitors would scrape pods."""

import re
import time
from datetime import datetime

import httpx
import yaml

from hack import tools
from hack.process import Process, answers, free_port, wait_for


def service_job(monitor, service, addresses):
    """The Prometheus Operator's scrape config for a ServiceMonitor. `addresses` is by pod name."""
    [endpoint], metadata = monitor["spec"]["endpoints"], service["metadata"]
    labels = {"job": metadata["name"], "service": metadata["name"], "namespace": metadata["namespace"]}
    return _job("operator", endpoint, {address: labels | {"pod": pod} for pod, address in addresses.items()})


def pod_job(monitor, pods, addresses):
    """The same for a PodMonitor. Each pod that it selects gets one of the `addresses`."""
    spec, targets = monitor["spec"], []
    [endpoint] = spec["podMetricsEndpoints"]
    for pod in pods:
        metadata = pod["metadata"]
        ports = [port["name"] for container in pod["spec"]["containers"] for port in container.get("ports", [])]
        if spec["selector"]["matchLabels"].items() <= metadata["labels"].items() and endpoint["port"] in ports:
            labels = {re.sub(r"\W", "_", f"__meta_kubernetes_pod_label_{k}"): v for k, v in metadata["labels"].items()}
            job = "{namespace}/{name}".format(**monitor["metadata"])
            targets.append(labels | {"job": job, "namespace": metadata["namespace"], "pod": metadata["name"]})
    return _job("gateways", endpoint, dict(zip(addresses, targets, strict=True)))


def _job(name, endpoint, targets):
    return {
        "job_name": name,
        "honor_labels": endpoint.get("honorLabels", False),
        "static_configs": [
            {"targets": [address.removeprefix("http://")], "labels": labels | {"endpoint": endpoint["port"]}}
            for address, labels in targets.items()
        ],
        "relabel_configs": [
            {re.sub("([A-Z])", r"_\1", field).lower(): value for field, value in rule.items()}
            for rule in endpoint.get("relabelings", [])
        ],
    }


class Prometheus(Process):
    def __init__(self, folder, jobs, rules):
        self.started, self._targets = time.time(), sum(len(job["static_configs"]) for job in jobs)
        intervals = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
        config = {"global": intervals, "scrape_configs": jobs, "rule_files": ["rules.yaml"]}
        (folder / "rules.yaml").write_text(yaml.safe_dump(rules))
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{address}"
        flags = [f"--config.file={folder}/config.yaml", f"--storage.tsdb.path={folder}/data"]
        super().__init__([tools.path("prometheus"), *flags, f"--web.listen-address={address}"], folder / "log")

    def wait_until_ready(self):
        self.wait_until(lambda: answers(f"{self.url}/-/ready"))

    def get(self, path, **params):
        reply = httpx.get(f"{self.url}/api/v1/{path}", params=params, trust_env=False, verify=False, timeout=30).json()
        assert reply["status"] == "success", (reply, params)
        return reply["data"]

    def scraped(self, down=0):
        """A time at which every target's last scrape began after this call, and only `down` of them failed."""
        since = time.time()

        def probe():
            now = round(time.time(), 3)
            found = self.get("query", query=f"up and timestamp(up) > {since}", time=now)["result"]
            return sorted(it["value"][1] for it in found) == ["0"] * down + ["1"] * (self._targets - down) and now

        return wait_for(probe, "a scrape of every target")

    def evaluated_rules(self):
        """The rules, once each has been evaluated after this call."""
        since = time.time()

        def probe():
            rules = [rule for group in self.get("rules")["groups"] for rule in group["rules"]]
            # A group evaluates at its scheduled time, which on a busy machine can be an interval earlier.
            times = (datetime.fromisoformat(rule["lastEvaluation"]).timestamp() for rule in rules)
            return all(at > since + 0.5 for at in times) and rules

        return wait_for(probe, "an evaluation of every rule")
