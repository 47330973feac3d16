"""The two forms of a URL: the one that is sent, and the key that decides whether it was seen."""

import re
import string

from ada_url import join_url, normalize_url
from xxhash import xxh3_64_intdigest

_WEB_URL = re.compile(r"(https?://)(?:[^/@]*@)?([^#]*)")
# What the parser would leave as it is: a plain host, nothing to escape, and no segment that starts like `.` or `..`.
_PLAIN_TARGET = r"(?:/(?!\.|%2[eE])[\w!$%&()*+,.:;=@~-]*+)++(?:\?[\w!$%&()*+,./:;=?@~-]*+)?"
_PLAIN_URL = re.compile(rf"https?://(?:(?!xn--)[a-z0-9-]++\.)++[a-z]++{_PLAIN_TARGET}", re.ASCII)
is_plain_target = re.compile(_PLAIN_TARGET, re.ASCII).fullmatch
"""Whether a path and query need only be put after an origin to make a URL."""
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sessionid)=[^/;]*", re.IGNORECASE)
# Only names that never choose content. `sid` also names stories, so it must look like a session to go.
_IGNORED_PARAMETER = re.compile(
    r"(?:utm_\w+|gclid|gbraid|wbraid|dclid|fbclid|msclkid|yclid|igshid|mc_cid|mc_eid|_ga|_gl|_hsenc|_hsmi|spm"
    r"|jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)=|(?:sid|sessionid)=[0-9a-f]{32}$",
    re.IGNORECASE,
)


def resolve(reference: str, base: str | None = None) -> str | None:
    """The form that is sent: the WHATWG serialisation less credentials and fragment. None if it is no web URL."""
    if _PLAIN_URL.fullmatch(reference):
        return reference
    try:
        href = normalize_url(reference) if base is None else join_url(base, reference)
    except ValueError:
        return None
    match = _WEB_URL.match(href)
    return match[1] + match[2] if match else None


def origin_of(url: str) -> str:
    """Scheme, host and port of a URL from `resolve`."""
    return url[: url.index("/", 8)]


def host_of(url: str) -> str:
    """The unit of politeness: the hostname, whatever the scheme and port."""
    authority = url.split("/", 3)[2]
    if authority.startswith("["):
        return authority[: authority.index("]") + 1]
    return authority.partition(":")[0].rstrip(".") or "."


def target_of(url: str) -> tuple[str, str]:
    """The path and the query."""
    path, _, query = url[url.index("/", 8) :].partition("?")
    return path, query


def canonical(url: str) -> str:
    """One spelling for all URLs that name the same page. It is hashed, never sent."""
    if "%" in url:
        url = _ESCAPE.sub(_canonical_escape, url)
    address, _, query = url.partition("?")
    if ";" in address:
        address = _PATH_SESSION.sub("", address)
    if not query:
        return address
    parameters = [part for part in query.split("&") if part and not _IGNORED_PARAMETER.match(part)]
    # The sort is stable because the order of a repeated name can matter to the server.
    parameters.sort(key=lambda part: part.partition("=")[0])
    return f"{address}?{'&'.join(parameters)}" if parameters else address


def key_of(url: str) -> int:
    """A signed 64-bit hash of the canonical form. Stores scope it by host."""
    return xxh3_64_intdigest(canonical(url).encode()) - (1 << 63)


def _canonical_escape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    # After a stray percent sign, a decoded character could complete an escape that the URL never had.
    after_stray = "%" in match.string[max(0, match.start() - 2) : match.start()]
    return character if character in _UNRESERVED and not after_stray else match[0].upper()
