"""Spreads the JSON `fields` of records into typed columns."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from typing import Any

import msgspec
import pyarrow as pa

_DAY = re.compile(r"[12]\d{3}-\d\d-\d\d(T\d\d:\d\d:\d\d)?")
_TEXT, _MOMENT = pa.string(), pa.timestamp("s")
_TYPES = {"int": pa.int64(), "float": pa.float64(), "day": pa.date32(), "moment": _MOMENT, "text": _TEXT}
_WIDER = {frozenset(("int", "float")): "float", frozenset(("day", "moment")): "moment"}
_decode = msgspec.json.Decoder(dict[str, Any]).decode


def infer(texts: Iterable[pa.Array]) -> tuple[pa.Schema, set[str]]:
    """For each field the narrowest type that holds all its values, and the fields that have no value to go by.

    Rules may have changed during a crawl.
    """
    kinds: dict[str, set[str]] = {}
    lists = set()
    for array in texts:
        for text in array.to_pylist():
            for name, value in _decode(text).items():
                seen = kinds.setdefault(name, set())
                if isinstance(value, list):
                    lists.add(name)
                    seen.update(map(_kind, value))
                elif value is not None:
                    seen.add(_kind(value))
    types = {
        name: _TYPES[min(own) if len(own) == 1 else _WIDER.get(frozenset(own), "text")] for name, own in kinds.items()
    }
    schema = pa.schema({name: pa.list_(kind) if name in lists else kind for name, kind in types.items()})
    return schema, {name for name, own in kinds.items() if not own} - lists


def spread(texts: pa.Array, schema: pa.Schema) -> list[pa.Array]:
    rows = [_decode(text) for text in texts.to_pylist()]
    return [_column([row.get(field.name) for row in rows], field.type) for field in schema]


def _column(values: list[Any], kind: pa.DataType) -> pa.Array:
    is_list = pa.types.is_list(kind)
    item = kind.value_type if is_list else kind
    readers: dict[pa.DataType, Any] = {pa.date32(): date.fromisoformat, _MOMENT: datetime.fromisoformat}
    read = (readers | {_TEXT: str, pa.float64(): float}).get(item, int)
    if is_list:
        wrapped = (value if isinstance(value, list) or value is None else [value] for value in values)
        return pa.array([None if items is None else list(map(read, items)) for items in wrapped], kind)
    return pa.array([None if value is None else read(value) for value in values], kind)


def _kind(value: object) -> str:
    if isinstance(value, str):
        if len(value) in (10, 19) and _DAY.fullmatch(value):
            try:
                datetime.fromisoformat(value)
            except ValueError:
                return "text"
            return "day" if len(value) == 10 else "moment"
        return "text"
    return "float" if isinstance(value, float) else "int" if isinstance(value, int) and abs(value) < 2**63 else "text"
