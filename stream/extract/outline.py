"""A layout as arrays, with the sums up and down the tree that features are made of."""

import numpy as np
from numpy.typing import NDArray

from stream.extract.blocks import Layout

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

LEVELS = 4
_LONGEST_NAME = 120


class Outline:
    def __init__(self, layout: Layout) -> None:
        tags, parents, depths, firsts, lasts, nodes = zip(*layout.boxes, strict=True)
        texts, boxes, linked, *_ = zip(*layout.blocks, strict=True)
        self.tags: tuple[str, ...] = tags
        self.texts: list[str] = list(texts)
        self.count = len(texts)
        self.parent, self.depth, self.first, self.last = np.array([parents, depths, firsts, lasts], np.intp)
        self.box, self.linked, self.length = np.array([boxes, linked, list(map(len, texts))], np.intp)

        self.names: list[str] = []
        self.classes: list[str] = []
        self.hidden = np.zeros(len(tags), np.float32)
        for index, node in enumerate(nodes):
            name, classes = tags[index], ""
            if attributes := node.attributes:
                classes = attributes.pop("class", None) or ""
                name = f"{name} {classes[:_LONGEST_NAME]}"
                if attributes:
                    get = attributes.get
                    name += f" {get('id') or ''} {get('role') or get('itemprop') or ''}"[:_LONGEST_NAME].rstrip()
                    style = get("style") or ""
                    if (
                        "hidden" in attributes
                        or get("aria-hidden") == "true"
                        or "display:none" in style.replace(" ", "")
                    ):
                        self.hidden[index] = 1
            self.names.append(name)
            self.classes.append(classes)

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

    def around(self, values: NDArray[np.number] | NDArray[np.bool_]) -> NDArray[np.float64]:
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
