"""Ranks pages for a query, or by likeness to one page."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

import msgspec

from crawlstream.corpus.index import HAN, Index, narrowed, open_index, terms_of
from crawlstream.corpus.places import AnyPath
from crawlstream.errors import CrawlstreamError, explained
from stream.segment import Segmenter, simplified

_SNIPPET = 160
_LEAD = 30
_SNIPPET_MATCHES = 500
_LIKENESS_TERMS = 60
_LIKENESS_CANDIDATES = 400
_LENDERS = 10
_BORROWED_FROM = 2000


class Hit(msgspec.Struct, frozen=True):
    score: float
    id: str
    url: str
    title: str | None
    snippet: str


@explained()
def search(corpus: AnyPath, query: str, *, limit: int = 10) -> list[Hit]:
    """The best pages for the query's words, by BM25. The first call builds the index, and later ones add to it."""
    tokens = _tokens(query)
    if not tokens:
        raise CrawlstreamError(f"The query {query!r} has no words. Give some to look for.")
    with open_index(corpus) as index:
        rarities = _rarities(index, terms_of(tokens).split())
        return _hits(index, list(rarities), rarities, limit)


@explained()
def similar(corpus: AnyPath, url: str, *, limit: int = 10) -> list[Hit]:
    """The best other pages for the most distinctive words of the page at `url`."""
    from crawlstream.corpus.pages import Pages

    pages = Pages(corpus)
    urls = pages.column("url")
    url = _stored_url(pages.corpus, url, urls)
    (batch,) = pages.read(["tokens"], "Reading", pages.latest[[urls.index(url)]])
    with open_index(corpus) as index:
        return like(index, batch["tokens"][0].as_py() or [], url, limit)


def like(index: Index, tokens: list[str], url: str, limit: int) -> list[Hit]:
    """The pages that `similar` gives for the page at `url`, which has these tokens."""
    own = _distinctive(index, Counter(terms_of(tokens).split()), _LIKENESS_TERMS)
    borrowed: dict[str, float] = {}
    if 0 < len(own) < _LIKENESS_TERMS:
        # A short page has too few words to go by, so it borrows those that its nearest pages share.
        texts = [index.text(number)[:_BORROWED_FROM] for number, *_ in index.best(own, _LENDERS)]
        shared = Counter(term for text in texts for term in dict.fromkeys(terms_of(_tokens(text)).split()))
        common = Counter({term: count for term, count in shared.items() if count > 1})
        borrowed = _distinctive(index, common, _LIKENESS_TERMS - len(own))
    return [hit for hit in _hits(index, [*own, *borrowed], own, limit + 1) if hit.url != url][:limit]


def _tokens(text: str) -> list[str]:
    """Of a text too short for its language to be told."""
    return Segmenter().tokens(narrowed(text), "ja" if re.search("[\u3041-\u30fa]", text) else None)


def _distinctive(index: Index, counts: Counter[str], most: int) -> dict[str, float]:
    rarities = _rarities(index, (term for term, _ in counts.most_common(_LIKENESS_CANDIDATES)), least=2)
    chosen = sorted(rarities, key=lambda term: -(1 + math.log(counts[term])) * rarities[term])[:most]
    return {term: rarities[term] for term in chosen}


def _rarities(index: Index, terms: Iterable[str], least: int = 1) -> dict[str, float]:
    found = {term: idf for term in dict.fromkeys(terms) if (idf := index.rarity(term, least)) is not None}
    # A term in most pages adds nothing to a score, and ranking all its pages is the slow part.
    return {term: idf for term, idf in found.items() if idf > 0} or found


def _hits(index: Index, terms: list[str], shown: Mapping[str, float], limit: int) -> list[Hit]:
    found = index.best(terms, max(0, limit)) if terms else []
    return [Hit(score, id_, url, title, _snippet(index.text(n), shown)) for n, id_, url, title, score in found]


def _snippet(text: str, terms: Mapping[str, float]) -> str:
    """The passage with the most of the rarest terms."""
    text = " ".join(text.split())
    # The index matches other endings of an English word too.
    stems = [t[: max(4, len(t) - 3)] if t.isascii() and t.isalpha() else t for t in terms]
    forms = [re.escape(stem) if HAN.match(stem) else f"(?<![a-z]){re.escape(stem)}" for stem in stems]
    weights = [max(idf, 0.01) for idf in terms.values()]
    matches = re.finditer("|".join(f"({form})" for form in forms), simplified(narrowed(text)), re.IGNORECASE)
    places = [(m.start(), (m.lastindex or 1) - 1) for m, _ in zip(matches, range(_SNIPPET_MATCHES), strict=False)]

    def worth(start: int) -> float:
        return sum(weights[term] for term in {term for at, term in places if 0 <= at - start < _SNIPPET - _LEAD})

    first = max((at for at, _ in places), key=worth, default=0)
    start = max(0, first - _LEAD)
    if start:
        start = text.find(" ", start, first) + 1 or start
    return "…" * (start > 0) + text[start : start + _SNIPPET] + "…" * (start + _SNIPPET < len(text))


def _stored_url(corpus: str, typed: str, urls: list[str]) -> str:
    """The URL under which the page is kept, through redirects and duplicates."""
    import pyarrow.compute as pc

    from crawlstream.export.scan import Scan, has_dataset
    from frontier.urls import resolve

    def look_up(dataset: str, key: str, value: str, answer: str) -> str | None:
        for batch in Scan(corpus, dataset).batches([key, answer]) if has_dataset(corpus, dataset) else ():
            if found := batch.filter(pc.equal(batch[key], value))[answer].drop_null().to_pylist():
                return str(found[-1])
        return None

    typed = typed.strip()
    url = typed if typed in urls else (resolve(typed) or typed).partition("#")[0]
    if url not in urls:
        url = look_up("fetches", "url", url, "redirect_to") or url
    if url not in urls and (original := look_up("duplicates", "url", url, "duplicate_of")):
        url = look_up("pages", "id", original, "url") or url
    if url in urls:
        return url
    if look_up("pages", "url", url, "id"):
        raise CrawlstreamError(f"The page at {typed} has gone or moved since it was stored. Choose another.")
    ending = typed.rstrip("/").rpartition("/")[2]
    near = get_close_matches(typed, [known for known in urls if ending in known][:1000], 1)
    mend = f"Did you mean {near[0]}?" if near else "Find its URL with `crawlstream corpus search`."
    raise CrawlstreamError(f"{corpus} has no page at {typed}. {mend}")
