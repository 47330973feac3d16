"""Reads a number or a price from a page's text. Text that holds none gives None."""

import re
from fractions import Fraction
from typing import Literal

Decimal = Literal[".", ","]

CURRENCY = (
    r"(?:[A-Z]{1,2})?\$|[¥￥€£₹₩₽₺₫฿元円]|\b(?:USD|EUR|GBP|CNY|RMB|JPY|CHF|CAD|AUD|INR|HKD|SEK|NOK|DKK|PLN|Rs\.?|kr|zł)"
)
# 千克 is a kilogram, and the 百 of 2024百度 or 9.9百草味 starts another word.
_UNIT = r"(?:[十百千]?[万萬]?[亿億]|[十百千]?[万萬]|千(?![克米瓦卡焦帕赫伏])|(?<![\d.]\d)[十百](?![分帕]))"
# After a space, the small units mostly start a word: 8 百香果 is a price and a fruit.
_OTHER_WORD = r"(?:[十百]|千(?![人次字条條]))(?![万萬亿億元円])[\u4e00-\u9fff]"
_PRICE_WORD = r"[元円亿億起整]|左右|以[上下内]|上下|[多余](?!人)|人民币|[A-Z]{3}\b"
# Those who put the mark first group with commas. So what comes after a space belongs to the word that follows it,
# unless that word is about the price: $12 100 sold, ¥299 500人付款 and ¥59 万利达, but $12 100 CAD and ¥59 万起.
_END_OF_PRICE = re.compile(
    r"([$£¥￥] ?[\d.,]{1,20}+) "
    rf"(?=\d{{3}}\+|(?:\d{{3}} ?|[万萬亿億])(?!{_PRICE_WORD})(?:[A-Za-z]{{3}}|[\u4e00-\u9fff]))"
)
# Without a currency, 2.5m is a length and 2B a pencil.
_SHORT_SCALE = re.compile(r"([$£€] ?[\d.,]{1,20}+)([mB])\b")
_WIDE_POINT = re.compile(r"(?<=\d)．(?=\d)")
_PART = r"[零〇]?\d{1,8}+(?:,\d{3}){0,2}+(?:\.\d{1,20})?+"
_LAST_PART = rf"{_PART}(?![室房折年月日楼层期平㎡%])"
SCALE = (
    rf"(?>{_UNIT}(?:{_PART}{_UNIT}){{0,8}}(?:{_LAST_PART})?"
    # Spaces join the parts only where the first unit has one too: 3 万 5 千 is one number, and 3万 5千 two.
    rf"| (?!{_OTHER_WORD}){_UNIT}(?: ?{_PART} ?{_UNIT}){{0,8}}(?:{_LAST_PART})?)"
)
"""What follows the first digits of 3万, 3万5, 2千5百 or 1亿2000万."""
NUMBER = (
    r"(?P<sign>(?<![\w.])[-−](?:[A-Z]{0,2}\$|[¥￥€£₹₩₽₺₫฿])?)?"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3}(?!\d)){1,6}(?:[.,]\d{1,20})?"
    r"|\d{1,40}(?:[.,]\d{1,20}){0,8}|(?<![\w.])\.\d{1,20})"
    rf"(?:(?P<scale>{SCALE})|(?P<letter>[kKM]|bn| ?(?i:[mb]illion))\b)?"
)
_NUMBER = re.compile(NUMBER)
_CURRENCY = re.compile(CURRENCY)
_RAISED_CENTS = re.compile(r"\^(\d\d)(?!\d)")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{2,3}(?=[.,]))*[.,]\d{3}")
_LETTERS = {"k": 10**3, "m": 10**6, "b": 10**9}
_UNITS = {"亿": 10**8, "万": 10**4, "千": 10**3, "百": 100, "十": 10}
_PLAIN = str.maketrans("萬億零〇", "万亿00", " ,")
_LONGEST = 2000
"""A number is looked for only this far into a text."""


def number(text: str, decimal: Decimal | None = None) -> int | float | None:
    """The first number."""
    if len(text) < 16 and text.isdecimal():
        return int(text)
    match = _NUMBER.search(_WIDE_POINT.sub(".", text[:_LONGEST]))
    return _amount(match, decimal) if match else None


