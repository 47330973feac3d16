"""Tells a reprint from a page that fills the same template with another name or other figures.

No threshold on similarity can: the second is the more similar. What differs is the kind of change. An editor adds,
cuts and rewords here and there. A template swaps one name throughout, or figures between unchanged words.
"""

import re
import struct

import numpy as np
from xxhash import xxh32_intdigest

from stream.duplicates.hashing import Hashes, Words, combine, distinct, hash_words, utf8

_HEADER = struct.Struct(">H?")
# Each word is counted in both rows. The short one shows a swap of two words that share a counter in the long one.
_LONG_ROW, _SHORT_ROW = 224, 32
_FIGURE_SLOTS = 64
_FIGURE = np.dtype([("slot", "u1"), ("places", "<u2"), ("values", "<u2")])
# A date with its time is up to this many figures in a row, and counts as one.
_FIGURES_IN_A_RUN = 8

# In a longer page, one replaced word is taken for a correction.
_EVERY_WORD_MATTERS_BELOW = 100
# In a longer page, one replaced figure among the first or last words is taken for a time stamp or a visitor count.
_EVERY_FIGURE_MATTERS_BELOW = 300
_MARGIN_WORDS = 40
# For so many words whose counts differ, a swapped name must stand out by one more.
_NOISE_PER_STEP = 7
# With fewer words whose counts differ, a swap is all that happened to the page.
_FEW_CHANGES = 10
# Low, since a Chinese manual may be mostly code.
_CASELESS_SHARE = 0.1

_CAPITALISED = re.compile(r"[A-ZÀ-ÞΑ-ΩА-Я](?<= .)[\w']*\w")
_TITLE_WORD = re.compile(r"\w+(?:[.']\w+)*")
_LONGEST_TITLE = 300
_DIGITS = re.compile(r"\d+")


def summarise(title: str | None, text: str, words: Words) -> bytes:
    """The page's length, whether it lacks capitals, its counts of words, and its figures."""
    title = (title or "")[:_LONGEST_TITLE].lower()
    # Words that look like names count again, so that swapping one stands out even where it appears once.
    names = hash_words([*_CAPITALISED.findall(text.replace("’", "'")), *set(_TITLE_WORD.findall(title))])
    # Without capitals, a name shows by leaving the page altogether or by being new to it.
    vocabulary = distinct(words.hashes[words.is_caseless])
    counted = np.concatenate((words.hashes[~words.is_figure], names.hashes[~names.is_figure], vocabulary))
    rows = np.concatenate(((counted >> 16) * _LONG_ROW >> 16, counted % _SHORT_ROW + _LONG_ROW))
    counts = np.bincount(rows, minlength=_LONG_ROW + _SHORT_ROW).astype(np.uint8)
    caseless = np.count_nonzero(words.is_caseless) > _CASELESS_SHARE * len(words.hashes)
    header = _HEADER.pack(min(len(words.hashes), 0xFFFF), caseless)
    return header + counts.tobytes() + _figures(words) + _title_figures(title)


def disagree(one: bytes, other: bytes) -> bool:
    """Whether two similar pages, given by their summaries, state different names or figures."""
    lengths, caseless = zip(_HEADER.unpack_from(one), _HEADER.unpack_from(other), strict=True)
    length, start, end = min(lengths), _HEADER.size, _HEADER.size + _LONG_ROW + _SHORT_ROW
    slots = _swapped_figures(one[end:], other[end:])
    if slots and (len(slots) > 1 or slots[0] < _FIGURE_SLOTS or length < _EVERY_FIGURE_MATTERS_BELOW):
        return True
    # Counters wrap around, which leaves their differences right.
    change = np.frombuffer(one[start:end], np.int8) - np.frombuffer(other[start:end], np.int8)
    return _swapped_name(change.tolist(), length, all(caseless))


def _swapped_name(change: list[int], length: int, caseless: bool) -> bool:
    """Whether the change in the counters shows one name gone and another in its place."""
    rows = change[:_LONG_ROW], change[_LONG_ROW:]
    swaps = [min(max(row), -min(row)) for row in rows]
    gained, lost = sum(count > 0 for count in rows[0]), sum(count < 0 for count in rows[0])
    allowed = int(length >= _EVERY_WORD_MATTERS_BELOW)
    if gained + lost < _FEW_CHANGES:
        # Without capitals a name that is also used elsewhere goes unnoticed, so one name in the swap is enough.
        return max(swaps) > (0 if caseless and max(map(abs, change)) > 1 else allowed)
    # Editing both adds and removes words. Where only one was removed, no amount of added text explains it.
    noise = min((gained + lost) // _NOISE_PER_STEP, max(min(gained, lost) - 1, 0))
    return swaps[0] > allowed + noise


def _figures(words: Words) -> bytes:
    """Spreads the figures over slots by the words before them. A slot sums its figures' places, and their values.

    Equal places with unequal values mean that a figure was swapped. One that was added or cut changes the places.
    """
    at = np.flatnonzero(words.is_figure)
    if not len(at):
        return b""
    blanked = np.zeros(len(words.hashes) + 4, np.uint32)
    blanked[2:-2] = words.hashes
    blanked[at + 2] = 0
    run_start = np.maximum.accumulate(np.where(blanked[at + 1] != 0, at, 0))
    in_run = (at - run_start).astype(np.uint32)
    before = combine(blanked[run_start], blanked[run_start + 1], in_run // _FIGURES_IN_A_RUN)
    slots = before % _FIGURE_SLOTS
    # Each margin has its own slots, or a date cut from the top and another added at the foot would pass for a swap.
    slots[run_start < _MARGIN_WORDS] += _FIGURE_SLOTS
    slots[run_start >= max(len(words.hashes) - _MARGIN_WORDS, _MARGIN_WORDS)] += 2 * _FIGURE_SLOTS
    places = combine(before, in_run, blanked[at + 3], blanked[at + 4])
    used = np.flatnonzero(np.bincount(slots))
    summary = np.empty(len(used), _FIGURE)
    summary["slot"] = used
    summary["places"] = _sums(slots, places)[used]
    summary["values"] = _sums(slots, combine(places, words.hashes[at]))[used]
    return summary.tobytes()


def _title_figures(title: str) -> bytes:
    """A figure in the title is no time stamp, though it heads the text. It gets a slot outside the margins."""
    blanked, count = _DIGITS.subn("0", title)
    places, values = (xxh32_intdigest(utf8(own)) & 0xFFFF for own in (blanked, title))
    return np.array([(0, places, values)], _FIGURE).tobytes() if count else b""


def _sums(slots: Hashes, hashes: Hashes) -> Hashes:
    sums = np.zeros(3 * _FIGURE_SLOTS, np.uint32)
    np.add.at(sums, slots, hashes)
    return sums


def _swapped_figures(one: bytes, other: bytes) -> list[int]:
    """The slots that hold a swapped figure."""
    ours, theirs = (
        {(slot, places): values for slot, places, values in np.frombuffer(figures, _FIGURE).tolist()}
        for figures in (one, other)
    )
    return [place[0] for place in ours.keys() & theirs.keys() if ours[place] != theirs[place]]
