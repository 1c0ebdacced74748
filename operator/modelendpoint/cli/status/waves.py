"""A rollout's progress, as a table with a row for each namespace and wave."""

from modelendpoint.api.status import Status
from modelendpoint.api.workloads import NamespaceState, Wave
from modelendpoint.cli.terminal.output import plain
from modelendpoint.projection.stages import LAST_WAVE


def wave_rows(status: Status) -> list[list[str]]:
    rows = [["NAMESPACE", "WAVE", "WORKLOADS", "UPDATED", "ROLLED OUT", "STATE"]]
    for state in sorted(status.namespaces or [], key=lambda state: state.namespace_wave or 0):
        for wave in state.waves:
            number = "last" if wave.number == LAST_WAVE else wave.number
            rows.append(
                [state.name, *map(str, (number, wave.workloads, wave.updated, wave.rolled_out)), _words(state, wave)]
            )
        if others := state.workloads - sum(wave.workloads for wave in state.waves):
            rows.append([state.name, "-", str(others), "-", "-", "in no wave" if state.shared else "not shared"])
    return [list(map(plain, row)) for row in rows]


def _words(state: NamespaceState, wave: Wave) -> str:
    if wave.rolled_out == wave.workloads:
        return "done"
    if state.wave is not None and wave.number <= state.wave:
        return f"stalled at {state.stalled}" if state.stalled else "rolling"
    is_next = all(each.rolled_out == each.workloads for each in state.waves if each.number < wave.number)
    return f"starts at {state.next_wave_time:%H:%M:%S} UTC" if is_next and state.next_wave_time else "waiting"
