"""The search index: SQLite's FTS5 over the tokens, brought up to date whenever the Parquet files have changed."""

import math
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from crawlstream.corpus.places import AnyPath, kept
from crawlstream.errors import CrawlstreamError
from crawlstream.output import open_folder
from stream.records import compress, decompress
from stream.segment import Segmenter, simplified

# The name carries the layout's version, so that another layout starts afresh.
_FILE = "search-1.sqlite"
_TABLES = """
CREATE TABLE IF NOT EXISTS state (files TEXT, entries INTEGER);
CREATE TABLE IF NOT EXISTS pages (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT, content_hash TEXT, url TEXT, title TEXT
);
CREATE TABLE IF NOT EXISTS texts (number INTEGER PRIMARY KEY, text BLOB);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
    heading, body, content='', tokenize="porter ascii tokenchars '+#&'"
);
"""
_RANKED = """
SELECT number, id, url, title, -bm25(words, 3, 1) AS score FROM words CROSS JOIN pages ON number = words.rowid
WHERE words MATCH ? ORDER BY score DESC, url LIMIT ?
"""
_WAIT_SECONDS = 3600
_WIDE_WORD = re.compile("[０-９Ａ-Ｚａ-ｚ][０-９Ａ-Ｚａ-ｚ．0-9A-Za-z]*")
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
HAN = re.compile("[\u3400-\u9fff]")


class Index:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._entries: int = database.execute("SELECT entries FROM state").fetchone()[0]

    def rarity(self, term: str, least: int) -> float | None:
        """BM25's IDF, which is not above zero for a term in half of the pages. None if fewer than `least` have it."""
        (pages,) = self._database.execute("SELECT count(*) FROM words WHERE words MATCH ?", [_any([term])]).fetchone()
        return math.log((self._entries - pages + 0.5) / (pages + 0.5)) if pages >= least else None

    def best(self, terms: Iterable[str], limit: int) -> list[tuple[int, str, str, str | None, float]]:
        """The number, id, URL, title and score of the best pages with any of the terms."""
        return self._database.execute(_RANKED, [_any(terms), min(limit, self._entries)]).fetchall()

    def text(self, number: int) -> str:
        (packed,) = self._database.execute("SELECT text FROM texts WHERE number = ?", [number]).fetchone()
        return decompress(packed).decode(errors="replace")


@contextmanager
def open_index(corpus: AnyPath) -> Iterator[Index]:
    files, path = _files(os.fspath(corpus)), kept(corpus, _FILE)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)) as database:
            database.executescript(_TABLES)
            if database.execute("SELECT files FROM state").fetchone() != (files,):
                # One transaction, so that an interrupted run or a second search never leaves half an update.
                with database:
                    database.execute("BEGIN IMMEDIATE")
                    _catch_up(database, corpus, files)
            yield Index(database)
    except sqlite3.DatabaseError as error:
        raise CrawlstreamError(
            f"Cannot use the search index {path}: {error}. Check the disk and the folder's permissions, "
            "or delete the file to have it built again."
        ) from error


def terms_of(tokens: Iterable[str]) -> str:
    """Tokens as the index holds them, with spaces between."""
    line = " ".join(tokens)
    return " ".join(map(_with_parts, simplified(line).split())) if HAN.search(line) else line


def narrowed(text: str) -> str:
    """With plain letters and digits for full-width ones, and of the same length."""
    return _WIDE_WORD.sub(lambda word: word[0].translate(_NARROW), text)


@lru_cache(2**16)
def _with_parts(word: str) -> str:
    """北京 should find 北京大学, and a query may be cut otherwise than the page was."""
    if len(word) < 3 or not HAN.match(word):
        return word
    return " ".join([word, *(word[start : start + 2] for start in range(len(word) - 1))])


def _any(terms: Iterable[str]) -> str:
    return " OR ".join('"' + term.replace('"', '""').replace("\0", " ") + '"' for term in terms)


def _files(corpus: str) -> str:
    """Changes when the latest pages may have. It does without pyarrow, which takes most of a second to load."""
    folder = open_folder(corpus)
    # A page that goes or moves leaves a row in fetches/, and none in pages/.
    paths = [f"{dataset}/{name}" for dataset in ("pages", "fetches", "duplicates") for name in folder.names(dataset)]
    if not any(path.startswith("pages/") for path in paths):
        raise CrawlstreamError(f"{corpus} has no pages/ dataset. Give the folder that a crawl wrote with --out.")
    sizes = [] if "://" in corpus else [Path(corpus, path).stat().st_size for path in paths]
    return xxh3_128_hexdigest(repr((paths, sizes)).encode())


def _catch_up(database: sqlite3.Connection, corpus: AnyPath, files: str) -> None:
    from crawlstream.corpus.pages import Pages

    pages, segmenter = Pages(corpus), Segmenter()
    wanted = list(zip(*map(pages.column, ("id", "content_hash", "url")), strict=True))
    held = {tuple(key): number for number, *key in database.execute("SELECT number, id, content_hash, url FROM pages")}
    (entries,) = database.execute("SELECT coalesce(max(entries), 0) FROM state").fetchone()
    current = held.keys() & set(wanted)
    # FTS5 cannot forget a page whose tokens it does not store. Such entries match no row of `pages`, and are
    # swept out once they could skew the word counts.
    if entries - len(current) > len(wanted) / 4:
        database.execute("INSERT INTO words (words) VALUES ('delete-all')")
        current, entries = set(), 0
    for table in ("pages", "texts"):
        database.executemany(f"DELETE FROM {table} WHERE number = ?", ([held[key]] for key in held.keys() - current))
    new = pages.latest[[key not in current for key in wanted]]
    for batch in pages.read(["id", "content_hash", "url", "title", "language", "text", "tokens"], "Indexing", new):
        for row in batch.to_pylist():
            number = database.execute(
                "INSERT INTO pages VALUES (NULL, :id, :content_hash, :url, :title)", row
            ).lastrowid
            database.execute("INSERT INTO texts VALUES (?, ?)", [number, compress((row["text"] or "").encode())])
            title = terms_of(segmenter.tokens(narrowed(row["title"] or ""), row["language"]))
            # jieba cuts full-width words such as ＬＧ into single letters, which no query would match.
            wide = segmenter.tokens(narrowed(" ".join(_WIDE_WORD.findall(row["text"] or ""))), None)
            body = terms_of([*(row["tokens"] or ()), *wide])
            database.execute("INSERT INTO words (rowid, heading, body) VALUES (?, ?, ?)", [number, title, body])
    database.execute("DELETE FROM state")
    database.execute("INSERT INTO state VALUES (?, ?)", [files, entries + len(new)])
