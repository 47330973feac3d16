"""The user's own steps and handlers."""

import importlib
import io
import runpy
import sys
from annotationlib import Format, ForwardRef, get_annotations
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from inspect import isasyncgenfunction, iscoroutinefunction, isgeneratorfunction
from pathlib import Path
from types import FunctionType
from typing import Any, TypeAliasType

import cloudpickle

from crawlstream import no_pandas
from crawlstream.errors import CrawlstreamError

_CACHED = type(lru_cache(len))
_UNDEFINED = (NameError, AttributeError)
"""What an annotation raises if it names something that only a type checker imports."""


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


def pickled(code: object) -> bytes:
    """For worker processes, which do not run the user's script."""
    _Pickler(file := io.BytesIO()).dump(code)
    return file.getvalue()


class _FromFile:
    """Travels as its name, so that each worker runs the file, and opens its models and connections for itself."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._function, self._name = function, name

    def __call__(self, *arguments: object) -> Any:
        return self._function(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return load_callable, (self._name,)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        # A cached function would travel as its name, which means nothing outside the script.
        if isinstance(value, _CACHED) and value.__module__ == "__main__":
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, TypeAliasType) and value.__module__ == "__main__":
            # Its meaning follows as state, because it may refer to the alias itself.
            meaning: list[object] = []
            with suppress(*_UNDEFINED):
                return _alias, (meaning,), (meaning, value.__value__), None, None, _define
            return _alias, ([Any],)
        # One that Python made, as for a dataclass's field, holds the whole scope around it.
        if isinstance(value, ForwardRef):
            return ForwardRef, (value.__forward_arg__,)
        if isinstance(value, FunctionType | type):
            with suppress(*_UNDEFINED):
                if super().reducer_override(value) is NotImplemented:
                    return NotImplemented
            _evaluate_annotations(value)
        return super().reducer_override(value)


def _evaluate_annotations(copied: FunctionType | type) -> None:
    """cloudpickle copies only annotations that have been evaluated, and fails on those that cannot be."""
    try:
        get_annotations(copied)
    except _UNDEFINED:
        copied.__annotations__ = get_annotations(copied, format=Format.STRING)


def _alias(meaning: list[object]) -> object:
    type Alias = meaning[0]  # type: ignore[valid-type]
    return Alias


def _define(_: object, state: tuple[list[object], object]) -> None:
    meaning, value = state
    meaning.append(value)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)
