"""When to try again, and when to give up."""

import random

import msgspec

LONGEST_PAUSE = 3600.0
"""A host that asks for more than this, by Crawl-delay or Retry-After, is left alone."""

BLOCKED = "blocked"
DISCONNECTED = "disconnected"
LOGIN_FAILED = "login-failed"
PROXY = "proxy"
RENDER_FAILED = "render-failed"
SHELL = "needs-javascript"
"""Marks pages that are empty without a browser. They have a row in `fetches/`, and are queued again for one."""


class Failure(msgspec.Struct, frozen=True):
    """A fetch that gave no answer worth keeping."""

    reason: str
    status: int | None = None
    retry_after: float = 0.0


class _Rule(msgspec.Struct, frozen=True):
    url_tries: int
    origin_tries: int = 0
    """Failures in a row after which an origin that never served a page is given up. 0: the page is to blame."""


_RULES = {
    "private-address": _Rule(1, 1),
    LOGIN_FAILED: _Rule(1, 1),
    PROXY: _Rule(5, 4),
    RENDER_FAILED: _Rule(2),
    "dns": _Rule(5, 3),
    "connect": _Rule(5, 4),
    "tls": _Rule(3, 2),
    "timeout": _Rule(3, 3),
    "http-429": _Rule(6, 6),
    "http-503": _Rule(5, 6),
    BLOCKED: _Rule(2, 4),
    "robots-unavailable": _Rule(8, 6),
    "http-408": _Rule(3),
    DISCONNECTED: _Rule(4),
    "truncated": _Rule(3),
    "bad-response": _Rule(2),
}
_SERVER_ERROR = _Rule(3)
_FINAL = _Rule(1)
_PROVEN_ORIGIN_TRIES = 8


def _rule(failure: Failure) -> _Rule:
    return _RULES.get(failure.reason) or (_SERVER_ERROR if failure.reason.startswith("http-5") else _FINAL)


def blames_origin(failure: Failure) -> bool:
    """Whether the whole host should pause, and the URL be offered again when a finished crawl is rerun."""
    return _rule(failure).origin_tries > 0


def url_has_tries_left(failure: Failure, attempts: int) -> bool:
    return attempts < _rule(failure).url_tries


def origin_is_dead(failure: Failure, failures: int, has_served: bool) -> bool:
    if failure.reason == LOGIN_FAILED:
        return True
    limit = _PROVEN_ORIGIN_TRIES if has_served else _rule(failure).origin_tries
    return failures >= limit or failure.retry_after > LONGEST_PAUSE


def backoff(failures: int, pause: float) -> float:
    """Doubles with each failure. The jitter keeps hosts that failed together from returning together."""
    return min(max(pause, 1.0) * 2.0 ** (failures - 1) * random.uniform(1.0, 1.2), max(pause, 300.0))
