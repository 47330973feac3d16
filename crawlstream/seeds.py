"""Seeds as people type and save them."""

import logging
import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote_to_bytes

from ada_url import URL

from crawlstream import seedfile
from crawlstream.errors import CrawlstreamError
from frontier.urls import host_of, resolve

log = logging.getLogger(__name__)

NONE_GIVEN = "No URL to crawl. Type one, or list some in a file and give it to --seeds."

_BARE_HOST = re.compile(
    r"(?:localhost|(?:[\w-]++\.)++[^\W\d][\w-]++\.?|\d+(?:\.\d+){3}|\[[\da-fA-F:.]+\])(?::\d+)?(?:[/?#]|$)"
)
_LOCAL_HOST = re.compile(r"localhost|[\d.]+(?:[:/]|$)|\[")
# The URL standard allows commas and more in a host. In a seed they mean that this is not one URL.
_PLAUSIBLE = re.compile(r"https?://(?:[\w.-]++|\[[^\]]++\])(?::\d+)?/")
_SECOND_URL = re.compile(r"\shttps?://|[\t\0\ufffd]")
_PADDING = " \t\r\n\u00a0\u3000\u200b\ufeff"
_NAMED_LINES = 100


def parse(text: str) -> str | None:
    """The URL that a person means by `text`, with its credentials if it has any."""
    return found[0] if (found := _read(text)) else None


def without_credentials(text: str) -> str:
    """For messages about text that may not parse, so everything before the last @ goes."""
    return re.sub(r"^(\s*\w+://)?.*@", r"\1", text, count=1, flags=re.DOTALL)


def typed(texts: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The URLs, and by host the Authorization header for the credentials that were typed in them."""
    urls, authorizations = [], {}
    for text in texts:
        written = parse(text)
        url = written and resolve(written)
        if not written or not url:
            raise CrawlstreamError(
                f"{without_credentials(text)!r} is not a web address. Write it like https://example.com/page."
                + (" To read URLs from a file, use --seeds." if Path(text[:255]).is_file() else "")
            )
        urls.append(url)
        if (parts := URL(written)).username or parts.password:
            pair = unquote_to_bytes(f"{parts.username}:{parts.password}")
            authorizations[host_of(url)] = f"Basic {b64encode(pair).decode()}"
    return urls, authorizations


def hosts_of(texts: Sequence[str]) -> set[str]:
    return {host_of(url) for url in typed(texts)[0]}


def from_file(name: str) -> Iterator[str]:
    """The URLs of a list or table, in flat memory. `-` is standard input. Warnings never quote a line."""
    label, skipped, has_warned = "Standard input" if name == "-" else name, 0, False
    for number, text in seedfile.cells(name, parse):
        if (found := _read(text)) is None:
            if (skipped := skipped + 1) <= _NAMED_LINES:
                log.warning("%s, line %d is not a web address and was skipped.", label, number)
            continue
        written, url = found
        if "@" in written and not has_warned and ((parts := URL(written)).username or parts.password):
            has_warned = True
            log.warning(
                "%s, line %d: credentials in a list are not used. Type that URL, or set basic for its host.",
                label,
                number,
            )
        yield url
    if skipped > _NAMED_LINES:
        log.warning("%s: %d lines were skipped in all.", label, skipped)


def _read(text: str) -> tuple[str, str] | None:
    """The URL as written, with a scheme, and as it is sent."""
    text = text.strip(_PADDING)
    if text[:1] + text[-1:] in ('""', "''", "<>"):
        text = text[1:-1].strip(_PADDING)
    if not text[:8].lower().startswith(("http://", "https://")):
        if not _BARE_HOST.match(text):
            return None
        text = f"{'http' if _LOCAL_HOST.match(text) else 'https'}://{text}"
    url = None if _SECOND_URL.search(text) else resolve(text)
    return (text, url) if url and _PLAUSIBLE.match(url) else None
