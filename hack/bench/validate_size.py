"""How `validate` scales: each shape of file at the size limit, and at a quarter of it."""

import os
import sys
import tempfile
from pathlib import Path

from hack.bench.measure import run_process, table, target
from modelendpoint.cli.files.documents import MAX_FILE_MIB

LIMIT_MIB = 500
# Linear is 4, and the square 16.
LIMIT_GROWTH = 6
COMMAND = Path(sys.executable).with_name("modelendpoint")
ENDPOINT = """\
---
apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata:
  name: e-#
spec:
  baseURL: https://llm.invalid
  model: m
  auth: {mode: none}
"""
WORKLOAD = """\
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: w-#, labels: {modelendpoint.dev/endpoint: e-#}}
spec:
  template:
    spec:
      containers:
      - name: harness
"""
JSON = """{"apiVersion": "modelendpoint.dev/v1alpha1", "kind": "ModelEndpoint", "metadata": {"name": "e-#"}, \
"spec": {"baseURL": "https://llm.invalid", "model": "m", "auth": {"mode": "none"}}}"""
# A head, the part that is repeated, and a tail. # stands for a serial number.
SHAPES = {
    "endpoints": ("", ENDPOINT, ""),
    "endpoints in one line of JSON": ('{"kind": "List", "items": [', JSON + ",", "{}]}"),
    "endpoints of one name": ("", ENDPOINT.replace("#", "0"), ""),
    "endpoints, each with a slip": ("", ENDPOINT.replace("model:", "modle#:"), ""),
    "endpoints, each with a workload": ("", ENDPOINT + WORKLOAD, ""),
    "workloads that misspell their endpoint": ("", ENDPOINT + WORKLOAD.replace("e-#", "e#-x"), ""),
    "workloads of one endpoint": (ENDPOINT, WORKLOAD.replace("e-#", "e-0"), ""),
    "namespaces with one name of endpoint": (
        "",
        (ENDPOINT + WORKLOAD)
        .replace("e-#", "e")
        .replace("name: e\n", "name: e\n  namespace: n-#\n")
        .replace("{name: w-#", "{namespace: n-#, name: w"),
        "",
    ),
    "conflicts in one workload": (ENDPOINT + WORKLOAD + "        env:\n", "        - {name: SH_MODEL}\n", ""),
    "containers in one workload": (ENDPOINT + WORKLOAD, "      - {name: c-#}\n", ""),
    "unknown fields in one endpoint": (ENDPOINT, "  field#: 1\n", ""),
    "headers in one endpoint": (ENDPOINT + "  headers:\n", "    H-#: {value: a}\n", ""),
    "a key that repeats": (ENDPOINT, "  model: m\n", ""),
    "small documents of another kind": ("", "---\nkind: A\n", ""),
    "small documents of no kind": ("", "---\na: b\n", ""),
    "empty documents": ("", "---\n", ""),
    "keys in a ConfigMap": ("kind: ConfigMap\ndata:\n", "  k#: v\n", ""),
    "numbers in one line": (ENDPOINT + "  extraBody: {a: [", "1,", "1]}"),
    "empty lists in one line": ("a: [", "[],", "[]]"),
    "one long value": (ENDPOINT + "  extraBody: {a: ", "word ", "}"),
    "one long number": ("a: ", "1", "x"),
}


def text_of(shape: tuple[str, str, str], size: int) -> str:
    head, part, tail = shape
    parts = [head.replace("#", "0")]
    size -= len(head) + len(tail)
    for number in range(size):
        text = part.replace("#", str(number)) if "#" in part else part * 1000
        if (size := size - len(text)) < 0:
            break
        parts.append(text)
    return "".join([*parts, tail])


def main() -> None:
    rows, runs = [], []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "large.yaml")
        for name, shape in SHAPES.items():
            pair = []
            for size in (MAX_FILE_MIB * 2**18, MAX_FILE_MIB * 2**20):
                file.write_text(text_of(shape, size))
                pair.append(run_process([COMMAND, "validate", "-f", file], os.environ))
            quarter, full = pair
            if not full.output:
                raise RuntimeError(f"validate gave no verdict on {name}")
            growth = full.seconds / quarter.seconds
            runs.append((full, growth))
            verdict = full.output.splitlines()[-1][2:]
            rows.append([name, f"{full.seconds:.1f} s", f"{full.peak_mib:.0f} MiB", f"{growth:.1f}", verdict])
    header = ["The file is full of", "Time", "Peak memory", "Times that of a quarter", "Verdict"]
    table(f"`validate` on {MAX_FILE_MIB} MiB (one run each)", header, rows)
    target(f"every shape within {LIMIT_MIB} MiB", all(run.peak_mib < LIMIT_MIB for run, _ in runs))
    target(f"four times the size within {LIMIT_GROWTH} times the time", all(it < LIMIT_GROWTH for _, it in runs))
