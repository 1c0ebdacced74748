import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from prometheus_client import generate_latest

from hack import tools
from modelendpoint.controller.runtime import metrics
from tests.chart.helm import CHART, only, render

MONITORED = {"serviceMonitor": {"enabled": True, "labels": {"release": "prometheus"}}, "alerts": {"enabled": True}}


def test_the_service_monitor_finds_the_metrics_port():
    objects = render(metrics=MONITORED)

    monitor, service = only("ServiceMonitor", objects), only("Service", objects)
    assert monitor["metadata"]["labels"]["release"] == "prometheus"
    assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["spec"]["endpoints"][0]["port"] in [port["name"] for port in service["spec"]["ports"]]


@pytest.mark.parametrize(("watched", "selector"), [([], {"any": True}), (["a", "1"], {"matchNames": ["a", "1"]})])
def test_the_pod_monitor_looks_for_gateways_in_the_watched_namespaces(watched, selector):
    monitor = only("PodMonitor", render(metrics=MONITORED, watchNamespaces=watched))

    assert monitor["metadata"]["labels"]["release"] == "prometheus"
    assert monitor["spec"]["namespaceSelector"] == selector


# A null removes a default, which is what `helm upgrade --reuse-values` from an earlier chart sees.
@pytest.mark.parametrize("values", [{}, {"dashboard": None}])
def test_nothing_is_monitored_unless_asked(values):
    kinds = {each["kind"] for each in render(metrics=values)}

    assert not kinds & {"ServiceMonitor", "PodMonitor", "PrometheusRule", "ConfigMap"}


def test_the_dashboard_reaches_the_sidecar_as_it_is():
    config_map = only("ConfigMap", render(metrics={"dashboard": {"enabled": True, "labels": None}}))

    assert config_map["metadata"]["labels"]["grafana_dashboard"] == "1"
    assert config_map["metadata"]["namespace"] == "platform"
    assert config_map["data"] == {"modelendpoint.json": (CHART / "files/dashboard.json").read_text()}


def test_the_dashboard_fits_another_sidecar():
    own = {"namespace": "grafana", "labels": {"grafana_dashboard": "true"}, "annotations": {"grafana_folder": "LLM"}}

    metadata = only("ConfigMap", render(metrics={"dashboard": {"enabled": True} | own}))["metadata"]

    assert (metadata["namespace"], metadata["annotations"]) == ("grafana", own["annotations"])
    assert metadata["labels"]["grafana_dashboard"] == "true"


def test_each_panel_has_its_own_id_title_and_place_and_asks_the_chosen_data_source():
    dashboard = json.loads((CHART / "files/dashboard.json").read_text())
    panels, (source, *variables) = dashboard["panels"], dashboard["templating"]["list"]
    cells = [
        (at["x"] + x, at["y"] + y)
        for at in (panel["gridPos"] for panel in panels)
        for x in range(at["w"])
        for y in range(at["h"])
    ]

    assert len({panel["id"] for panel in panels}) == len({panel["title"] for panel in panels}) == len(panels)
    assert len(set(cells)) == len(cells)
    assert (source["type"], source["name"]) == ("datasource", "datasource")
    assert {it["datasource"]["uid"] for it in (*panels, *variables) if it["type"] != "row"} == {"${datasource}"}


def test_alerts_fire_when_they_should_and_only_then(tmp_path):
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(only("PrometheusRule", render(metrics=MONITORED))["spec"]))
    cases = shutil.copy(Path(__file__).with_name("alerts_test.yaml"), tmp_path)

    subprocess.run([tools.path("promtool"), "check", "rules", "--", tmp_path / "rules.yaml"], check=True)
    subprocess.run([tools.path("promtool"), "test", "rules", cases], check=True)


def test_alerts_use_only_metrics_that_the_operator_has():
    groups = only("PrometheusRule", render(metrics=MONITORED))["spec"]["groups"]

    used = set(re.findall(r"modelendpoint_\w+", str([rule["expr"] for group in groups for rule in group["rules"]])))

    assert used <= set(re.findall(r"# TYPE (\w+)", generate_latest(metrics.REGISTRY).decode()))
