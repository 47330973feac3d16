"""A made-up shop whose markup differs by seed, with the records that its pages are known to hold."""

import random
from html import escape

from selectolax.lexbor import LexborHTMLParser

from stream.wrappers.learn.tree import Sample
from tests.web import prose

_MENU = "".join(f'<li><a href="/c/{n}">{prose(("menu", n), 2)}</a></li>' for n in range(12))


def goods(count, seed=0):
    chance = random.Random(f"goods {seed}")
    return [
        {
            "title": f"{prose((seed, n), chance.randint(3, 5))[:-1]} 第{n}号",
            "link": f"/p/{seed}-{n}",
            "price": chance.randint(100, 500_000) / 100,
            "author": prose((seed, n, "by"), 2)[:-1] if n < 2 or chance.random() < 0.6 else None,
            "published": f"20{chance.randint(10, 24)}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
            "pages": chance.randint(20, 900),
            "tags": [prose((seed, n, tag), 1)[:-1] for tag in range(1 + n % 4)],
            "description": [prose((seed, n, "p", p), 30) for p in range(1 + n % 3)],
        }
        for n in range(count)
    ]


def frame(main, title="Shop"):
    return (
        f'<!doctype html><html><head><meta charset="utf-8"><title>{escape(title)}</title></head><body>'
        f'<nav class="top"><ul>{_MENU}</ul></nav><div class="page"><main>{main}</main></div>'
        f"<footer><p>{prose('footer', 20)}</p></footer></body></html>"
    )


def _optional(value, markup):
    return markup.format(escape(value)) if value else ""


def _card(item):
    return (
        f'<div class="card"><h3><a href="{item["link"]}">{item["title"]}</a></h3>'
        + _optional(item["author"], '<span class="author">{}</span>')
        + f'<span class="price">¥{item["price"]:,.2f}</span><button>Buy</button></div>'
    )


def _row(item):
    return (
        f'<tr><td><a href="{item["link"]}">{item["title"]}</a></td><td>{item["author"] or ""}</td>'
        f"<td>{item['price']:.2f} 元</td></tr>"
    )


def _definition(item):
    return (
        f'<dt><a href="{item["link"]}">{item["title"]}</a></dt><dd>'
        + _optional(item["author"], "<div>Author: {}</div>")
        + f"<div>Price: ${item['price']:,.2f}</div></dd>"
    )


LISTINGS = {
    "cards": lambda items: f'<div class="results">{"".join(map(_card, items))}</div>',
    "grid": lambda items: "".join(
        f'<div class="row">{"".join(map(_card, items[start : start + 3]))}</div>' for start in range(0, len(items), 3)
    ),
    "table": lambda items: f"<table><tr><th>Title<th>Author<th>Price{''.join(map(_row, items))}</table>",
    "definitions": lambda items: f"<dl>{''.join(map(_definition, items))}</dl>",
}


def listing(items, layout="cards"):
    return frame(f"<h1>Results</h1>{LISTINGS[layout](items)}")


def product(item, layout="table"):
    facts = {"Author": item["author"], "Published": item["published"], "Pages": item["pages"]}
    line = {
        "table": "<tr><th>{}</th><td>{}</td></tr>",
        "lines": '<span class="pl">{}:</span> {}<br>',
        "items": "<li>{}：{}</li>",
    }[layout]
    rows = "".join(line.format(label, value) for label, value in facts.items() if value)
    holder = {"table": "table", "lines": "div", "items": "ul"}[layout]
    heading, price = ("h1", "price") if layout == "table" else ('h2 class="name"', "cost")
    return frame(
        f'<{heading}>{item["title"]}</{heading[:2]}><p class="{price}">¥{item["price"]:,.2f}</p>'
        f'<{holder} class="facts">{rows}</{holder}>'
        f'<div class="tags">{"".join(f"<a class=tag>{tag}</a> " for tag in item["tags"])}</div>'
        f'<div class="description">{"".join(f"<p>{text}</p>" for text in item["description"])}</div>',
        f"{item['title']} | Shop",
    )


def sample(html, url=""):
    return Sample(url or "page.html", url, html, LexborHTMLParser(html))
