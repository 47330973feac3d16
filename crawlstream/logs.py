"""Logs as lines of JSON, for a collector to read."""

import json
import logging
import sys
from datetime import UTC, datetime
from typing import Any

from crawlstream import summary
from crawlstream.settings import RunSettings
from crawlstream.status import Status

log = logging.getLogger("crawlstream")


class _Json(logging.Formatter):
    def __init__(self, constant: dict[str, str]) -> None:
        super().__init__()
        self._constant = constant

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname.lower(), **self._constant, "message": super().format(record)}
        return json.dumps(line | getattr(record, "fields", {}))


def use_json(**constant: str) -> None:
    """From now on every line is JSON, and has these fields."""
    log.setLevel(logging.INFO)
    for handler in logging.root.handlers:
        handler.setFormatter(_Json(constant))


def choose_format(settings: RunSettings, role: str) -> None:
    if settings.log_format == "json":
        use_json(crawl=settings.name, role=role)


def is_json() -> bool:
    return any(isinstance(handler.formatter, _Json) for handler in logging.root.handlers)


def event(name: str, message: str, **fields: Any) -> None:
    log.info("%s", message, extra={"fields": {"event": name, **fields}})


def announce(name: str, message: str) -> None:
    """An event that a person at a terminal wants to read too."""
    if is_json():
        event(name, message)
    else:
        print(message, file=sys.stderr, flush=True)


def progress(now: Status, rate: float) -> None:
    figures = {name: getattr(now, name) for name in ("pages", "duplicates", "queued", "retrying", "unprocessed")}
    event("progress", summary.progress(now, rate), **figures, urls_per_second=round(rate, 1))
