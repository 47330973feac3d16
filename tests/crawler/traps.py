"""Sites without an end. Each is a function from a request to a page."""

import random
import secrets
from calendar import month_name
from urllib.parse import parse_qsl, urlencode

from tests.web import html, prose

_FACETS = {name: prose(name, 6).rstrip(".").split() for name in ("colour", "size", "brand", "price", "sort")}
_PRODUCTS = [prose(number, 6) for number in range(60)]


def _month(number, link):
    days = "".join(f"<td>{number // 12}-{number % 12 + 1}-{day}</td>" for day in range(1, 31))
    text = f"No events are planned for {month_name[number % 12 + 1]} {number // 12}.<table><tr>{days}</table>"
    return html(0, [link(number - 1), link(number + 1)], text=text)


def calendar_in_path(request):
    year, month = request.path.split("/")[2:] or (2026, 1)
    return _month(int(year) * 12 + int(month) - 1, lambda number: f"/events/{number // 12}/{number % 12 + 1}")


def calendar_in_query(request):
    return _month(int(request.path.partition("=")[2] or 24_000), lambda number: f"/events?month={number}")


def tokens(request):
    links = [f"/{name}?token={secrets.token_hex(8)}" for name in ("home", "news", "about")]
    return html(0, links, text=f"{prose(request.path[:4])} Your visit is {secrets.token_hex(8)}.")


def short_tokens(request):
    return html(0, [f"/view?t={secrets.randbelow(10**7)}" for _ in range(3)])


def growing_path(request):
    return html(0, ["a/", "b/", "c/"])


def growing_random_path(request):
    return html(0, [f"{prose(secrets.token_hex(), 1)[:-1]}/" for _ in range(2)])


def facets(request):
    chosen = dict(parse_qsl(request.path.partition("?")[2]))
    links = [f"/shop?{urlencode(chosen | {name: value})}" for name, values in _FACETS.items() for value in values]
    shown = "".join(f"<li>{name}" for name in random.Random(request.path).sample(_PRODUCTS, 10))
    return html(0, links, text=f"Showing {' '.join(chosen.values())}<ul>{shown}</ul>")


TRAPS = [calendar_in_path, calendar_in_query, tokens, short_tokens, growing_path, growing_random_path, facets]
