"""Makes a fetcher's settings ready: reads its secrets and cookies, checks its proxies, and finds its browser.

Only commands that fetch come here, so the others can share a config file without having the secrets.
"""

import os
import re
import shutil
import subprocess
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote, urlsplit

from msgspec.structs import replace

from crawler.access import Access, Login
from crawler.settings import FetchSettings
from crawlstream import cookiefile, seeds
from crawlstream.errors import CrawlstreamError, install_advice
from crawlstream.settings import Settings
from frontier.urls import host_of, resolve
from stream.textfile import read_text

_PUBLIC_HEADER = re.compile(r"accept.*|user-agent|referer|origin|from|dnt|x-requested-with|sec-.*", re.IGNORECASE)
_SECRET_HEADER = re.compile(r"auth|cookie|key|token|secret|sess|pass|signature|jwt", re.IGNORECASE)
_REFERENCE = re.compile(r"\$(\$?)\{(file:)?([^}]+)\}")
_SECRET_FIELD = re.compile(r"pass|pw|secret|token|key|code|mima", re.IGNORECASE)
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


def prepared(settings: Settings, typed: Sequence[str] = ()) -> Settings:
    """`typed` are seeds, which may have credentials in them."""
    fetch, hosts = settings.fetch, dict(settings.fetch.access)
    if settings.run.cookies and not typed:
        raise CrawlstreamError('--cookies is for the hosts of typed URLs. Type one, or set it under [hosts."HOST"].')
    schemes: dict[str, set[str]] = {}
    for text in typed:
        (url,), authorizations = seeds.typed([text])
        host, scheme = host_of(url), url.partition(":")[0]
        schemes.setdefault(host, set()).add(scheme)
        if authorizations:
            own = hosts.get(host, Access())
            headers = {"Authorization": authorizations[host], **own.headers}
            hosts[host] = replace(own, headers=headers, scheme=scheme if scheme == "https" else own.scheme or scheme)
        if settings.run.cookies:
            own = hosts.get(host, Access())
            hosts[host] = replace(own, cookies=own.cookies or settings.run.cookies)
    hosts = {host: _ready(host, own, schemes.get(host, set())) for host, own in hosts.items()}
    fetch = replace(fetch, access=hosts, proxy=_proxies(fetch.proxy))
    return replace(settings, fetch=replace(fetch, browser=_browser(fetch)) if fetch.renders else fetch)


def _expanded(text: str, found: dict[str, str]) -> str:
    """Fills in ${VARIABLE} and ${file:PATH}, and notes each value in `found`."""

    def value_of(reference: re.Match[str]) -> str:
        escaped, is_file, name = reference.groups()
        if escaped:
            return reference[0][1:]
        value = read_text(_at_home(name)).strip() if is_file else os.environ.get(name, "")
        if not value:
            raise CrawlstreamError(
                f"{name} is empty. Put the secret in it."
                if is_file
                else f"The variable {name} is not set. Set it where the crawl fetches, or write $${{ for a plain ${{."
            )
        found[reference[0]] = value
        return value

    return _REFERENCE.sub(value_of, text)


def _at_home(name: str) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111 - Path.expanduser raises on a mistyped ~name


