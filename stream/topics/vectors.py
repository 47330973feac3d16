"""Reads word vectors in the text format of GloVe, word2vec and fastText."""

import gzip
import zlib
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np

from stream.errors import StreamError
from stream.segment import simplified
from stream.topics.linear import Floats

# These files list the commonest words first, and can hold millions.
_MOST_LINES = 200_000


def read_vectors(path: Path) -> dict[str, Floats]:
    """Centred and of length one, under the words' spelling in a model."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            found = _parse(islice(file, _MOST_LINES), path)
    except (OSError, EOFError, zlib.error) as error:
        raise StreamError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}. Check the file."
        ) from error
    if len(found) < 2:
        raise StreamError(f"{path} has no word vectors. Make some with `crawlstream corpus vectors --out words.vec`.")
    matrix = np.stack(list(found.values()))
    matrix -= matrix.mean(axis=0)
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True) + 1e-9
    return dict(zip(found, matrix, strict=True))


def _parse(lines: Iterable[str], path: Path) -> dict[str, Floats]:
    found: dict[str, Floats] = {}
    size = 0
    for number, line in enumerate(lines, 1):
        # A word may itself be white space of another kind, such as a no-break space.
        fields = [field for field in line.rstrip("\n").replace("\t", " ").split(" ") if field]
        if not fields or (not size and len(fields) == 2 and "".join(fields).isdecimal()):
            continue
        size = size or len(fields) - 1
        try:
            vector = np.array(fields[-size:], np.float32)
            # Some of GloVe's words have spaces. A number among them means rows of unequal length.
            whole = len(fields) > size > 0 and np.isfinite(vector).all() and not _has_fraction(fields[1:-size])
        except ValueError:
            whole = False
        if not whole:
            raise StreamError(
                f"{path}, line {number} is not a word and its numbers, as many as on the other lines. Give UTF-8 text "
                "from GloVe or `crawlstream corpus vectors --out words.vec`, not a .bin or .zip file."
            )
        if len(fields) == size + 1:
            found.setdefault(simplified(fields[0].lower()), vector)
    return found


def _has_fraction(fields: list[str]) -> bool:
    return any("." in field and field.strip("-").replace(".", "", 1).isdecimal() for field in fields)
