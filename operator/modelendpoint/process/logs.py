"""One JSON object a line, on stderr."""

import logging

from pythonjsonlogger.json import JsonFormatter


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    names = {"levelname": "level", "name": "logger"}
    handler.setFormatter(JsonFormatter(["levelname", "name", "message"], rename_fields=names, timestamp="time"))
    # Libraries stay at warning: they are not bound by our rule that no credential is logged.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    # kopf warns at each start that it cannot handle signals, which is as intended for an embedded operator.
    logging.getLogger("kopf").setLevel(logging.ERROR)
    logging.getLogger("modelendpoint").setLevel(level.upper())
    logging.captureWarnings(True)