def _ready(host: str, access: Access, typed_schemes: set[str]) -> Access:
    secrets: dict[str, str] = {}
    headers = {
        name: _expanded(value, {} if _PUBLIC_HEADER.fullmatch(name) else secrets)
        for name, value in access.headers.items()
    }
    filled_in = {
        name for name in headers if headers[name] != access.headers[name] and not _PUBLIC_HEADER.fullmatch(name)
    }
    if access.user_agent:
        headers["User-Agent"] = access.user_agent
    if isinstance(access.referer, str):
        headers["Referer"] = access.referer
    if access.basic and access.bearer:
        raise CrawlstreamError(f"{host} has both basic and bearer, and a request can carry only one. Remove the other.")
    if access.bearer:
        headers["Authorization"] = f"Bearer {_expanded(access.bearer, secrets)}"
    if access.basic:
        if ":" not in (pair := _expanded(access.basic, {})):
            raise CrawlstreamError(f'basic for {host} needs a name and a password, like basic = "me:${{PASSWORD}}".')
        headers["Authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
    secret_headers = frozenset(name for name in headers if name in filled_in or _SECRET_HEADER.search(name))
    for name, value in headers.items():
        if not value.isprintable():
            raise CrawlstreamError(
                f"The {name} header for {host} must be one line of text. Check its variable or file."
            )
        if name in secret_headers:
            secrets |= _secrets_of_header(name.lower(), value)
    login = access.login and _login(host, access.login, secrets)
    if access.ignore_noindex and not (login or access.cookies or secret_headers):
        raise CrawlstreamError(
            f"ignore_noindex is for sites that you log in to. Give {host} credentials, or remove it."
        )
    schemes = typed_schemes | ({login.url.partition(":")[0]} if login else set())
    return replace(
        access,
        headers=headers,
        secret_headers=secret_headers,
        login=login,
        steps=tuple(replace(step, text=step.text and _expanded(step.text, secrets)) for step in access.steps),
        scheme=access.scheme or ("http" if schemes == {"http"} else "https"),
        jar=cookiefile.read(_at_home(access.cookies), host) if access.cookies else (),
        secrets=secrets,
    )


def _secrets_of_header(name: str, value: str) -> dict[str, str]:
    if name == "cookie":
        return {f"cookie {key}": own for key, own in re.findall(r"([^=;\s]+)=([^;]{12,})", value)}
    if name != "authorization":
        return {name: value}
    kind, _, token = value.rpartition(" ")
    found = {name: token}
    with suppress(ValueError):
        if kind.lower() == "basic":
            user, _, password = b64decode(token).decode().partition(":")
            # Some services take a key in place of the name.
            found["password"] = password or user
    return found


def _login(host: str, login: Login, secrets: dict[str, str]) -> Login:
    url = resolve(login.url)
    if url is None or host_of(url) != host:
        raise CrawlstreamError(
            f"The login's url for {host} must be on that host, like https://{host}/login. "
            "If another host does the login, use a cookies.txt file."
        )
    fields = {name: _expanded(value, secrets) for name, value in login.fields.items()}
    secrets |= {f"field {name}": value for name, value in fields.items() if _SECRET_FIELD.search(name)}
    return replace(login, url=url, fields=fields)


def _proxies(entries: Sequence[str]) -> tuple[str, ...]:
    """An entry may stand for several, as a file with one on each line does."""
    lines = [line.strip() for entry in entries for line in _expanded(entry, {}).splitlines()]
    urls = tuple(_proxy(line, number) for number, line in enumerate(lines, 1) if line and not line.startswith("#"))
    if entries and not urls:
        raise CrawlstreamError("The list of proxies is empty. Put one on each line, like http://proxy.example:3128.")
    return urls


def _proxy(text: str, number: int) -> str:
    scheme, _, rest = text.partition("://") if "://" in text else ("http", "", text)
    credentials, at, address = rest.rpartition("@")
    scheme = scheme.lower().replace("socks5h", "socks5")
    with suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if scheme in ("http", "socks5") and parts.hostname and parts.port:
            return f"{scheme}://{quote(credentials, safe=':%')}{at}{parts.netloc}"
    raise CrawlstreamError(
        f"Proxy number {number} is not usable. Write it like http://USER:PASSWORD@HOST:PORT or socks5://HOST:PORT."
    )


def _browser(fetch: FetchSettings) -> str:
    if find_spec("playwright") is None:
        raise CrawlstreamError(f"Rendering needs Playwright, from the extra browser. {install_advice('browser')}")
    names = [os.path.expanduser(fetch.browser)] if fetch.browser else _BROWSERS  # noqa: PTH111 - keeps ./
    if program := next(filter(None, map(shutil.which, names)), None):
        with suppress(OSError, subprocess.SubprocessError):
            if re.search(
                rb"\d+\.\d+\.\d+\.\d+",
                subprocess.check_output([program, "--version"], timeout=60, stderr=subprocess.DEVNULL),
            ):
                return program
    problem = f"{program or fetch.browser} is not one that runs" if program or fetch.browser else "none is on PATH"
    raise CrawlstreamError(f"Rendering needs Chromium, and {problem}. Install it, or give its path to --browser.")
