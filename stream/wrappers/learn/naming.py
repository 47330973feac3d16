"""Gives a field its name and type, from its labels, its markup and its values."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from stream.wrappers import amounts, dates
from stream.wrappers.learn.labels import constant_label, is_label, value_label
from stream.wrappers.learn.prose import is_headed
from stream.wrappers.learn.selectors import GENERATED
from stream.wrappers.learn.slots import Slot
from stream.wrappers.learn.tree import HEADINGS, LOOKS, Node
from stream.wrappers.spec import RESERVED, Field

_AMOUNT = rf"[\d.,'^ ]+{amounts.SCALE}?"
_PRICE = re.compile(
    rf"(?:(?:US|From|from) ?)?(?:{amounts.CURRENCY}) ?{_AMOUNT}(?: ?[A-Z]{{3}})?|{_AMOUNT} ?(?:{amounts.CURRENCY})"
)
_NUMBER = re.compile(rf"\(?{amounts.NUMBER}\)?")
_COUNT = re.compile(rf"{amounts.NUMBER} ?(?P<unit>(?<= )[^\W\d]{{3,12}}|[\u4e00-\u9fff]{{1,4}})")
_CODE = re.compile(r"^0\d|\d{10}|\d \d|^\d{4}\.\d{4}")
_KNOWN = re.compile(
    r"title|headline|name|price|author|user|date|time|rating|score|summary|description|excerpt|brand|category|tags?"
    r"|comments?|replies|views|votes?|likes?|location|content|body|message|badge|stock|sku|reviews?|company|status"
)
_FILLER = frozenset("wrapper wrap container inner outer item box link text el element info block card list".split())  # noqa: SIM905
_BY_TAG = {"h1": "title", "h2": "title", "h3": "title", "h4": "title", "time": "date", "img": "image", "pre": "code"}


def typed(field: Field, texts: Sequence[str], *, is_list: bool = False, cut: bool = True) -> tuple[Field, str | None]:
    """The field with the type that all its values have, and any name that they suggest.

    With `cut`, a label or a unit that they all carry is taken off.
    """
    hint = field.after if cut else None
    if field.attribute in ("href", "src") or (field.attribute or "").endswith(("-src", "-original")):
        kind, field = "url", replace(field, attribute=None if field.attribute in ("href", "src") else field.attribute)
    else:
        label = None if not cut or field.after or len(texts) < 2 else value_label(texts[0])
        if label and all(text.startswith(label) and text != label for text in texts):
            field, hint = replace(field, after=label), label
            texts = [text[len(label) :].strip() for text in texts]
        units = [match["unit"] for text in texts if (match := _COUNT.fullmatch(text))]
        if (
            cut
            and len(units) == len(texts) > 1
            and len({unit.rstrip("s") for unit in units}) == 1
            and units[0] not in "元円十百千万萬亿億kKM"
        ):
            kind, hint = "number", hint or max(units, key=len)
        else:
            kind = _kind(texts)
        if kind == "date":
            matches = [match for text in texts if (match := dates.find_date(text))]
            orders = {order for match in matches if (order := dates.date_order(match))}
            is_numeric = any("a" in match.re.groupindex for match in matches)
            # Dates that could be read both ways stay text.
            kind = "text" if is_numeric and len(orders) != 1 else kind
            field = replace(field, order=orders.pop() if len(orders) == 1 else None)
        elif kind != "text":
            marks = {amounts.decimal_mark(own.strip(".,")) for text in texts for own in re.findall(r"[\d.,]+", text)}
            field = replace(field, decimal="," if marks - {None} == {","} else None)
    return replace(field, type=("list" if kind == "text" else f"list of {kind}") if is_list else kind), hint


def _kind(texts: Sequence[str]) -> str:
    if all(_PRICE.fullmatch(text) and amounts.price(text) is not None for text in texts):
        return "price"
    if all((match := dates.find_date(text)) and len(text) - len(match[0]) <= 11 and len(text) < 45 for text in texts):
        return "date"
    if all(_NUMBER.fullmatch(text) and not _CODE.search(text) and amounts.number(text) is not None for text in texts):
        # 1.10 beside 1.9 is a version or a section, which a number would spoil.
        fractions = [text.partition(".")[2] for text in texts if "." in text]
        return "text" if len(set(map(len, fractions))) > 1 and any(f.endswith("0") for f in fractions) else "number"
    return "text"


def name_of(slot: Slot, field: Field, hint: str | None, tops: Collection[Node]) -> str:
    node = next(iter(slot.column.values()))
    chain = [node]
    while chain[-1] not in tops and (above := chain[-1].parent) and above.size <= 1.2 * node.size + 3:
        chain.append(above)
    label, is_marked = constant_label(slot.column) or (None, False)
    label = label if (is_marked or field.label) and node.tag not in HEADINGS else None
    if slot.items and node.parent:
        chain.insert(0, node.parent)
    by_tag = next((_BY_TAG[own.tag] for own in chain if own.tag in _BY_TAG), None)
    marked = [word for own in chain if own not in tops for word in _words(own, slot)]
    names = [
        _header(chain),
        hint,
        label,
        node.lead if slot.is_prose and len(slot.column) > 1 and _same_lead(slot) else None,
        next((own.attributes["itemprop"] for own in chain if own.attributes.get("itemprop", "url") != "url"), None),
        by_tag if field.item_type in ("text", "url") else None,
        next((word for word in marked if _KNOWN.search(word)), None),
        field.item_type if field.item_type in ("price", "date") else None,
        *marked,
        "content" if slot.is_prose else "title" if node.tag == "a" and node.size > 15 else None,
    ]
    name = next(filter(None, map(_identifier, names)), "number" if field.item_type == "number" else "text")
    if name == "title" and max(map(len, slot.values)) < 6:
        name = "number" if all(value[0].isdigit() for value in slot.values) else name
    if field.item_type == "url":
        return (
            "image"
            if node.tag == "img"
            else "link"
            if name in ("text", "title", "image", "content")
            else f"{name}_link"
        )
    return name


def _same_lead(slot: Slot) -> bool:
    leads = {node.lead for node in slot.column.values()}
    return len(leads) == 1 and is_label(leads.pop()) and all(map(is_headed, slot.column.values()))


def unique(name: str, taken: Collection[str]) -> str:
    name = f"item_{name}" if name in RESERVED else name
    return next(own for n in range(1, len(taken) + 2) if (own := name if n == 1 else f"{name}_{n}") not in taken)


def _words(node: Node, slot: Slot) -> list[str]:
    counts = Counter(name for own in slot.column.values() for name in own.classes)
    classes = [name for name in node.classes if name not in counts or counts[name] > len(slot.column) / 2]
    words = []
    for name in (*classes, node.attributes.get("data-testid", ""), node.attributes.get("id", "")):
        if name and not LOOKS.search(name):
            pieces = [piece for piece in name.partition("--")[0].split("__") if not GENERATED.search(piece)]
            parts = [part for part in _identifier("".join(pieces[-1:])).split("_") if len(part) > 2 and part.isalpha()]
            words.append("_".join([part for part in parts if part not in _FILLER][-2:]))
    return list(filter(None, words))


def _header(chain: Sequence[Node]) -> str | None:
    """The heading of a table's column."""
    cell = next((own for own in (chain[0], *chain[0].ancestors()) if own.tag in ("td", "th")), None)
    table = cell and next((own for own in cell.ancestors() if own.tag == "table"), None)
    if not cell or not table or not cell.parent:
        return None
    top = next(own for own in table.walk() if own.tag == "tr")
    if len(top.children) != len(cell.parent.children) or any(own.tag != "th" for own in top.children[1:]):
        return None
    text = top.children[cell.parent.children.index(cell)].text
    return text if top is not cell.parent and is_label(text) else None


def _identifier(text: str | None) -> str:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", "_", text or "")
    return re.sub(r"[\W_]+", "_", spaced).lower().encode()[:48].decode(errors="ignore").strip("_")
