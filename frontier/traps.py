"""Tells endless URL spaces from large sites.

A URL alone rarely shows a trap: page 4,000 of an archive looks like month 4,000 of a calendar. What differs is that a
trap stops saying anything new. Each section of a host has a staleness score, which a page with no new text raises by
one and a page with new text lowers by ten. Past a limit, the section's doubtful URLs are cut.
"""

import re
from zlib import crc32

from frontier.task import Task
from frontier.urls import target_of

SECTION_LIMIT = 700
HOST_LIMIT = 1500
_WHOLE_HOST = "*"
_LISTINGS = "/listings"
_REWARD = 10
_MAX_SECTIONS = 32
_UNWATCHED_PAGES = 30
_PLAIN_URL_SAMPLE = 20
_MEMORY_BITS = 1 << 17

_SEGMENT_WITH_DIGIT = re.compile(r".*\d.*")
_DATE_OR_TOKEN = re.compile(r"(?<!\d)\d{4}[-/]\d\d?(?!\d)|(?<!\d)(?:19|20|21)\d\d[01]\d|(?=[a-z]*\d)[0-9a-z]{12}", re.I)
_PLAIN_QUERY = re.compile(r"(?:\w+=\d{1,7})?")
_WORD = re.compile(r"[\u2e80-\ud7ff]{1,2}|[^\W\u2e80-\ud7ff]+")
_NOISE = re.compile(r"\d|(?=\D*+\d)(?:[\da-f]+$|\w{12})", re.I)
"""Numbers and tokens, which change while a page says the same."""
_DIGITS = bytes(range(48, 58))
_SHORT_LINE = 40


def label(host: str) -> str:
    """Cuts are counted by host, so that the user can let one through."""
    return f"trap {host}"


def endless_path(url: str) -> bool:
    """Whether the path grew by following a relative link over and over."""
    if url.count("/") < 7:
        return False
    segments = [segment for segment in target_of(url)[0].split("/") if segment]
    names = [segment for segment in segments if not segment.isdigit()]
    return len(segments) > 40 or any(names.count(name) > 4 for name in names)


def is_cut(task: Task, staleness: dict[str, int]) -> bool:
    if not staleness or task.depth == 0:
        return False
    if task.listing:
        return staleness.get(_LISTINGS, 0) >= SECTION_LIMIT
    section = _section(task.url)
    if staleness.get(section, 0) >= SECTION_LIMIT:
        # Filters multiply so fast that their first few pages, which are new, already queue too many.
        return task.suspect or section.endswith("?")
    return task.suspect and staleness.get(_WHOLE_HOST, 0) >= HOST_LIMIT


def score_listing(staleness: dict[str, int], *, names_pages: bool) -> None:
    """Sitemaps that lead only to more sitemaps are a trap too."""
    _score(staleness, _LISTINGS, stale=not names_pages)


class Watch:
    """Remembers which lines of text one host has served, in 16 KB."""

    def __init__(self) -> None:
        self.last_was_stale = False
        self._pages = 0
        self._bits = bytearray()
        self._lines = 0

    def wants(self, task: Task, staleness: dict[str, int]) -> bool:
        """Whether to read this page's text. Plain paths are sampled, which makes their limit twenty times higher."""
        self._pages += 1
        if self._pages <= _UNWATCHED_PAGES:
            return False
        is_doubted = "?" in task.url and _section(task.url) in staleness
        return is_doubted or self._pages % _PLAIN_URL_SAMPLE == 0 or _looks_generated(task)

    def score(self, url: str, text: str, staleness: dict[str, int]) -> None:
        """Updates `staleness` with a page's text, given as one line for each run of text."""
        # A page repeats its own parameters in headings and breadcrumbs, so each one raises the bar.
        path, query = target_of(url)
        needed = 5 + 5 * query.count("&") + 2 * max(0, path.count("/") - 3)
        self.last_was_stale = not self._has_new_words(text, needed)
        for section in (_WHOLE_HOST, _section(url)):
            _score(staleness, section, stale=self.last_was_stale)
        if len(staleness) > _MAX_SECTIONS:
            del staleness[min(staleness, key=staleness.__getitem__)]

    def _has_new_words(self, text: str, needed: int) -> bool:
        if not self._bits or self._lines > _MEMORY_BITS // 4:
            self._bits, self._lines = bytearray(_MEMORY_BITS // 8), 0
        words = 0
        for line in set(text.encode(errors="replace").split(b"\n")):
            # Short lines that differ only in their digits are dates and counts, and would soon fill the memory.
            if self._is_new(line if len(line) > _SHORT_LINE else line.translate(None, _DIGITS)) and words < needed:
                own = [word for word in _WORD.findall(line[:2000].decode(errors="ignore")) if not _NOISE.match(word)]
                words += len(own) if self._is_new("\0".join(own).encode() + b"\0") else 0
        return words >= needed

    def _is_new(self, line: bytes) -> bool:
        byte, bit = divmod(crc32(line) % _MEMORY_BITS, 8)
        if self._bits[byte] >> bit & 1:
            return False
        self._bits[byte] |= 1 << bit
        self._lines += 1
        return True


def _score(staleness: dict[str, int], section: str, *, stale: bool) -> None:
    if score := max(0, staleness.get(section, 0) + (1 if stale else -_REWARD)):
        staleness[section] = score
    else:
        staleness.pop(section, None)


def _section(url: str) -> str:
    path, query = target_of(url)
    first, slash, _ = path[1:].partition("/")
    name = _SEGMENT_WITH_DIGIT.sub("#", first[:40]) if slash or query else ""
    return f"{name}?" if query else name


def _looks_generated(task: Task) -> bool:
    path, query = target_of(task.url)
    return (
        task.depth > 20 or path.count("/") > 3 or not _PLAIN_QUERY.fullmatch(query) or bool(_DATE_OR_TOKEN.search(path))
    )
