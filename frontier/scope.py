"""Scope as a set of keys: seeds add keys, and a URL is in scope when the set holds one of its own."""

import re
from functools import cache, lru_cache
from typing import Any, get_args

from frontier.policy import Scope
from frontier.task import Task
from frontier.urls import canonical, target_of

_IP_ADDRESS = re.compile(r"[\d.]+$|\[")
_EXTENSION = re.compile(r"\.[a-z]\w+$", re.IGNORECASE)


def is_narrower(scope: Scope, than: Scope) -> bool:
    return get_args(Scope).index(scope) < get_args(Scope).index(than)


def keys_of_seed(url: str, host: str, scope: Scope) -> list[str]:
    """Host and domain are always kept: they are few, and let a crawl widen its scope later."""
    keys = [f"host {host}", f"domain {domain_of(host)}"]
    if scope == "prefix":
        folder, _, name = target_of(canonical(url))[0].rpartition("/")
        # /docs and /3.11 mean those folders, and /docs/index.html means the folder it is in.
        is_folder = name and not _EXTENSION.search(name)
        keys.append(f"prefix {host}{folder}/{name}" if is_folder else f"prefix {host}{folder}")
    return keys


def keys_of_link(task: Task, host: str, scope: Scope) -> list[str]:
    # A site's sitemaps and feeds often live on a sibling host, and nearly always outside a prefix.
    if scope == "domain" or task.listing:
        return [f"domain {domain_of(host)}"]
    if scope == "host":
        return [f"host {host}"]
    segments = target_of(canonical(task.url))[0].split("/")
    return [f"prefix {host}{'/'.join(segments[:end])}" for end in range(1, min(len(segments), 32) + 1)]


@lru_cache(maxsize=10_000)
def domain_of(host: str) -> str:
    """The registrable domain: example.co.uk for www.example.co.uk."""
    return host if _IP_ADDRESS.match(host) else _suffixes().privatesuffix(host) or host


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_encoded_idn=True)
