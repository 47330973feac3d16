"""Seeds as people type and save them."""

import logging
import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote_to_bytes

from ada_url import URL

from crawlstream.errors import CrawlstreamError
from frontier.urls import host_of, resolve
from stream.textfile import read_text

log = logging.getLogger(__name__)

_BARE_HOST = re.compile(r"(?:localhost|[\w-]+(?:\.[\w-]+)+|\[[\da-fA-F:.]+\])(?::\d+)?(?:[/?#]|$)")
_LOCAL_HOST = re.compile(r"localhost|[\d.]+(?:[:/]|$)|\[")
_CREDENTIALS = re.compile(r"[^/\s]*@")


def parse(text: str) -> str | None:
    """The URL that a person means by `text`, with its credentials if it has any."""
    text = text.strip()
    if _BARE_HOST.match(text):
        text = f"{'http' if _LOCAL_HOST.match(text) else 'https'}://{text}"
    return text if text.lower().startswith(("http://", "https://")) and resolve(text) else None


def typed(texts: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The URLs, and by host the Authorization header for the credentials that were typed in them."""
    urls, authorizations = [], {}
    for text in texts:
        written = parse(text)
        url = written and resolve(written)
        if not written or not url:
            raise CrawlstreamError(
                f"{_CREDENTIALS.sub('', text)!r} is not a web address. Write it like https://example.com/page."
                + (" To read URLs from a file, use --seeds." if Path(text[:255]).is_file() else "")
            )
        urls.append(url)
        if (parts := URL(written)).username or parts.password:
            pair = unquote_to_bytes(f"{parts.username}:{parts.password}")
            authorizations[host_of(url)] = f"Basic {b64encode(pair).decode()}"
    return urls, authorizations


def from_file(name: str) -> Iterator[str]:
    for number, line in enumerate(read_text(Path(name)).splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            if url := resolve(parse(line) or ""):
                yield url
            else:
                log.warning("%s, line %d is not a web address and was skipped.", name, number)
