"""Reads a Grafana dashboard, and asks Prometheus what Grafana would ask for it."""

import math
import re

STEP_SECONDS = 1
_INTERVALS = {"__interval": f"{STEP_SECONDS}s", "__rate_interval": "10m"}


class Dashboard:
    """The dashboard from Prometheus' start until `end`. A variable that is not `chosen` is on All."""

    def __init__(self, model, prometheus, end, **chosen):
        self._prometheus, self._end = prometheus, end
        self._variables = {it["name"]: it for it in model["templating"]["list"] if it["type"] == "query"}
        self._values = {name: it["allValue"] for name, it in self._variables.items()} | chosen | _INTERVALS
        self._panels = {it["title"]: it for it in model["panels"] if it["type"] != "row"}

    def variables(self):
        """The choices of each variable."""
        return {name: self._choices(variable["query"]) for name, variable in self._variables.items()}

    def panels(self):
        return {title: self.panel(title) for title in self._panels}

    def panel(self, title):
        """Each series by its legend, with its total if the legend shows that, and else its value at the end."""
        panel, shown = self._panels[title], {}
        is_total = panel.get("options", {}).get("legend", {}).get("calcs") == ["sum"]
        for target in panel["targets"]:
            for series in self._query(target):
                points = series.get("values") or [series["value"]]
                values = [float(value) for at, value in points if is_total or abs(at - self._end) < 0.01]
                if values:
                    legend = _legend(target, series["metric"])
                    assert legend not in shown, f"{title} has two series called {legend}"
                    shown[legend] = sum(values)
        return shown

    def _query(self, target):
        query = self._interpolated(target["expr"])
        if target.get("instant"):
            return self._prometheus.get("query", query=query, time=self._end)["result"]
        start = round(self._end - STEP_SECONDS * math.ceil((self._end - self._prometheus.started) / STEP_SECONDS), 3)
        return self._prometheus.get("query_range", query=query, start=start, end=self._end, step=STEP_SECONDS)["result"]

    def _choices(self, query):
        selector, label = re.fullmatch(r"label_values\((.+), (\w+)\)", self._interpolated(query)).groups()
        return set(self._prometheus.get(f"label/{label}/values", **{"match[]": selector}))

    def _interpolated(self, query):
        return re.sub(r"\$(\w+)", lambda found: self._values[found[1]], query)


def _legend(target, labels):
    """A table's cell is named by its query and its labels' values, in the order of the labels' names."""
    if target.get("format") == "table":
        return " ".join([target["refId"], *(labels[name] for name in sorted(labels))])
    return re.sub(r"\{\{(\w+)\}\}", lambda found: labels[found[1]], target.get("legendFormat", ""))
