"""Reads a rules file. Every complaint names its line."""

import difflib
import math
import re
import tomllib
from collections.abc import Collection
from typing import Any

import msgspec
import regex
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from stream.errors import StreamError
from stream.wrappers.spec import RESERVED, TYPES, Field, Rule

Keys = tuple[str, ...]

_EXAMPLE = 'Write a table like [product.fields], followed by lines like title = "h1".'
_MAX_REPEATS = 100_000
_PLAIN_WORDS = {"`str | null`": "text in quotes", "`str`": "text", "`int`": "a whole number", "`bool`": "true or false"}


class _Problem(Exception):
    def __init__(self, keys: Keys, message: str) -> None:
        super().__init__(message)
        self.keys = keys


def parse_rules(text: str, source: str) -> dict[str, Rule]:
    text = text.removeprefix("\ufeff")
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        mend = "Put patterns in single quotes, like '\\d+'." if "\\" in str(error) else _EXAMPLE
        raise StreamError(f"{source} is not valid TOML: {error}{_quoted(text, error)}. {mend}") from None
    if not document:
        raise StreamError(f"{source} holds no rule. {_EXAMPLE}")
    try:
        return {name: _rule(name, table) for name, table in document.items()}
    except _Problem as problem:
        raise StreamError(f"{source}, line {_line_of(text, problem.keys)}: {problem}") from None


def _quoted(text: str, error: tomllib.TOMLDecodeError) -> str:
    """The text at fault, with escapes, since a pasted no-break space looks like any other."""
    if place := re.search(r"line (\d+), column (\d+)", str(error)):
        rest = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :]
        return f": {rest[:30]!r}" if rest else ""
    return ""


def _rule(name: str, table: object) -> Rule:
    if not isinstance(table, dict):
        raise _Problem((name,), f"{name!r} is not a rule. {_EXAMPLE}")
    fields = table.get("fields")
    if not isinstance(fields, dict) or not fields:
        raise _Problem((name,), f"the rule {name!r} has no fields. {_EXAMPLE}")
    rule = _convert(Rule, table | {"fields": {}}, (name,))
    _check_pattern(rule.url, (name, "url"))
    _check_selector(rule.each, (name, "each"))
    if rule.siblings and not rule.each:
        raise _Problem((name, "siblings"), "siblings needs each, the selector of a record's first element.")
    taken = set(RESERVED)
    for field, written in fields.items():
        keys = (name, "fields", field)
        if not field.strip() or field.lower() in taken:
            raise _Problem(keys, f"records already have a column {field!r}. Rename the field, say {name}_{field}.")
        taken.add(field.lower())
        rule.fields[field] = _field(written, keys, in_record=bool(rule.each))
    return rule


def _field(written: object, keys: Keys, *, in_record: bool) -> Field:
    if not isinstance(written, str | dict):
        raise _Problem(keys, 'a field is a selector, like "h1", or a table, like { css = "h1", type = "text" }.')
    field = _convert(Field, {"css": written} if isinstance(written, str) else written, keys)
    field = msgspec.structs.replace(field, type=field.type.strip().lower())
    if field.type not in TYPES:
        raise _Problem((*keys, "type"), f"{field.type!r} is not a type. {_suggestion(field.type, TYPES)}")
    if field.css is None and not (field.after or field.before or field.regex):
        raise _Problem(keys, "the field does not say where its value is. Give it css, regex, or after and before.")
    if field.css is None and (field.label or field.attribute or field.own_text):
        raise _Problem(keys, "label, attribute and own_text need css, the selector of the element.")
    is_child = in_record and field.css is not None and field.css.lstrip().startswith(">")
    _check_selector(field.css, (*keys, "css"), "*" if is_child else "")
    _check_pattern(field.regex, (*keys, "regex"))
    return field


def _convert[S: (Field, Rule)](kind: type[S], table: dict[str, Any], keys: Keys) -> S:
    for key, value in table.items():
        if key not in kind.__struct_fields__:
            raise _Problem((*keys, key), f"unknown key {key!r}. {_suggestion(key, kind.__struct_fields__)}")
        try:
            msgspec.convert({key: value}, kind)
        except msgspec.ValidationError as error:
            wanted = {"decimal": 'expected "." or ","', "order": 'expected "dmy" or "mdy"'}.get(key)
            said = wanted or re.split(", got| - at", str(error))[0].lower()
            said = re.sub("`.*?`", lambda jargon: _PLAIN_WORDS.get(jargon[0], jargon[0]), said)
            raise _Problem((*keys, key), f"{key} cannot be {value!r}: {said}.") from None
    return msgspec.convert(table, kind)


def _suggestion(written: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(written.lower(), known, 1)
    return f"Did you mean {near[0]!r}?" if near else f"Choose from: {', '.join(known)}."


def _check_selector(selector: str | None, keys: Keys, prefix: str = "") -> None:
    if selector is None:
        return
    try:
        LexborHTMLParser("").css(prefix + selector)
    except SelectolaxError:
        mend = "XPath is not read; write" if selector.startswith(("/", "./")) else "Write"
        raise _Problem(keys, f'{selector!r} is not a CSS selector. {mend} one like "div.price > span".') from None


def _check_pattern(pattern: str | None, keys: Keys) -> None:
    if pattern is None:
        return
    # Compiling unrolls counted repeats, and has no time limit. Only those on a group can multiply.
    counts = [(closes, max(1, int(count))) for closes, count in re.findall(r"(\)?)\{(\d{1,30})", pattern)]
    if math.prod(n for closes, n in counts if closes) * max((n for c, n in counts if not c), default=1) > _MAX_REPEATS:
        raise _Problem(keys, "the pattern's counted repeats are too large. Use + or * in their place.")
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError, ValueError) as error:
        raise _Problem(keys, f"{pattern!r} is not a regular expression: {error}.") from None


def _line_of(text: str, keys: Keys) -> int:
    """tomllib keeps no positions, so this looks for the shortest beginning of the file that holds the key."""
    lines = text.split("\n")
    best = depth = start = 0
    for count in range(1, len(lines) + 1):
        try:
            found: Any = tomllib.loads("\n".join(lines[:count]) + "\n")
        except tomllib.TOMLDecodeError:
            continue
        reached = 0
        while reached < len(keys) and isinstance(found, dict) and keys[reached] in found:
            found, reached = found[keys[reached]], reached + 1
        if reached > depth:
            best, depth = start + 1, reached
        if depth == len(keys):
            break
        start = count
    return best
