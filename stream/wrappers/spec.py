"""What a rules file says, as plain data, and the way back to TOML."""

import json
import re
from collections.abc import Mapping
from typing import Annotated

import msgspec
from msgspec import Meta

from stream.wrappers.amounts import Decimal
from stream.wrappers.dates import Order

SCALAR_TYPES = ("text", "number", "price", "date", "url")
TYPES = (*SCALAR_TYPES, "list", *(f"list of {name}" for name in SCALAR_TYPES))
RESERVED = ("id", "url", "host", "fetched_at", "rule", "index")
"""The columns that every record has."""


class Field(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    css: str | None = None
    label: str | None = None
    attribute: str | None = None
    own_text: bool = False
    after: str | None = None
    before: str | None = None
    regex: str | None = None
    type: str = "text"
    decimal: Decimal | None = None
    order: Order | None = None
    required: bool = False

    @property
    def is_list(self) -> bool:
        return self.type.startswith("list")

    @property
    def item_type(self) -> str:
        return "text" if self.type == "list" else self.type.removeprefix("list of ")


class Rule(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    url: str | None = None
    each: str | None = None
    siblings: Annotated[int, Meta(ge=0, le=1000)] = 0
    fields: dict[str, Field] = {}


def to_toml(rules: Mapping[str, Rule], notes: Mapping[tuple[str, str], str] | None = None) -> str:
    """`notes` are comments, by the names of a rule and a field."""
    lines = []
    for name, rule in rules.items():
        settings = msgspec.to_builtins(rule)
        fields = settings.pop("fields", {})
        lines += [f"[{_key(name)}]", *(f"{key} = {_literal(value)}" for key, value in settings.items())]
        lines += ["", f"[{_key(name)}.fields]"]
        for field, written in fields.items():
            own = {key: value for key, value in written.items() if (key, value) != ("type", "text")}
            table = ", ".join(f"{key} = {_literal(value)}" for key, value in own.items())
            line = f"{_key(field)} = " + (_literal(own["css"]) if own.keys() == {"css"} else f"{{ {table} }}")
            note = "".join(filter(str.isprintable, (notes or {}).get((name, field), "")))
            lines.append(f"{line}  # {note}" if note else line)
        lines.append("")
    return "\n".join(lines)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _literal(name)


def _literal(value: object) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    if value.isprintable() and "'" not in value and ("\\" in value or '"' in value):
        return f"'{value}'"
    escaped = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in value)
    return '"' + "".join(escaped).replace("\\U00000022", '\\"').replace("\\U0000005c", "\\\\") + '"'
