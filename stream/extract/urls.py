"""The one way a URL found in a page reaches the output."""

import re

from ada_url import URL, join_url

_WEB = ("http://", "https://")
_LONGEST = 2048
_CREDENTIALS = re.compile(r"""://[^\s/?#"\\]*@""")


def resolve(base: str, reference: str | None) -> str | None:
    """The absolute http(s) URL without credentials, or None for anything else."""
    if not reference or len(reference) > _LONGEST:
        return None
    try:
        url = join_url(base, reference) if base else URL(reference).href
        if not url.startswith(_WEB) or len(url) > _LONGEST:
            return None
        if "@" not in url:
            return url
        parsed = URL(url)
        parsed.username = parsed.password = ""
        return parsed.href
    except ValueError:
        return None


def without_credentials(text: str) -> str:
    """Text with user:password@ cut from every URL in it."""
    return _CREDENTIALS.sub("://", text) if "@" in text else text
