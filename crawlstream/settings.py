"""Gathers settings from options, variables and a file, and deals them to the packages that define them."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_origin

import msgspec
from msgspec import Meta

from crawler.access import Access
from crawler.settings import FetchSettings
from crawlstream.errors import CrawlstreamError
from crawlstream.plugins import load_callable
from crawlstream.seeds import without_credentials
from frontier.policy import HostPolicy, Policy
from frontier.urls import host_of, resolve
from stream.duplicates.settings import DuplicateSettings
from stream.records import Handler, Step
from stream.settings import StreamSettings
from stream.textfile import read_text

PREFIX = "CRAWLSTREAM_"


class ClusterSettings(msgspec.Struct, frozen=True, kw_only=True):
    redis: str = "redis://127.0.0.1:6379"
    index_redis: str | None = None
    kafka: str = "127.0.0.1:9092"
    kafka_options: dict[str, Any] = {}
    partitions: Annotated[int, Meta(ge=1, le=999)] = 12
    keep_log: bool = False


class RunSettings(msgspec.Struct, frozen=True, kw_only=True):
    name: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,99}\Z")] = "default"
    out: str | None = None
    urls: tuple[str, ...] = ()
    seeds: str | None = None
    processes: Annotated[int, Meta(ge=1, le=1024)] | None = None
    host_concurrency: tuple[str, ...] = ()
    allow_traps: tuple[str, ...] = ()
    port: Annotated[int, Meta(ge=0, le=65535)] | None = None
    bind: str = "127.0.0.1"
    token: str | None = None
    log_format: Literal["text", "json"] = "text"
    wrapper: str | None = None
    priority: Annotated[int, Meta(ge=-4, le=4)] = 0
    refresh: bool = False
    cookies: str | None = None


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    run: RunSettings
    policy: Policy
    fetch: FetchSettings
    stream: StreamSettings
    duplicates: DuplicateSettings
    cluster: ClusterSettings
    steps: list[Step]
    handlers: dict[str, Handler]
    given: frozenset[str]
    """The names that the user set. An existing crawl keeps its own values for the others."""


_DUPLICATE_NAMES = {"duplicates": "method", "forget_after_days": "forget_after_days"}
_FIELDS = {
    field.name: field.type
    for group in (RunSettings, Policy, FetchSettings, StreamSettings, ClusterSettings)
    for field in msgspec.structs.fields(group)
    if field.name not in ("access", "media_types")
} | {"steps": tuple[str, ...], "handlers": dict[str, str], "duplicates": str, "forget_after_days": float}
_ACCESS_FORMS = {
    "headers": 'each is a name and one line of text, like headers = {X-Key = "value"}',
    "user_agent": "write one line of text",
    "referer": "write an address, or true for the page that linked",
    "basic": 'write basic = "me:${PASSWORD}"',
    "bearer": 'write bearer = "${TOKEN}"',
    "cookies": 'name a file, like cookies = "cookies.txt"',
    "login": 'write login = {url = "https://...", fields = {name = "me", password = "${PASSWORD}"}}',
    "ignore_noindex": "write true or false",
    "render": "write never, auto or always",
    "steps": 'each is one of {wait = ".css"}, {wait = 2}, {scroll = 5}, {click = ".css"}, {type = ".css", text = "a"}',
}
_PATHS = ("cookies", "out", "seeds", "wrapper", "model", "dictionary", "stop_words")


def load(options: Mapping[str, Any]) -> Settings:
    """Options outrank variables, which outrank the file. An option that is None or empty is not set."""
    options = {name: value for name, value in options.items() if value is not None and value not in ([], ())}
    config = options.pop("config", None) or os.environ.get(f"{PREFIX}CONFIG")
    _check_names(options, _FIELDS, "")
    values = (_from_file(Path(config)) if config else {}) | _from_environment() | options
    values = {name: _shaped(name, value) for name, value in values.items()}
    handlers = {kind.lower(): load_callable(code) for kind, code in _table("handlers", values).items()}
    hosts, access = _per_host(values)
    duplicates = {field: values[name] for name, field in _DUPLICATE_NAMES.items() if name in values}
    return Settings(
        run=_convert(RunSettings, values),
        policy=_convert(Policy, values | {"hosts": hosts}),
        fetch=_convert(FetchSettings, values | {"access": access, "media_types": list(handlers)}),
        stream=_convert(StreamSettings, values),
        duplicates=_convert(DuplicateSettings, duplicates),
        cluster=_convert(ClusterSettings, values),
        steps=[load_callable(step) for step in values.get("steps", ())],
        handlers=handlers,
        given=frozenset([*values, *(host_rule(host, name) for host, own in hosts.items() for name in own)]),
    )


def host_rule(host: str, name: str) -> str:
    """How `Settings.given` names a rule of one host."""
    return f"hosts.{host}.{name}"


def host_named(name: str) -> str:
    """A host as the frontier spells it, from a hostname or a URL."""
    url = resolve(name if "://" in name else f"http://{name.strip()}")
    if url is None or "*" in host_of(url):
        raise CrawlstreamError(f"{without_credentials(name)!r} is not a host. Write one like example.com.")
    return host_of(url)


def _from_file(path: Path) -> dict[str, Any]:
    try:
        values = {name.replace("-", "_"): value for name, value in tomllib.loads(read_text(path)).items()}
    except tomllib.TOMLDecodeError as error:
        raise CrawlstreamError(
            f'{path} is not valid TOML: {error}. Write lines like delay = 2 or scope = "host", with straight quotes. '
            "Put a pattern or path with backslashes in single quotes."
        ) from None
    _check_names(values, _FIELDS, f" in {path}")
    return values


def _from_environment() -> dict[str, Any]:
    values: dict[str, Any] = {}
    for variable, value in os.environ.items():
        name = variable.removeprefix(PREFIX).lower()
        if not variable.startswith(PREFIX) or name == "config" or not value:
            continue
        # Kubernetes sets NAME_PORT to tcp://ADDRESS for each service, and one may be called crawlstream.
        if "port" in name.split("_") and value.startswith(("tcp://", "udp://")):
            continue
        if name in _FIELDS:
            values[name] = _structured(variable, value) if get_origin(_FIELDS[name]) in (tuple, dict) else value
        # Other programs set variables with our prefix too (Kubernetes does), so only a near miss is an error.
        elif near := difflib.get_close_matches(name, _FIELDS, 1, cutoff=0.75):
            raise CrawlstreamError(f"Unknown variable {variable}. Did you mean {PREFIX}{near[0].upper()}?")
    return values


def _structured(variable: str, value: str) -> Any:
    if not value.startswith(('["', "['", "{")):
        return value.split()
    try:
        return tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        raise CrawlstreamError(f'{variable} is not a TOML value. Write ["a", "b"] or {{name = "value"}}.') from None


def _check_names(names: Iterable[str], known: Iterable[str], where: str) -> None:
    for name in sorted(set(names) - set(known)):
        near = difflib.get_close_matches(name.lower(), list(known), 1)
        mend = f"Did you mean {near[0]!r}?" if near else f"The settings are: {', '.join(sorted(known))}."
        raise CrawlstreamError(f"Unknown setting {name!r}{where}. {mend}")


def _shaped(name: str, value: Any) -> Any:
    if name in _PATHS and isinstance(value, str | os.PathLike):
        return os.path.expanduser(value)  # noqa: PTH111 - Path would mangle s3://
    if get_origin(_FIELDS[name]) is tuple:
        items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        return [str(item) for item in items] if name == "host_concurrency" else items
    return value


def _table(name: str, values: Mapping[str, Any]) -> dict[str, Any]:
    table = values.get(name, {})
    if not isinstance(table, Mapping):
        raise CrawlstreamError(f"The setting {name!r} must be a table, like [{name}] followed by its entries.")
    return dict(table)


def _per_host(values: Mapping[str, Any]) -> tuple[dict[str, dict[str, Any]], dict[str, Access]]:
    """Each host's policy, which goes to the store, and its access, which stays on the node."""
    access: dict[str, Access] = {}
    hosts: dict[str, dict[str, Any]] = {}
    tables = _table("hosts", values)
    for name in tables:
        own = {key.replace("-", "_"): value for key, value in _table(name, tables).items()}
        if nested := next(
            (key for key, value in own.items() if key not in _ACCESS_FORMS and isinstance(value, dict)), None
        ):
            raise CrawlstreamError(f'A host with dots needs quotes, like [hosts."{name}.{nested}"].')
        _check_names(own, [*HostPolicy.__struct_fields__, *_ACCESS_FORMS], f' under [hosts."{name}"]')
        host = host_named(name)
        if private := {key: own.pop(key) for key in _ACCESS_FORMS if key in own}:
            if host in access:
                raise CrawlstreamError(f"Two tables set how to get into {host}. Merge them into one.")
            access[host] = _access(
                host, private | {"scheme": name.partition("://")[0].lower() if "://" in name else ""}
            )
        hosts[host] = own
    for entry in values.get("host_concurrency", ()):
        name, _, count = entry.rpartition("=")
        if not name and not values.get("urls"):
            raise CrawlstreamError("--host-concurrency needs a host, like example.com=8, when no URL is typed.")
        for host in map(host_named, [name] if name else values["urls"]):
            hosts.setdefault(host, {})["concurrency"] = count
    for host in map(host_named, values.get("allow_traps", ())):
        hosts.setdefault(host, {})["allow_traps"] = True
    for host, own in hosts.items():
        # An error in the whole policy would name neither the host nor the rule.
        _convert(HostPolicy, own, f" for {host}")
    return hosts, access


