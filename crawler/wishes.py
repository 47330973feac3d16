"""What a site asks about a page: robots directives, and its wishes about AI and text mining."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import msgspec

from crawler.settings import PRODUCT_TOKEN
from frontier.urls import origin_of

TDM_PATH = "/.well-known/tdmrep.json"
TDM_RESERVED = "tdm-reservation"
OPT_OUTS = frozenset({"noai", TDM_RESERVED, "ai-train=no", "ai-input=no"})

_HEADERS = ("x-robots-tag", TDM_RESERVED, "content-signal")
_ROBOTS_NAMES = ("robots", "x-robots-tag", PRODUCT_TOKEN)
_NAMES = frozenset(_HEADERS + _ROBOTS_NAMES)
_VALUED_DIRECTIVES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_CONTENT_SIGNAL = re.compile(r"(?<![\w-])(search|ai-input|ai-train)\s*+=\s*+(yes|no)\b")
_MAX_RULES = 1000

PathRules = Sequence[tuple[str, tuple[str, ...]]]
"""Path patterns with their signals. The first that matches counts."""


class Wishes(msgspec.Struct, frozen=True):
    noindex: bool = False
    nofollow: bool = False
    signals: tuple[str, ...] = ()


_NONE = Wishes()


def of_page(headers: Mapping[str, str], metas: Iterable[tuple[str, str]], of_site: tuple[str, ...]) -> Wishes:
    """The page's own word outranks the headers, and they outrank the site's files."""
    sent = [(name, line) for name in _HEADERS if name in headers for line in headers[name].split("\n")]
    written = [meta for meta in metas if meta[0] in _NAMES]
    if not (sent or written or of_site):
        return _NONE
    directives: set[str] = set()
    signals = {signal.partition("=")[0]: signal for signal in of_site}
    for name, value in chain(sent, written):
        if name in _ROBOTS_NAMES:
            directives.update(_directives(value.lower()))
        elif name != TDM_RESERVED:
            signals |= {signal.partition("=")[0]: signal for signal in content_signals(value)}
        elif value.strip() == "1":
            signals[name] = name
        elif value.strip() == "0":
            signals.pop(name, None)
    return Wishes(
        noindex=not directives.isdisjoint(("noindex", "none")),
        nofollow=not directives.isdisjoint(("nofollow", "none")),
        signals=tuple(sorted({*signals.values(), *(directives & {"noai", "noimageai"})})),
    )


def content_signals(value: str) -> tuple[str, ...]:
    return tuple({use: f"{use}={answer}" for use, answer in _CONTENT_SIGNAL.findall(value.lower())}.values())


def tdm_rules(body: bytes) -> PathRules:
    try:
        rules = msgspec.json.decode(body.decode("utf-8-sig"), type=list[dict[str, Any]])
    except ValueError, msgspec.DecodeError, RecursionError:
        return []
    return [
        ("/" + rule["location"].removeprefix("/"), (TDM_RESERVED,) if rule.get(TDM_RESERVED) in (1, "1") else ())
        for rule in rules[:_MAX_RULES]
        if isinstance(rule.get("location"), str)
    ]


def signals_at(rules: PathRules, url: str) -> tuple[str, ...]:
    if not rules:
        return ()
    target = url[len(origin_of(url)) :]
    return next((signals for pattern, signals in rules if _matches(pattern, target)), ())


def _matches(pattern: str, target: str) -> bool:
    """As in robots.txt: a prefix, in which * is any text and a final $ is the end."""
    first, *pieces = (pattern[:-1] + "\n" if pattern.endswith("$") else pattern).split("*")
    target, at = target + "\n", len(first)
    if not target.startswith(first):
        return False
    for piece in pieces:
        if (at := target.find(piece, at)) < 0:
            return False
        at += len(piece)
    return True


def _directives(value: str) -> list[str]:
    """Those meant for us: `otherbot: noindex, nofollow` addresses all that follows to another crawler."""
    found, ours = [], True
    for part in value.split(","):
        name, colon, rest = part.partition(":")
        if colon and (name := name.strip()) not in _VALUED_DIRECTIVES and " " not in name:
            ours, part = name in (PRODUCT_TOKEN, "*", "robots"), rest
        if ours:
            found += part.replace(";", " ").split() if ":" not in part else part.partition(":")[0].split()
    return found
