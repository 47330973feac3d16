"""Reads the cookies.txt files that browsers' extensions, curl and wget write."""

import re
import time
from pathlib import Path

from crawlstream.errors import CrawlstreamError
from stream.textfile import read_text

_FLAGS = {"TRUE", "FALSE"}
_PORT = re.compile(r":\d+$")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def read(path: Path, host: str) -> tuple[str, ...]:
    """The host's live cookies, each as a Set-Cookie value. No message quotes a line."""
    cookies, expired = [], 0
    for number, written in enumerate(read_text(path).split("\n"), 1):
        line = written.strip().removeprefix("#HttpOnly_")
        if not line or line.startswith("#"):
            continue
        # Editors and terminals turn tabs into spaces, and drop the last one before an empty value.
        fields = [field.strip() for field in line.split("\t" if "\t" in line else None, 6)]
        if len(fields) < 6 or not _is_sound(fields):
            raise CrawlstreamError(
                f"{path}, line {number} is not a cookie. Export the file in Netscape format: "
                "domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name and value, separated by tabs."
            )
        domain, subdomains, folder, secure, expiry, name, value = [*fields, ""][:7]
        # wget adds the port, which does not limit a cookie.
        bare = _PORT.sub("", domain.lower().removeprefix("."))
        if host != bare and not (host.endswith(f".{bare}") and (subdomains.upper() == "TRUE" or domain[0] == ".")):
            continue
        if 0 < float(expiry or 0) < time.time():
            expired += 1
            continue
        if _CONTROL.search(name + value):
            raise CrawlstreamError(f"{path}, line {number} has a control character in its cookie. Export it again.")
        cookie = f"{name}={value}; Path={folder}{'; Secure' if secure.upper() == 'TRUE' else ''}"
        if host != bare:
            # As the host's own, it would hide the one that the site sends to renew it.
            cookie += f"; Domain={bare}"
        # Headers are held as Latin-1.
        cookies.append(cookie.encode().decode("latin-1"))
    if not cookies:
        problem = "only expired cookies" if expired else "no cookie"
        raise CrawlstreamError(f"{path} has {problem} for {host}. Log in with a browser, and export them again.")
    return tuple(cookies)


def _is_sound(fields: list[str]) -> bool:
    is_time = (fields[4] or "0").removeprefix("-").replace(".", "", 1).isdecimal()
    return is_time and {fields[1].upper(), fields[3].upper()} <= _FLAGS
