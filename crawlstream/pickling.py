"""Carries the functions and classes of a user's script to other processes."""

import io
from annotationlib import Format, ForwardRef, get_annotations
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from types import FunctionType
from typing import Any, TypeAliasType

import cloudpickle

_CACHED = type(lru_cache(len))
_UNDEFINED = (NameError, AttributeError)
"""What an annotation raises if it names something that only a type checker imports."""


def pickled(code: object) -> bytes:
    """For worker processes, which do not run the user's script."""
    _Pickler(file := io.BytesIO()).dump(code)
    return file.getvalue()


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
