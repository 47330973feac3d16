"""The duplicate index's store for a cluster."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import chain

import redis


class RedisIndexStore:
    """Takes a client that does not decode responses. Every Redis key that it makes starts with `prefix`."""

    def __init__(self, client: redis.Redis, prefix: str) -> None:
        self._client = client
        self._prefix = prefix
        self._script = client.register_script(files(__package__).joinpath("store.lua").read_text())

    def read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found = self._script(args=[self._prefix, "read", *keys])
        return {keys[number]: value for number, value in zip(found[::2], found[1::2], strict=True)}

    def write(self, entries: Mapping[bytes, bytes], absent: Sequence[bytes] = ()) -> bool:
        return bool(self._script(args=[self._prefix, "write", len(absent), *absent, *chain(*entries.items())]))

    def forget(self, before: int) -> None:
        self._script(args=[self._prefix, "forget", before])

    def now(self) -> float:
        seconds, microseconds = self._client.time()
        return float(seconds + microseconds / 1e6)