def _access(host: str, values: Mapping[str, Any]) -> Access:
    try:
        return msgspec.convert(values, Access)
    except msgspec.ValidationError as error:
        # The error's own words could quote a secret.
        name = re.split(r"[\[`.]", str(error).partition("`$.")[2])[0]
        raise CrawlstreamError(f"Bad setting {name!r} for {host}: {_ACCESS_FORMS.get(name, 'check it')}.") from None


def _convert[S: msgspec.Struct](group: type[S], values: Mapping[str, Any], whose: str = "") -> S:
    own = {name: value for name, value in values.items() if name in group.__struct_fields__}
    try:
        return msgspec.convert(own, group, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        name = re.split(r"[\[`.]", place)[0]
        which = f" {name!r}{whose}" if name else ""
        raise CrawlstreamError(f"Bad setting{which}: {_plainly(problem, group, name)}") from None


def _plainly(problem: str, group: type[msgspec.Struct], name: str) -> str:
    if problem.startswith("Invalid enum"):
        kind = next(field.type for field in msgspec.structs.fields(group) if field.name == name)
        return f"{problem.removeprefix('Invalid enum value ')} is not one of {', '.join(kind.__args__)}."
    if name == "name":
        return "use letters, digits, hyphens and underscores."
    for jargon, words in ((" | null", ""), ("`float`", "a number"), ("`int`", "a whole number"), ("`str`", "text")):
        problem = problem.replace(jargon, words)
    return f"{problem[:1].lower()}{problem[1:]}."
