"""From the bytes of a page to its text, which fetchers and processors both need, and on to its tree."""

import html
import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_to_unicode

from stream.errors import Drop as Drop

MAX_NESTING = 5000
MAX_ATTRIBUTES = 10_000

_TOO_SHORT_TO_MATTER = 50_000
_WINDOW = 256
_SAMPLED = 32

_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/>]{0,20})")
_LONG_TAG_LENGTH = 50_000
_LONG_TAG = re.compile(rf"<[a-zA-Z][^<>]{{{_LONG_TAG_LENGTH},}}+")
_QUOTED = re.compile(r"\"[^\"]*+\"?|'[^']*+'?")
# These end without a closing tag, so they say nothing about depth.
_SELF_ENDING = frozenset(
    "a area base br col dd dt embed hr img input li link meta option p param source tbody td th tr track wbr "  # noqa: SIM905
    "circle ellipse image line path polygon polyline rect stop use".split()
)


def media_type(content_type: str | None) -> str:
    return (content_type or "").partition(";")[0].strip().lower()


def decode(body: bytes, content_type: str | None, url: str) -> tuple[str, str]:
    """The name of the encoding, and the text."""
    try:
        return html_to_unicode(content_type, body, url=url)
    except KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # A panic in the decoder's Rust code is no Exception.
        raise Drop("undecodable") from error


def parse(text: str, content_type: str | None = None) -> LexborHTMLParser:
    if media_type(content_type) == "text/plain":
        text = "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in re.split(r"\n\s*\n", text))
    elif _too_deep(text) or _too_wide(text):
        raise Drop("too-deep")
    # Events only mirror a menu's choice, at a cost that is quadratic in its options.
    return LexborHTMLParser(text, options=LexborDocumentOptions.WO_EVENTS)


def _too_wide(text: str) -> bool:
    """The parser's time is also quadratic in the attributes of a tag."""
    if len(text) <= 2 * _LONG_TAG_LENGTH:
        return False
    # A long tag covers one of these stretches whole.
    stretch = _LONG_TAG_LENGTH // 2
    starts = {text.rfind("<", 0, at) for at in range(0, len(text), stretch) if text.find(">", at, at + stretch) < 0}
    long = (match for start in starts if (match := _LONG_TAG.match(text, max(start, 0))))
    # In a script, `a<b` opens no tag.
    tags = (tag[0] for tag in long if text.rfind("<script", 0, tag.start()) <= text.rfind("</script", 0, tag.start()))
    return any(len(_QUOTED.sub(" ", tag).split(maxsplit=MAX_ATTRIBUTES)) > MAX_ATTRIBUTES for tag in tags)


def _too_deep(text: str) -> bool:
    """The parser's time is quadratic in the depth, and it cannot be interrupted."""
    if len(text) <= _TOO_SHORT_TO_MATTER:
        return False
    # A sample clears ordinary pages cheaply. Markup that is crafted to hide from it meets the time limit instead.
    sample = "".join([text[at : at + _WINDOW] for at in range(0, len(text), _WINDOW * _SAMPLED)])
    return _is_deeper(sample, MAX_NESTING // _SAMPLED // 2) and _is_deeper(text, MAX_NESTING)


def _is_deeper(text: str, limit: int) -> bool:
    unclosed: dict[str, int] = {}
    depth = 0
    for tag in _TAG.finditer(text):
        if (name := tag[2].lower()) not in _SELF_ENDING and (not tag[1] or unclosed.get(name)):
            step = -1 if tag[1] else 1
            unclosed[name] = unclosed.get(name, 0) + step
            if (depth := depth + step) > limit:
                return True
    return False
