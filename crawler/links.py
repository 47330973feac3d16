"""The links of a page."""

from selectolax.lexbor import LexborHTMLParser

from frontier.urls import resolve

MAX_LINKS = 100_000


def links_of(tree: LexborHTMLParser, url: str, encoding: str) -> list[str]:
    base = tree.css_first("base[href]")
    base_url = (base and resolve(base.attributes["href"] or "", url)) or url
    # Pages repeat most of their links, and resolving is the costly part.
    references = dict.fromkeys((node.attrs["href"] or "").partition("#")[0] for node in tree.css("a[href],area[href]"))
    return [link for reference in list(references)[:MAX_LINKS] if (link := resolve(reference, base_url))]
