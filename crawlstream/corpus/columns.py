"""Turns the typed fields of records into numbers, with scikit-learn's transformers."""

import logging
import warnings
from collections.abc import Mapping
from itertools import pairwise
from typing import Literal

import numpy as np
import pyarrow as pa
from scipy import sparse  # type: ignore[import-untyped, unused-ignore]
from sklearn.decomposition import PCA
from sklearn.preprocessing import KBinsDiscretizer, MinMaxScaler, MultiLabelBinarizer, OrdinalEncoder, StandardScaler

from crawlstream.corpus.counts import Matrix
from crawlstream.errors import CrawlstreamError

log = logging.getLogger(__name__)

Transform = Literal["scale", "standardise", "bin", "onehot", "ordinal", "whiten"]

_BINS = 5


def transformed(table: pa.Table, columns: Mapping[str, Transform]) -> tuple[Matrix, list[str]]:
    """The matrix and the names of its columns. Whitened fields come last, because they are transformed together."""
    for name in columns:
        if table[name].null_count == len(table):
            raise CrawlstreamError(
                f"No page's latest records have a value for {name!r}. Leave it out, or check the rule."
            )
    parts = [_single(table[name], name, how) for name, how in columns.items() if how != "whiten"]
    if together := [name for name, how in columns.items() if how == "whiten"]:
        parts.append(_whitened(table, together))
    matrix = sparse.hstack([sparse.csr_matrix(values) for values, _ in parts], "csr", np.float32)
    return matrix, [name for _, names in parts for name in names]


def _single(column: pa.ChunkedArray, name: str, how: Transform) -> tuple[Matrix, list[str]]:
    if how == "onehot":
        values = column.to_pylist()
        sets = [map(str, value if isinstance(value, list) else [] if value is None else [value]) for value in values]
        encoder = MultiLabelBinarizer(sparse_output=True)
        return encoder.fit_transform([set(own) for own in sets]), [f"{name}={value}" for value in encoder.classes_]
    if how == "ordinal":
        if pa.types.is_list(column.type):
            raise CrawlstreamError(f"{name!r} holds lists, which have no order. Use {name}=onehot.")
        codes = np.full((len(column), 1), -1.0)
        codes[column.is_valid().to_numpy()] = OrdinalEncoder().fit_transform(column.drop_null().to_numpy()[:, None])
        return codes, [name]
    numbers = _numbers(column, name)
    if how == "bin":
        binner = KBinsDiscretizer(_BINS, subsample=None)
        # It warns when equal values make it merge bins, which the names show anyway.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            bins = binner.fit_transform(numbers)
        edges = binner.bin_edges_[0]
        return bins, [f"{name}={low:.10g}..{high:.10g}" for low, high in pairwise(edges)]
    return (MinMaxScaler() if how == "scale" else StandardScaler()).fit_transform(numbers), [name]


def _whitened(table: pa.Table, names: list[str]) -> tuple[Matrix, list[str]]:
    standard = StandardScaler().fit_transform(np.hstack([_numbers(table[name], name) for name in names]))
    if np.linalg.matrix_rank(standard) < len(names):
        raise CrawlstreamError(
            f"Cannot whiten {', '.join(names)}: one is constant or follows from the others. Leave it out."
        )
    analysis = PCA(whiten=True, svd_solver="full")
    # Rotating back (ZCA) keeps each column close to the field that it is named for.
    return analysis.fit_transform(standard) @ analysis.components_, names


def _numbers(column: pa.ChunkedArray, name: str) -> np.ndarray:
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.timestamp("s", getattr(column.type, "tz", None)), safe=False).cast(pa.int64())
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        raise CrawlstreamError(f"{name!r} is not a number or a date. Use {name}=onehot, or give it a type in the rule.")
    values = column.cast(pa.float64(), safe=False).to_numpy()
    if column.null_count:
        log.warning("%d record(s) have no %s, and get the median.", column.null_count, name)
    return np.asarray(np.where(np.isnan(values), np.nanmedian(values), values)[:, None])
