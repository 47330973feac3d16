"""The optional libraries, and database addresses whose passwords stay out of messages."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any
from urllib.parse import quote, unquote

from crawlstream.errors import CrawlstreamError, install_advice

# People paste passwords unescaped, so the credentials run to the last @ that a host and a database can follow.
_CREDENTIALS = re.compile(r"(?P<user>[^:/?]*)(?::(?P<password>.*))?@(?=[^@]*$)", re.DOTALL)
_QUERY_ONLY = re.compile(r"[\w.\[\],-]*(?::\d+)?/[\w-]*\?\w+=")
_SECRET_OPTION = re.compile(r"(?i)(?:password|passwd|pwd|token|secret)[^=&]*[=:]([^&]+)")


def driver(module: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        mend = install_advice("export")
        raise CrawlstreamError(f"Writing to {purpose} needs the extra export. {mend}") from None


class Address:
    def __init__(self, url: str) -> None:
        scheme, _, rest = url.partition("://")
        credentials = None if _QUERY_ONLY.match(rest) else _CREDENTIALS.match(rest)
        self.scheme = scheme.lower()
        self.user = unquote(credentials["user"]) if credentials else ""
        self.password = unquote(credentials["password"] or "") if credentials else ""
        self._place, _, self.query = rest[credentials.end() if credentials else 0 :].partition("?")
        self.server, _, database = self._place.partition("/")
        self.database = unquote(database)
        secrets = [self.password, *map(unquote, _SECRET_OPTION.findall(self.query))]
        self._secrets = {form for secret in secrets if secret for form in (secret, quote(secret, safe=""))}
        self._secrets.update(_SECRET_OPTION.findall(self.query))

    def __repr__(self) -> str:
        return f"{self.scheme}://{self._place}"

    def url(self, scheme: str) -> str:
        """For the driver, with the credentials escaped."""
        credentials = quote(self.user, safe="") + (f":{quote(self.password, safe='')}" if self.password else "")
        return (
            f"{scheme}://{credentials}{'@' if credentials else ''}{self._place}{'?' if self.query else ''}{self.query}"
        )

    @contextmanager
    def explaining(self, errors: tuple[type[Exception], ...], mend: str) -> Iterator[None]:
        try:
            yield
        except errors as error:
            said = str(error)
            for secret in sorted(self._secrets, key=len, reverse=True):
                said = said.replace(secret, "***")
            said = re.split(r"\n|, Timeout: |, full error", said)[0][:300].rstrip(". ")
            raise CrawlstreamError(f"Cannot export to {self}: {said}. {mend}") from None


CHECK_ADDRESS = "Check that the server runs, and the URL's host, port, user, password and database."
CHECK_TABLE = "Check the user's rights, or name a new table with --table. Running the export again adds nothing twice."
