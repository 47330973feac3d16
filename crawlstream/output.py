"""Opens a crawl's output, on disk or in S3, for writing or reading."""

import os
from pathlib import Path
from typing import Any

from crawlstream.errors import CrawlstreamError, install_advice
from stream.folder import SCHEMA_FILE, Folder, LocalFolder

AnyPath = str | os.PathLike[str]
DATASETS = ("pages", "records", "duplicates", "fetches", "quality")
_WORKING = ("_state", "_commits", "_staging")


def open_folder(out: str) -> Folder:
    if "://" not in out:
        return LocalFolder(Path(out))
    if not out.startswith("s3://"):
        raise CrawlstreamError(f"Cannot write to {out}. Give --out a folder, or s3://BUCKET/PATH.")
    try:
        from stream.s3 import S3Folder
    except ImportError:
        raise CrawlstreamError(f"Writing to S3 needs the extra s3. {install_advice('s3')}") from None
    return S3Folder(out)


def refuse_nesting(out: AnyPath, corpus: AnyPath | None = None) -> None:
    """Readers take every file under a dataset for its own, so one stray file makes it unreadable.

    A crawl's datasets are known by their first file. A compacted corpus has no such mark, so name the one being read.
    """
    if "://" in os.fspath(out):
        return
    own = {Path(corpus, name).resolve() for name in (*DATASETS, *_WORKING)} if corpus is not None else set()
    for folder in ((path := Path(out).resolve()), *path.parents):
        if folder in own or (folder / SCHEMA_FILE).exists():
            raise CrawlstreamError(
                f"{out} is inside the corpus {folder.parent}, whose {folder.name}/ takes no other files. "
                "Write somewhere else."
            )


def refuse_foreign_rows(out: str, log_id: str | None) -> None:
    """Another crawl's rows would be written again under the same ids, since this crawl knows nothing of them."""
    if any(not name.startswith((SCHEMA_FILE, f"{log_id}-", ".")) for name in open_folder(out).names("fetches")):
        raise CrawlstreamError(
            f"{out} holds the output of another crawl, or of one whose state is gone. Choose another --out."
        )


def open_dataset(out: str, name: str) -> Any:
    """One of the output's datasets, as a `pyarrow.dataset.Dataset`."""
    from pyarrow import dataset, fs

    path, filesystem = f"{out.rstrip('/')}/{name}", None
    if out.startswith("s3://") and (endpoint := os.environ.get("AWS_ENDPOINT_URL")):
        # Left to itself, pyarrow would ask Amazon for the bucket's region.
        filesystem = fs.S3FileSystem(endpoint_override=endpoint, region=os.environ.get("AWS_REGION", "us-east-1"))
        path = path.removeprefix("s3://")
    try:
        return dataset.dataset(path, format="parquet", filesystem=filesystem)
    except FileNotFoundError, NotADirectoryError:
        raise CrawlstreamError(
            f"{out} has no {name}/ dataset. Give the folder that a crawl wrote with --out."
        ) from None
