"""Reads a date from a page's text. Text that holds none gives None."""

import re
from datetime import datetime, timedelta
from typing import Literal

Order = Literal["dmy", "mdy"]

_LONGEST = 2000
"""A date is looked for only this far into a text."""
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"\b(?P<m>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_YEAR, _DAY = r"(?P<y>[12]\d{3})(?!\d)", r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
_TIME = (
    r"(?: ?[(（]?(?:星期|[周週])[一二三四五六日天][)）]?)?"
    r"(?:(?:T|,? ?(?:at |[-|] )?)(?:(?P<period>凌晨|早上|[上中下]午|傍晚|晚上) ?)?"
    r"(?P<hour>\d\d?)[:：时時点點](?P<minute>\d\d)(?:[:：分](?P<second>\d\d))?"
    r"(?: ?(?:(?P<half>[ap])\.?m\b\.?|(?P<late_period>[上下]午)(?!\w)))?)?"
)
_DATES = [
    re.compile(form + _TIME, re.IGNORECASE)
    for form in (
        rf"(?<!\d){_YEAR} ?[-/.年] ?(?P<m>\d\d?) ?[-/.月] ?(?P<d>\d\d?)(?: ?[日号])?",
        rf"(?<!\d){_DAY}\.?[ -](?:of )?{_MONTH},?[ -]{_YEAR}",
        rf"{_MONTH} {_DAY}(?:, ?| ){_YEAR}",
        rf"(?<!\d)(?P<a>\d\d?)(?P<mark>[-/.]) ?(?P<b>\d\d?)[-/.] ?{_YEAR}",
    )
]


def find_date(text: str) -> re.Match[str] | None:
    matches = [match for form in _DATES if (match := form.search(text, 0, _LONGEST))]
    return min(matches, key=lambda match: match.start(), default=None)


def date_order(match: re.Match[str]) -> Order | None:
    """The order that a date such as 25/12/2024 or 01.02.2024 proves."""
    if "a" not in match.re.groupindex:
        return None
    first, second = int(match["a"]), int(match["b"])
    return "mdy" if second > 12 else "dmy" if first > 12 or match["mark"] == "." else None


def date(text: str, order: Order | None = None) -> str | None:
    """The first date, with its time if it has one. Without an order, 01/02/2024 is not guessed."""
    if (match := find_date(text)) is None:
        return None
    if "a" in match.re.groupindex:
        order = order or date_order(match)
        if order is None and int(match["a"]) != int(match["b"]):
            return None
        day, month = match.group("a", "b") if order == "dmy" else match.group("b", "a")
    else:
        day, month = match.group("d", "m")
    try:
        month_number = int(month) if month.isdecimal() else _MONTHS.index(month[:3].lower()) + 1
        midnight = datetime(int(match["y"]), month_number, int(day))
    except ValueError:
        return None
    time = _time_of_day(match)
    return midnight.date().isoformat() if time is None else (midnight + time).isoformat()


def _time_of_day(match: re.Match[str]) -> timedelta | None:
    """None too for what no clock shows, such as a video's length of 45:12."""
    if not match["hour"]:
        return None
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    if minute > 59 or second > 59 or (hour, minute, second) > (24, 0, 0):
        return None
    period = match["period"] or match["late_period"]
    if match["half"]:
        hour = hour % 12 + (12 if match["half"] in "pP" else 0)
    elif period in ("凌晨", "早上", "上午") or (period == "晚上" and (hour < 5 or hour == 12)):
        hour %= 12
    elif period and hour < (6 if period == "中午" else 12):
        hour += 12
    return timedelta(hours=hour, minutes=minute, seconds=second)
