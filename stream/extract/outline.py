"""A layout as arrays, with the sums up and down the tree that features are made of."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from stream.extract.blocks import Layout

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

LEVELS = 4
_LONGEST_NAME = 120
_TELLING = frozenset({"id", "role", "itemprop", "style", "hidden", "aria-hidden"})


def _arrays(*columns: Iterable[int]) -> list[Indices]:
    return [np.fromiter(column, np.intp) for column in columns]


class Outline:
    def __init__(self, layout: Layout) -> None:
        tags, parents, depths, firsts, lasts, nodes = zip(*layout.boxes, strict=True)
        texts, boxes, linked, _, _, first_marks, last_marks, _ = zip(*layout.blocks, strict=True)
        self.tags: tuple[str, ...] = tags
        self.texts: list[str] = list(texts)
        self.count = len(texts)
        self.parent, self.depth, self.first, self.last = _arrays(parents, depths, firsts, lasts)
        self.box, self.linked, self.length = _arrays(boxes, linked, map(len, texts))
        self.marks: Indices = np.subtract(*_arrays(last_marks, first_marks))

        names: list[str] = list(tags)
        self.classes = [""] * len(tags)
        self.hidden = np.zeros(len(tags), np.float32)
        classes = self.classes
        for index, node in enumerate(nodes):
            if attributes := node.attributes:
                classes[index] = own = attributes.get("class") or ""
                name = f"{tags[index]} {own[:_LONGEST_NAME]}"
                if not _TELLING.isdisjoint(attributes):
                    get = attributes.get
                    name += f" {get('id') or ''} {get('role') or get('itemprop') or ''}"[:_LONGEST_NAME].rstrip()
                    undisplayed = "display:none" in (get("style") or "").replace(" ", "")
                    if undisplayed or "hidden" in attributes or get("aria-hidden") == "true":
                        self.hidden[index] = 1
                names[index] = name
        self.names = names

        # Wrappers, boxes that hold exactly what their parent holds, are skipped so that a level means the same
        # on a plain page and on one made of nested divs.
        wrapped = (self.first == self.first[self.parent]) & (self.last == self.last[self.parent])
        self.outermost = np.maximum.accumulate(np.where(wrapped, 0, np.arange(len(tags))))
        up = self.parent[self.outermost]
        levels = [self.box]
        while len(levels) < LEVELS:
            levels.append(up[levels[-1]])
        self.levels = np.array(levels)

    def within(self, values: NDArray[np.floating] | Indices) -> Floats:
        """For each box, the sum over its blocks. values may have a row for each of several quantities."""
        running = np.zeros((*values.shape[:-1], self.count + 1))
        np.cumsum(values, axis=-1, out=running[..., 1:])
        sums: Floats = (running.take(self.last, -1) - running.take(self.first, -1)).astype(np.float32)
        return sums

    def around(self, values: NDArray[np.floating | np.integer | np.bool_]) -> NDArray[np.float64]:
        """For each block, the sum over the boxes that hold it."""
        size = self.count + 1
        steps = np.bincount(self.first, values, size) - np.bincount(self.last, values, size)
        return steps[:-1].cumsum(dtype=np.float64)

    def highest_around(self, values: Floats) -> Floats:
        """For each block, the greatest value among the boxes that hold it, by doubling the step to the root."""
        above = self.parent
        for _ in range(int(self.depth.max()).bit_length()):
            values = np.maximum(values, values.take(above, -1))
            above = above[above]
        highest: Floats = values.take(self.box, -1)
        return highest
