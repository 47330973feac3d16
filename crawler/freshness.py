"""The fetcher's part in a revisit: asking only for what has changed."""

from collections.abc import Sequence

import msgspec
from xxhash import xxh3_128_hexdigest

from crawler.listings import Entry
from crawler.response import Response
from frontier.task import Task
from stream.records import Memory

_MAX_VALIDATOR = 200


def memory_of(task: Task) -> Memory | None:
    return msgspec.msgpack.decode(task.memory, type=Memory) if task.memory else None


def conditions(task: Task) -> dict[str, str]:
    """A page whose content was never taken is asked for whole, since other settings may want it now."""
    memory = memory_of(task)
    if memory is None or memory.content_hash is None:
        return {}
    headers = {"If-None-Match": memory.etag, "If-Modified-Since": memory.last_modified}
    return {name: value for name, value in headers.items() if value}


def validator(response: Response, name: str) -> str | None:
    """It will be sent back as a header, so it must be fit to be one."""
    value = response.headers.get(name)
    return value if value and len(value) <= _MAX_VALIDATOR and value.isascii() and value.isprintable() else None


def after_move(task: Task) -> bytes:
    """A kept page that now redirects goes on at its new address as its next version, not as a duplicate of its last."""
    memory = memory_of(task)
    return msgspec.msgpack.encode(Memory(memory.version)) if memory and memory.version and memory.content_hash else b""


def digest(entries: Sequence[Entry]) -> str | None:
    return xxh3_128_hexdigest(msgspec.json.encode(entries)) if entries else None
