"""Reads the latest version of each page, a few megabytes at a time."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crawlstream.corpus.places import AnyPath
from crawlstream.corpus.progress import stage
from crawlstream.errors import CrawlstreamError
from crawlstream.export.rows import language_code
from crawlstream.export.scan import Scan
from crawlstream.versions import PageHistory

Positions = NDArray[np.intp]
_FACTS = ["id", "url", "host", "fetched_at", "content_hash", "title", "language", "topic"]


class Pages:
    """`facts` has the small columns of every stored row, and `latest` the positions of the rows to work on."""

    def __init__(self, corpus: AnyPath, language: str | None = None) -> None:
        self.corpus = os.fspath(corpus)
        self._scan = scan = Scan(self.corpus, "pages")
        if missing := [name for name in (*_FACTS, "text", "tokens") if name not in scan.schema.names]:
            raise CrawlstreamError(f"{corpus}/pages has no column {missing[0]!r}. Give the folder that a crawl wrote.")
        parts = [scan.table(_FACTS, file=file) for file in range(scan.file_count)]
        self._ends = np.cumsum([len(part) for part in parts])
        self._history = PageHistory(self.corpus)
        self.facts: pa.Table = self._history.readdressed(pa.concat_tables(parts)).combine_chunks()
        if not len(self.facts):
            raise CrawlstreamError(f"{corpus} has no pages yet. Crawl or import some, or try `crawlstream demo`.")
        is_outdated = pc.is_in(self.facts["id"], self._history.outdated)
        self.latest: Positions = np.flatnonzero(~is_outdated.to_numpy())
        if not len(self.latest):
            raise CrawlstreamError(f"Every page of {corpus} has gone or moved since it was stored. Crawl others.")
        if language:
            languages = self.column("language")
            self.latest = self.latest[np.array(languages) == language_code(language)]
            if not len(self.latest):
                found = ", ".join(sorted(set(filter(None, languages)))) or "none"
                raise CrawlstreamError(f"No page has the language {language!r}. Give one that is there: {found}.")

    def __len__(self) -> int:
        return len(self.latest)

    def column(self, name: str) -> list[Any]:
        """One of the small columns, for the latest versions."""
        values: list[Any] = self.facts[name].take(self.latest).to_pylist()
        return values

    def require(self, least: int, purpose: str) -> None:
        if len(self) < least:
            raise CrawlstreamError(
                f"It takes at least {least:,} pages to {purpose}, and {self.corpus} has {len(self):,}. Crawl more."
            )

    def sample(self, most: int) -> Positions:
        """The same pages every time."""
        return np.sort(np.random.default_rng(0).permutation(self.latest)[:most])

    def read(self, columns: Sequence[str], label: str, positions: Positions | None = None) -> Iterator[pa.RecordBatch]:
        """The rows at `positions`, or the latest ones, in stored order. Files with none of them stay unread."""
        wanted = np.zeros(len(self.facts), bool)
        wanted[self.latest if positions is None else positions] = True
        with stage(label, int(wanted.sum())) as advance:
            for file, mask in enumerate(np.split(wanted, self._ends[:-1])):
                for batch in self._scan.batches(list({"id", *columns}), file) if mask.any() else ():
                    chosen, mask = batch.filter(mask[: len(batch)]), mask[len(batch) :]
                    if len(chosen):
                        yield self._history.readdressed(chosen).select(columns)
                        advance(len(chosen))
                    if not mask.any():
                        break


def encoded(tokens: pa.Array) -> tuple[list[str], NDArray[np.int32], NDArray[np.int32]]:
    """A batch's distinct words, each token's place among them, and where each page's tokens start and end."""
    flat = tokens.flatten().fill_null("").dictionary_encode()
    lengths = pc.list_value_length(tokens).fill_null(0).to_numpy()
    return flat.dictionary.to_pylist(), flat.indices.to_numpy(), np.append(0, lengths.cumsum()).astype(np.int32)
