"""Recognises pages that are empty until their scripts have run."""

import re
from html import unescape

from crawler.tags import visible_text

_FEW_LINKS = 8
_LITTLE_TEXT = 200
_SCRIPT = re.compile(r"<(?:script|SCRIPT)(?![^>]{0,200}ld\+json)")
_PARAGRAPH = re.compile(rf"<p(?: [^<>]*+)?>\s*+(?:[^<\s]\s?){{{_LITTLE_TEXT}}}")
_UNSEEN = re.compile(r"<(title|noscript)[\s>](?:[^<]++|<(?!/\1))*+", re.IGNORECASE)
_MOUNT = re.compile(
    r"""<(?:(app-root)|(\w++)\s(?:[^<>]{0,200}?\s)?(?:id=["']?(?:app|root|__next|__nuxt|___gatsby|svelte|q-app)"""
    r"""|ng-app|ng-view|v-cloak)(?![\w-]))[^<>]*+>"""
)
_WAITING = re.compile(
    r"\W*(?:(?:loading|please wait|(?:正在|页面)?加载|载入).{0,20}|.*(?:enable|requires?|启用|开启)\s*javascript.*)?",
    re.IGNORECASE,
)


def is_shell(text: str, links: int) -> bool:
    """Nearly all pages are cleared by their links alone, and most others by one paragraph."""
    if links > _FEW_LINKS or not _SCRIPT.search(text):
        return False
    if (paragraph := _PARAGRAPH.search(text)) and not _is_unseen(text, paragraph.start()):
        return False
    text = _UNSEEN.sub("", text)
    if len(visible := _words(text)) > _LITTLE_TEXT:
        return False
    if _WAITING.fullmatch(visible):
        return True
    if (mount := _MOUNT.search(text)) is None:
        return False
    rest = text[mount.end() :]
    # Without a tree the mount's end is unknown, so its first closing tag counts only if nothing like it opened before.
    inside = rest.partition(f"</{mount[1] or mount[2]}")[0]
    is_whole = f"<{mount[1] or mount[2]}" not in inside
    return "{{" in _words(rest) or bool(_WAITING.fullmatch(_words(inside if is_whole else rest)))


def _is_unseen(text: str, at: int) -> bool:
    return any(text.rfind(f"<{tag}", 0, at) > text.rfind(f"</{tag}", 0, at) for tag in ("script", "noscript"))


def _words(text: str) -> str:
    return " ".join(unescape(visible_text(text)).split())
