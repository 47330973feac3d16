"""Takes credentials out of what a site sends back, before any of it can be stored.

Each is replaced by a mark that depends only on its name. A link with a mark can be queued, and whichever node fetches
it puts its own value back.
"""

import html
import json
import re
from urllib.parse import quote, quote_plus

from msgspec.structs import replace
from xxhash import xxh32_hexdigest

from crawler.response import Response

_SHORTEST = 6
"""A shorter secret would match ordinary text."""
_MAX_SPELLINGS = 200
_ONE_WAY = ("password", "field ", "${")
"""Names of secrets that have no place in a URL, whatever a link says."""
_MARK = re.compile(r"redacted-[0-9a-f]{8}")


class Mask:
    def __init__(self) -> None:
        self._values: dict[str, str] = {}
        self._for_links: dict[str, str] = {}
        self._marks: dict[bytes, bytes] = {}
        self._longest_first: list[bytes] = []

    def add(self, name: str, value: str) -> None:
        mark = f"redacted-{xxh32_hexdigest(name.encode())}"
        if len(value) < _SHORTEST or self._values.get(mark) == value:
            return
        self._values[mark] = value
        if not name.startswith(_ONE_WAY):
            self._for_links[mark] = value
        if len(self._marks) > _MAX_SPELLINGS:
            # A site that renews its session with every page would make this grow without end.
            self._marks.clear()
        for known_mark, known in self._values.items():
            self._marks |= {spelling.encode(): known_mark.encode() for spelling in _spellings(known)}
        self._longest_first = sorted(self._marks, key=len, reverse=True)

    def hide(self, content: bytes) -> bytes:
        for spelling in self._longest_first:
            content = content.replace(spelling, self._marks[spelling])
        return content

    def hide_text(self, text: str) -> str:
        return self.hide(text.encode(errors="replace")).decode(errors="replace")

    def hide_in(self, response: Response, url: str) -> Response:
        headers = {name: self.hide(own.encode("latin-1")).decode("latin-1") for name, own in response.headers.items()}
        return replace(response, url=url, headers=headers, body=self.hide(response.body), unmasked=response)

    def reveal(self, url: str) -> str:
        """Never in the URL's host, which would send the secret elsewhere."""
        start = url.index("/", 8)
        return url[:start] + _MARK.sub(lambda mark: quote(self._for_links.get(mark[0], mark[0]), safe="%"), url[start:])


def _spellings(value: str) -> tuple[str, ...]:
    in_json = json.dumps(value)[1:-1]
    in_urls = (quote(value), quote(value, safe=""), quote_plus(value))
    return (value, in_json, in_json.replace("/", "\\/"), *in_urls, html.escape(value), html.escape(value, quote=False))
