"""Takes credentials out of what a site sends back, before any of it can be stored.

Each is replaced by a mark that depends only on its name. A link with a mark can be queued, and whichever node fetches
it puts its own value back.
"""

import gzip
import re
from urllib.parse import quote

from msgspec.structs import replace
from xxhash import xxh32_hexdigest

from crawler import codings, listings
from crawler.response import Response

_SHORTEST = 6
"""A shorter secret would match ordinary text."""
_MAX_SECRETS = 60
_OTHER_FORMS = {"&": ["&amp;"], "<": ["&lt;"], ">": ["&gt;"], '"': ["&quot;"], "'": ["&apos;"], " ": [r"\+"]}
_ONE_WAY = ("password", "field ", "${")
"""Names of secrets that have no place in a URL, whatever a link says."""
_MARK = re.compile(r"redacted-[0-9a-f]{8}")


class Mask:
    def __init__(self) -> None:
        self._values: dict[str, str] = {}
        self._for_links: dict[str, str] = {}
        self._patterns: dict[str, tuple[re.Pattern[bytes], bytes]] = {}

    def add(self, name: str, value: str) -> None:
        mark = f"redacted-{xxh32_hexdigest(name.encode())}"
        if len(value) < _SHORTEST or self._values.get(mark) == value:
            return
        self._values[mark] = value
        if not name.startswith(_ONE_WAY):
            self._for_links[mark] = value
        if len(self._patterns) > _MAX_SECRETS:
            # A site that renews its session with every page would make this grow without end.
            self._patterns.clear()
        known = {
            own: (_any_spelling(own), mark.encode()) for mark, own in self._values.items() if own not in self._patterns
        }
        self._patterns = dict(sorted((self._patterns | known).items(), key=lambda item: -len(item[0])))

    def hide(self, content: bytes) -> bytes:
        for pattern, mark in self._patterns.values():
            content = pattern.sub(mark, content)
        return content

    def _hide_body(self, body: bytes) -> bytes:
        """A gzipped sitemap is unpacked later, so it must be masked inside."""
        if not body.startswith(codings.GZIP_MAGIC):
            return self.hide(body)
        inside, refused = codings.content_of(body, "gzip", listings.MAX_BYTES, ended=True)
        return body if refused else gzip.compress(self.hide(inside), 1)

    def hide_text(self, text: str) -> str:
        return self.hide(text.encode(errors="replace")).decode(errors="replace")

    def hide_in(self, response: Response, url: str) -> Response:
        headers = {name: self.hide(own.encode("latin-1")).decode("latin-1") for name, own in response.headers.items()}
        return replace(response, url=url, headers=headers, body=self._hide_body(response.body), unmasked=response)

    def reveal(self, url: str) -> str:
        """Never in the URL's host, which would send the secret elsewhere."""
        start = url.index("/", 8)
        return url[:start] + _MARK.sub(lambda mark: quote(self._for_links.get(mark[0], mark[0]), safe="%"), url[start:])


def _any_spelling(value: str) -> re.Pattern[bytes]:
    """Sites escape different characters, so each may be plain or escaped as in a URL, in HTML or in JSON."""
    parts = []
    for character in value:
        code, forms = ord(character), []
        if not (character.isascii() and character.isalnum()):
            forms += ["".join(f"%{byte:02x}" for byte in character.encode()), f"&#0*{code};", f"&#x0*{code:x};"]
            forms += [rf"\\u{code:04x}", rf"\\{re.escape(character)}", *_OTHER_FORMS.get(character, ())]
        parts.append(f"(?i:{'|'.join([*forms, re.escape(character)])})" if forms else character)
    return re.compile("".join(parts).encode())
