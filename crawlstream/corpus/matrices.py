"""Makes feature matrices for a user's own models, of pages' words or of records' fields."""

import csv
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, get_args

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse  # type: ignore[import-untyped, unused-ignore]

from crawlstream.corpus.columns import Transform, transformed
from crawlstream.corpus.counts import Matrix, Vocabulary
from crawlstream.corpus.pages import Pages
from crawlstream.corpus.places import AnyPath
from crawlstream.corpus.progress import stage
from crawlstream.errors import CrawlstreamError, explained
from crawlstream.export.rows import Filters, Rows, check_names
from crawlstream.export.writing import output_file, replacing
from crawlstream.versions import outdated_records

Weight = Literal["onehot", "count", "tfidf"]


class Features(msgspec.Struct, frozen=True):
    matrix: Matrix
    """SciPy's CSR, of 32-bit floats."""
    vocabulary: list[str]
    """The name of each column."""
    rows: dict[str, list[str | int]]
    """`id` and `url` for each row, and for a record its `rule` and `index`."""

    @explained()
    def save(self, out: AnyPath) -> None:
        """Writes matrix.npz, vocabulary.txt and rows.csv into the folder `out`."""
        with (
            replacing(Path(out, "matrix.npz")) as matrix,
            replacing(Path(out, "vocabulary.txt")) as vocabulary,
            replacing(Path(out, "rows.csv")) as rows,
            rows.open("w", encoding="utf-8", newline="") as file,
        ):
            sparse.save_npz(matrix, self.matrix, compressed=False)
            vocabulary.write_text("".join(" ".join(name.split()) + "\n" for name in self.vocabulary), "utf-8")
            csv.writer(file).writerows([list(self.rows), *zip(*self.rows.values(), strict=True)])


def check_folder(corpus: AnyPath, out: AnyPath) -> None:
    if Path(out).is_file() or "://" in os.fspath(out):
        raise CrawlstreamError(f"{out} is a file or an address. Give --out a local folder.")
    output_file(corpus, Path(out, "matrix.npz"))


@explained()
def features(
    corpus: AnyPath, *, weight: Weight = "tfidf", max_words: int = 50_000, language: str | None = None
) -> Features:
    """A row for each page, and a column for each of the words that are in the most pages."""
    check_names([weight], get_args(Weight), "weight")
    if max_words < 1:
        raise CrawlstreamError("Give --max-words of 1 or more.")
    pages = Pages(corpus, language)
    vocabulary = Vocabulary(pages, most=max_words)
    weigh = {"onehot": lambda counts: counts.sign(), "count": lambda counts: counts, "tfidf": vocabulary.tfidf}[weight]
    matrix = sparse.vstack([weigh(counts) for counts in vocabulary.counts("Weighing words")], "csr")
    matrix.sort_indices()
    return Features(matrix, vocabulary.words, {name: pages.column(name) for name in ("id", "url")})


@explained()
def record_features(corpus: AnyPath, columns: Mapping[str, Transform], *, rule: str | None = None) -> Features:
    """A row for each record of a page's latest version. `columns` says what to do with each field."""
    if not columns:
        raise CrawlstreamError("Name a field and its transform, such as --column price=standardise.")
    check_names(columns.values(), get_args(Transform), "transform")
    with stage("Reading records"):
        records = Rows(os.fspath(corpus), "records", Filters(rule=[rule] if rule else []))
        if not any(True for _ in records.batches()):
            raise CrawlstreamError(
                f"{corpus} has no records{f' of the rule {rule!r}' if rule else ''}. Check the --wrapper file."
            )
        records.choose(["id", "url", "rule", "index", *columns])
        table = pa.Table.from_batches(records.batches(), records.schema)
    table = table.filter(~pc.field("id").isin(outdated_records(os.fspath(corpus))))
    if not len(table):
        raise CrawlstreamError(f"The pages of all these records have gone or moved. Crawl others into {corpus}.")
    return Features(*transformed(table, columns), table.select(["id", "url", "rule", "index"]).to_pydict())
