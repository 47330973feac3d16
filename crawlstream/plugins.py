"""The user's own steps and handlers."""

import importlib
import runpy
import sys
from collections.abc import Callable
from inspect import isasyncgenfunction, iscoroutinefunction, isgeneratorfunction
from pathlib import Path
from typing import Any

from crawlstream import no_pandas
from crawlstream.errors import CrawlstreamError


def load_callable(code: object) -> Callable[..., Any]:
    """A callable as it is, or one named as `module:function` or `file.py:function`."""
    if callable(code):
        return _plain(code)
    source, _, name = str(code).rpartition(":")
    if not source:
        raise CrawlstreamError(f"{code!r} names no function. Write it like my_steps.py:tag or my_package.steps:tag.")
    no_pandas.reveal()
    file = Path(source).absolute() if source.endswith(".py") else None
    for folder in map(str, [file.parent, Path.cwd()] if file else [Path.cwd()]):
        if folder not in sys.path:
            sys.path.append(folder)
    try:
        found = (runpy.run_path(str(file)) if file else vars(importlib.import_module(source))).get(name)
    except Exception as error:
        raise CrawlstreamError(f"Could not load {source}: {error!r}. Check that it runs by itself.") from error
    if not callable(found):
        raise CrawlstreamError(f"{source} has no function {name!r}. Check its spelling.")
    return _FromFile(_plain(found), f"{file}:{name}") if file else _plain(found)


def _plain(function: Callable[..., Any]) -> Callable[..., Any]:
    """Calling one of these runs none of its code, so pages would pass untouched and unnoticed."""
    if iscoroutinefunction(function) or isgeneratorfunction(function) or isasyncgenfunction(function):
        name = getattr(function, "__name__", "A step")
        raise CrawlstreamError(f"{name} is async or yields. Write it as a plain def, which may call asyncio.run.")
    return function


class _FromFile:
    """Travels as its name, so that each worker runs the file, and opens its models and connections for itself."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._function, self._name = function, name

    def __call__(self, *arguments: object) -> Any:
        return self._function(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return load_callable, (self._name,)