def price(text: str, decimal: Decimal | None = None) -> float | None:
    """The first number next to a currency's mark, or the first number if there is no such mark."""
    text = _END_OF_PRICE.sub(r"\1; ", _WIDE_POINT.sub(".", text[:_LONGEST]))
    text = _SHORT_SCALE.sub(lambda own: own[1] + ("M" if own[2] == "m" else "bn"), text)
    matches = [own for own in _NUMBER.finditer(text) if not text.endswith("^", 0, own.start())]
    if len(matches) > 1 and (mark := _CURRENCY.search(text)):
        matches = _beside(mark, matches) or matches
    if not matches:
        return None
    # Nobody asks for a thousandth of a euro.
    amount = _amount(matches[0], decimal or ("," if _is_euro_thousands(matches[0]) else None))
    if isinstance(amount, int) and (cents := _RAISED_CENTS.match(text, matches[0].end())):
        return float(f"{amount}.{cents[1]}")
    return None if amount is None else float(amount)


def _beside(mark: re.Match[str], numbers: list[re.Match[str]]) -> list[re.Match[str]]:
    """The numbers on either side of a currency's mark, with the likelier owner of the mark first."""
    before = [own for own in numbers if 0 <= mark.start() - own.end() <= 1]
    after = [own for own in numbers if 0 <= own.start() - mark.end() <= 1]
    if mark[0] in "元円":
        return before
    if mark[0].endswith((*"$¥￥£₹₩฿", "Rs", "Rs.")):
        return after + before

    # The other marks may stand on either side: 19,99 € 29,99 €, but 2 €19.99 and 2 EUR 19.99.
    def doubt(own: re.Match[str]) -> tuple[bool, bool]:
        return own.end() != mark.start() and own.start() != mark.end(), not re.search(r"[.,]\d\d$", own["digits"])

    return sorted(before + after, key=doubt)


def _is_euro_thousands(match: re.Match[str]) -> bool:
    return "€" in match.string and "," not in match["digits"] and bool(_GROUPED.fullmatch(match["digits"]))


def _amount(match: re.Match[str], decimal: Decimal | None) -> int | float | None:
    digits = re.sub("[ '’]", "", match["digits"])
    mark = decimal or decimal_mark(digits) or "."
    whole, _, fraction = digits.partition(mark)
    grouping = "," if mark == "." else "."
    if (grouping in whole and not _GROUPED.fullmatch(whole)) or (fraction and not fraction.isdecimal()):
        return None
    sign, plain = -1 if match["sign"] else 1, whole.replace(grouping, "")
    if not match["scale"] and not match["letter"] and (fraction or len(plain) < 19):
        return sign * (float(f"{plain}.{fraction}") if fraction else int(plain))
    first = Fraction(int(plain + fraction), 10 ** len(fraction))
    factor = _LETTERS[match["letter"].lstrip()[0].lower()] if match["letter"] else 1
    amount = sign * _with_units((match["scale"] or "").translate(_PLAIN), first) * factor
    return int(amount) if amount.denominator == 1 and abs(amount) < 2**63 else float(amount)


def _with_units(text: str, first: Fraction = Fraction(0)) -> Fraction:
    """Splits at the largest unit. `first` stands for the digits that came before the text, if it starts with none."""
    unit = next((unit for unit in _UNITS if unit in text), None)
    if unit is None:
        return Fraction(text) if text else first
    before, _, after = text.partition(unit)
    count, size = _with_units(before, first), _UNITS[unit]
    # A lone last digit is of the next unit down: 3万5 is 35,000.
    rest = _with_units(after) * (size // 10 if len(after) == 1 else 1)
    # Otherwise what follows is another number, as in 3万5万 or 1.2万300.
    return count * size + (rest if rest < size and count.denominator == 1 else 0)


def decimal_mark(digits: str) -> Decimal | None:
    """The mark that the digits themselves prove to be the decimal one. 1,234 and 1.234 prove nothing."""
    marks = [character for character in digits if character in ".,"]
    if not marks or (len(marks) == 1 and _GROUPED.fullmatch(digits)):
        return None
    last_is_decimal = marks.count(marks[-1]) == 1
    return "." if (marks[-1] == ".") == last_is_decimal else ","
