"""The quickest way that we know to find a page's new links, for the peers that leave this to their user."""

from contextlib import suppress

from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser


class Links:
    def __init__(self, seeds):
        self._origins = tuple("/".join(seed.split("/")[:3]) + "/" for seed in seeds)
        self._seen = set(seeds)

    def new(self, url, body):
        tree = LexborHTMLParser(body.decode(errors="replace"))
        for reference in {(node.attrs["href"] or "").partition("#")[0] for node in tree.css("a[href]")}:
            with suppress(ValueError):
                link = join_url(url, reference)
                if link not in self._seen and link.startswith(self._origins):
                    self._seen.add(link)
                    yield link
