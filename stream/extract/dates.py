"""The day a page was published."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import chain

from selectolax.lexbor import LexborHTMLParser, LexborNode

from stream.extract.blocks import squeeze
from stream.extract.declared import Declared, is_content

_MONTH_NAMES = (
    "january jan januar jänner janvier enero gennaio janeiro januari stycznia января",
    "february feb februar février febrero febbraio fevereiro februari lutego февраля",
    "march mar märz mär mars marzo março maart marca марта",
    "april apr avril abril aprile kwietnia апреля",
    "may mai mayo maggio maio mei maja мая",
    "june jun juni juin junio giugno junho czerwca июня",
    "july jul juli juillet julio luglio julho lipca июля",
    "august aug août agosto augustus sierpnia августа",
    "september sep sept septembre septiembre settembre setembro września сентября",
    "october oct oktober okt octobre octubre ottobre outubro października октября",
    "november nov novembre noviembre novembro listopada ноября",
    "december dec dezember dez décembre diciembre dicembre dezembro grudnia декабря",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_YEAR = r"(?P<y>199\d|20[0-4]\d)"
_HAS_YEAR = re.compile(r"199\d|20[0-4]\d")
_WORD = r"(?P<m>[^\W\d_]{3,12})"
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?<!\d){_YEAR} ?[-/.年년] ?(?P<m>\d\d?) ?[-/.月월] ?(?P<d>\d\d?)",
        rf"(?<!\d)(?P<d>\d\d?)(?:st|nd|rd|th|er|\.)?[ -]?(?:de |of )?{_WORD}[.,]?[ -](?:de )?{_YEAR}",
        rf"(?P<m>[A-Z][a-z]{{2,8}}|\b[A-Za-z]{{3,9}})\.? (?P<d>\d\d?)(?:st|nd|rd|th)?,? {_YEAR}",
        rf"(?<![\d.])(?P<d>\d\d?)(?:\. ?|-)(?P<m>\d\d?)(?:\. ?|-){_YEAR}",
        rf"(?<!\d)(?P<m>\d\d?)[/-](?P<d>\d\d?)[/-]{_YEAR}",
        rf"(?<!\d)(?P<d>\d\d?)/(?P<m>\d\d?)/{_YEAR}",
        rf"^{_YEAR}(?P<m>\d\d)(?P<d>\d\d)(?:T|$|\d{{4,6}}$)",
    )
]
_IN_URL = re.compile(rf"[/_t-]{_YEAR}[/_-]?(?P<m>[01]\d)[/_-]?(?P<d>[0-3]\d)(?!\d)")
_UPDATE = re.compile(r"(?i)updated|modified|edited|aktualisiert|mis à jour|更新|修改")
_MEMBER = re.compile(r"(?i)joined|member since|registered|注册|今天是")

_PUBLISHED = (
    "article:published_time", "datepublished", "og:published_time", "og:article:published_time", "article:published",
    "pubdate", "publishdate", "publish_date", "publish-date", "published_time", "publication_date",
    "citation_publication_date", "citation_date", "dc.date.issued", "dcterms.issued", "dcterms.created", "dc.date",
    "dcterms.date", "parsely-pub-date", "sailthru.date", "og:release_date", "firstpublishedtime", "datecreated",
    "published", "published-date", "published_date", "date",
)  # fmt: skip
_MODIFIED = ("article:modified_time", "datemodified", "og:updated_time")
_MARKED = "time,[property$=dateCreated],[class*=date i],[class*=post-meta],[class*=entry-meta],[id*=date]"
_MOST_MARKED = 12
_LONGEST_DATELINE = 160
_OPENING = 40  # a press release starts its first paragraph with the date


def _day(match: re.Match[str]) -> str | None:
    month = int(match["m"]) if match["m"].isdecimal() else _MONTHS.get(match["m"].lower(), 0)
    try:
        return date(int(match["y"]), month, int(match["d"])).isoformat()
    except ValueError:
        return None


def find_date(text: object) -> str | None:
    """The first date in a short text. With slashes, the month comes first if it can."""
    if not isinstance(text, str) or not _HAS_YEAR.search(text := text[:300]):
        return None
    found: tuple[int, str] | None = None
    for form in _FORMS:
        for match in form.finditer(text):
            if day := _day(match):
                if match.start() == 0:
                    return day
                if found is None or match.start() < found[0]:
                    found = match.start(), day
                break
    return found[1] if found else None


def _marked(node: LexborNode) -> str | None:
    get = node.attributes.get
    return find_date(get("datetime") or get("content") or get("title")) or find_date(squeeze(node.text()[:500]))


def _stamps(declared: Declared) -> Iterator[object]:
    yield from (entity.get("datePublished") for entity in declared.entities if is_content(entity))
    yield from declared.values(*_PUBLISHED)
    yield from declared.properties("datePublished")


def _datelines(bylines: list[str]) -> Iterator[str]:
    lines = (line for line in bylines if len(line) < _LONGEST_DATELINE and _HAS_YEAR.search(line))
    # A date inside a sentence is more likely about the story than about the page.
    return (line for line in lines if not _MEMBER.search(line) and (len(line) < 50 or line[-1] not in ".。:："))


def _local_day(stamped: str, url: str, bylines: list[str]) -> str:
    """A stamp is often in another time zone than the publisher, whose own day stands in the URL or the byline."""
    lines = (line for line in _datelines(bylines) if not _UPDATE.search(line))
    for shown in chain(map(_day, _IN_URL.finditer(url)), map(find_date, lines)):
        if shown and abs(date.fromisoformat(shown) - date.fromisoformat(stamped)).days <= 1:
            return shown
    return stamped


def _candidates(tree: LexborHTMLParser, declared: Declared, bylines: list[str]) -> Iterator[str | None]:
    yield from (_local_day(day, declared.url, bylines) for day in map(find_date, _stamps(declared)) if day)
    for node in tree.css("[itemprop~=datePublished],[property$=datePublished],time[pubdate],.published")[:2]:
        yield _marked(node)
    lines = list(_datelines(bylines))
    yield from (find_date(line) for line in lines if not _UPDATE.search(line))
    if match := _IN_URL.search(declared.url):
        yield _day(match)
    yield from map(find_date, declared.properties("dateCreated"))
    yield from (find_date(node.attrs.get("datetime")) for node in tree.tags("time")[:1])
    yield from map(find_date, lines)
    yield from map(_marked, tree.css(_MARKED)[:_MOST_MARKED])
    yield from map(find_date, declared.values(*_MODIFIED))
    yield from map(find_date, declared.properties("dateModified"))
    yield from (find_date(line[:_OPENING]) for line in bylines[:4] if not _MEMBER.search(line[:_OPENING]))


def published(tree: LexborHTMLParser, declared: Declared, bylines: list[str]) -> str | None:
    """From the most to the least trustworthy source. The last change stands in where nothing else is said."""
    return next(filter(None, _candidates(tree, declared, bylines)), None)
