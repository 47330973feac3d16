"""Chooses a writer by the target's name."""

import gzip
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, cast
from urllib.parse import quote

import msgspec

from crawlstream.errors import CrawlstreamError, explained
from crawlstream.export import excel, folder, mongo, parquet, sql, text
from crawlstream.export.drivers import Address
from crawlstream.export.rows import Filters, Rows, language_code
from crawlstream.export.writing import replacing
from crawlstream.output import AnyPath, refuse_nesting
from crawlstream.settings import host_named

Names = str | Sequence[str]
_Writer = Callable[[Rows, IO[bytes]], int]

_TEXTS = {".csv": text.write_csv, ".jsonl": text.write_jsonl, ".ndjson": text.write_jsonl, ".xml": text.write_xml}
_FILES: dict[str, _Writer] = {**_TEXTS, ".xlsx": excel.write_xlsx, ".parquet": parquet.write_parquet}
_SQLITE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_CHOICES = (
    "End its name in .csv, .jsonl, .xml, .xlsx, .parquet or .db, or in / for a folder of text or Markdown files, "
    "or give a mysql://, postgresql:// or mongodb:// URL."
)


class Exported(msgspec.Struct, frozen=True):
    rows: int
    """That passed the filters."""
    added: int
    """That the target did not have. A file is always written anew."""
    target: str
    """Without credentials."""


def export_corpus(
    corpus: AnyPath,
    target: AnyPath,
    *,
    dataset: str = "pages",
    columns: Names = (),
    topic: Names = (),
    language: Names = (),
    host: Names = (),
    rule: Names = (),
    min_quality: float | None = None,
    table: str | None = None,
    markdown: bool = False,
) -> Exported:
    """Writes one dataset of the folder `corpus` to a file, a folder or a database. Running it again is harmless."""
    source, name, chosen = os.fspath(corpus), os.fspath(target), _names(columns)
    filters = Filters(
        topic=_names(topic),
        language=list(map(language_code, _names(language))),
        host=list(map(host_named, _names(host))),
        rule=_names(rule),
        min_quality=min_quality,
    )
    with explained():
        address = _address(name)
        path = Path(name).expanduser()
        is_folder = not address and name != "-" and (name.endswith("/") or path.is_dir())
        writer = None if address or is_folder else _writer(name)
        shown = repr(address) if address and "://" in name else name
        for given, option, fits in (
            (table, "--table", address),
            (markdown, "--markdown", is_folder),
            (chosen, "--columns", not is_folder),
        ):
            if given and not fits:
                raise CrawlstreamError(f"{option} has no meaning for {shown}. Leave it out, or choose another target.")
        if "://" not in name:
            refuse_nesting(path, source)
        rows = Rows(source, dataset, filters)
        if chosen:
            rows.choose([*rows.key, *chosen] if address else chosen)
        if address:
            write = mongo.write_mongo if address.scheme in mongo.SCHEMES else sql.write_sql
            return Exported(*write(rows, address, table or dataset), shown)
        if writer is None:
            return Exported(*folder.write_folder(rows, path, markdown=markdown), shown)
        count = writer(rows, sys.stdout.buffer) if name == "-" else _write_file(path, rows, writer)
        return Exported(count, count, shown)


def _names(names: Names) -> list[str]:
    listed = [names] if isinstance(names, str) else names
    return [part.strip() for name in listed for part in name.replace("，", ",").split(",") if part.strip()]


def _address(name: str) -> Address | None:
    if "://" not in name:
        is_sqlite = name.lower().endswith(_SQLITE_SUFFIXES)
        return Address(f"sqlite:///{quote(str(Path(name).expanduser()))}") if is_sqlite else None
    address = Address(name)
    if address.scheme not in mongo.SCHEMES and address.scheme.partition("+")[0] not in sql.DIALECTS:
        raise CrawlstreamError(f"Cannot export to a {address.scheme}:// address. {_CHOICES}")
    if not address.database and address.scheme != "sqlite":
        raise CrawlstreamError(f"The URL names no database. Write it like {address.scheme}://USER:PASSWORD@HOST/NAME.")
    return address


def _writer(name: str) -> _Writer:
    if name == "-":
        return text.write_jsonl
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if writer := (_TEXTS if name.lower().endswith(".gz") else _FILES).get(suffix):
        return writer
    # A mistyped database URL may hold a password.
    raise CrawlstreamError(
        f"Cannot tell the format of {'the target' if '@' in name or '=' in name else name}. {_CHOICES}"
    )


def _write_file(path: Path, rows: Rows, writer: _Writer) -> int:
    with replacing(path) as draft, draft.open("wb") as file:
        if path.suffix.lower() != ".gz":
            return writer(rows, file)
        with gzip.GzipFile(path.name, "wb", 4, file, mtime=0) as packed:
            return writer(rows, cast(IO[bytes], packed))
