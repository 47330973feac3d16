"""fastText's file format: writing a linear model in it, and checking a file before fastText loads it.

fastText trusts its input, and hangs or crashes on a damaged file. It also ignores whatever follows the model, which
is where ours keep their `Card`, so that a model stays one file that any fastText can open.
"""

import mmap
import struct
import tempfile
from pathlib import Path

import fasttext
import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from stream.errors import StreamError

LABEL_PREFIX = "__label__"
FORMAT_VERSION = 1

_MAGIC = 793712314
_SUPERVISED = _SOFTMAX = 3
# Magic, version, dim, ws, epoch, minCount, neg, wordNgrams, loss, model, bucket, minn, maxn, lrUpdateRate, t.
_HEADER = struct.Struct("<14id")
# Entries, words, labels, tokens seen, pruned n-grams.
_DICTIONARY = struct.Struct("<3i2q")
# The card's length, a checksum of the model and card, and a mark.
_FOOTER = struct.Struct("<IQ11s")
_MARK = b"crawlstream"


class Card(msgspec.Struct, frozen=True):
    """What a model trained here knows about itself."""

    languages: list[str | None]
    # The log-odds of being right, as a line over the log-odds of fastText's probability, fitted on held-out texts.
    slope: float
    offset: float
    format_version: int = FORMAT_VERSION


def write_model(
    path: Path, words: list[str], topics: list[str], weights: NDArray[np.float32], card: Card, *, quantise: bool = False
) -> None:
    """Saves one row of topic scores per word as fastText's input matrix, with the identity as its output matrix."""
    size = len(topics)
    entries = [(word, 0) for word in words] + [(LABEL_PREFIX + topic, 1) for topic in topics]
    parts = [
        _HEADER.pack(_MAGIC, 12, size, 5, 1, 1, 5, 1, _SOFTMAX, _SUPERVISED, 0, 0, 0, 100, 1e-4),
        _DICTIONARY.pack(len(entries), len(words), size, len(entries), -1),
        *(name.encode() + struct.pack("<xqb", 1, kind) for name, kind in entries),
    ]
    for matrix in (weights, np.eye(size)):
        parts += [struct.pack("<?2q", False, *matrix.shape), matrix.astype("<f4").tobytes()]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Renamed into place, so that a failure leaves an earlier model whole.
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, "model")
            draft.write_bytes(b"".join(parts))
            if quantise:
                model = fasttext.load_model(str(draft))
                model.quantize(qnorm=True, dsub=1, thread=1)
                model.save_model(str(draft))
            note = msgspec.json.encode(card)
            content = draft.read_bytes() + note
            draft.write_bytes(content + _FOOTER.pack(len(note), xxhash.xxh3_64_intdigest(content), _MARK))
            draft.replace(path)
    except OSError as error:
        raise StreamError(f"Cannot write {path}: {error.strerror}. Choose another place for the model.") from error


def inspect_model(path: Path) -> tuple[int, Card | None]:
    """The file's checksum, and its card if it has one. Raises `StreamError` unless it is a whole classifier."""
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if content[-len(_MARK) :] == _MARK:
                return _read_card(content, path)
            _check_layout(content, path)
            return xxhash.xxh3_64_intdigest(content), None
    except OSError as error:
        raise StreamError(f"Cannot read the model {path}: {error.strerror}. Give a fastText file's path.") from error
    except (ValueError, OverflowError, struct.error) as error:
        raise damaged(path) from error


def damaged(path: Path) -> StreamError:
    """The error for a file that fastText cannot use."""
    return StreamError(
        f"{path} is not a fastText model, or is corrupt or cut short. "
        "Copy it again, or make one with `crawlstream train`."
    )


def _read_card(content: mmap.mmap, path: Path) -> tuple[int, Card]:
    length, checksum, _ = _FOOTER.unpack(content[-_FOOTER.size :])
    body = content[: -_FOOTER.size]
    if xxhash.xxh3_64_intdigest(body) != checksum:
        raise damaged(path)
    note = msgspec.json.decode(body[-length:])
    if note["format_version"] > FORMAT_VERSION:
        raise StreamError(f"{path} was made by a newer crawlstream. Upgrade, or train the model again.")
    return checksum, msgspec.convert(note, Card)


def _check_layout(content: mmap.mmap, path: Path) -> None:
    magic, _, dim, _, _, _, _, _, _, kind, buckets, *_ = _HEADER.unpack(content.read(_HEADER.size))
    if magic != _MAGIC:
        raise damaged(path)
    if kind != _SUPERVISED:
        raise StreamError(f"{path} holds word vectors, not a classifier. Make one with `crawlstream train`.")
    entries, words, labels, _, pruned = _DICTIONARY.unpack(content.read(_DICTIONARY.size))
    if labels < 1 or words < 0 or entries != words + labels:
        raise damaged(path)
    for index in range(entries):
        end = content.find(b"\0")
        content.seek(end + 9)
        if end < 0 or content.read_byte() != (index >= words):
            raise damaged(path)
    content.seek(8 * max(pruned, 0), 1)
    quantised = bool(content.read_byte())
    inputs = _skip_matrix(content, quantised)
    outputs = _skip_matrix(content, bool(content.read_byte()) and quantised)
    rows = words + (buckets if pruned < 0 else pruned)
    if inputs != (rows, dim) or outputs != (labels, dim) or content.tell() != len(content):
        raise damaged(path)


def _skip_matrix(content: mmap.mmap, quantised: bool) -> tuple[int, int]:
    """Returns the matrix's shape. Seeking past the end of the file raises `ValueError`."""
    if not quantised:
        rows, columns = struct.unpack("<2q", content.read(16))
        content.seek(4 * rows * columns, 1)
        return rows, columns
    has_norms, rows, columns, code_bytes = struct.unpack("<?2qi", content.read(21))
    for codes, width in [(code_bytes, columns), (rows, 1)][: 1 + has_norms]:
        content.seek(codes, 1)
        dim, parts, step, last = struct.unpack("<4i", content.read(16))
        if dim != width or codes != rows * parts or (parts - 1) * step + last != dim:
            raise ValueError("the quantiser does not fit its matrix")
        content.seek(4 * 256 * dim, 1)
    return rows, columns
