"""docs/chart.md, from the comments in the chart's values.yaml."""

import itertools
import json
from collections.abc import Iterator
from typing import Any

import yaml

from hack import tools

VALUES = tools.ROOT / "charts" / "modelendpoint" / "values.yaml"

HEAD = """\
<!-- Generated from charts/modelendpoint/values.yaml by `make generate`. -->
# Chart values

```sh
helm install op charts/modelendpoint --namespace modelendpoint --create-namespace \\
  --set image.repository=registry.example.com/modelendpoint,image.tag=TAG --wait
```

The chart needs Kubernetes 1.30 or later. It refuses a value that is not listed here.

| Value | Default | Meaning |
|---|---|---|
"""


def render() -> str:
    text = VALUES.read_text()
    return HEAD + "".join(_rows(yaml.compose(text), yaml.safe_load(text), text.splitlines()))


def _rows(mapping: yaml.MappingNode, defaults: dict[str, Any], lines: list[str], prefix: str = "") -> Iterator[str]:
    """A key under a comment is one value. Any other key is a group of values."""
    for key, value in mapping.value:
        name, default = prefix + key.value, defaults[key.value]
        above = (line.strip() for line in reversed(lines[: key.start_mark.line]))
        comment = [line.removeprefix("# ") for line in itertools.takewhile(lambda line: line.startswith("#"), above)]
        if comment:
            yield f"| `{name}` | `{json.dumps(default)}` | {' '.join(reversed(comment))} |\n"
        elif default and isinstance(default, dict):
            yield from _rows(value, default, lines, f"{name}.")
        else:
            raise ValueError(f"{VALUES.name}: write a comment above {name}")
