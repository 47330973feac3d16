"""Tells a reprint from a page that fills the same template with another name or other figures.

No threshold on similarity can: the second is the more similar. What differs is the kind of change. An editor adds,
cuts and rewords here and there. A template swaps one name throughout, or figures between unchanged words.
"""

import re
import struct
from itertools import product

import numpy as np
from xxhash import xxh32_intdigest

from stream.duplicates.hashing import Words, combine, distinct, hash_words, utf8

_HEADER = struct.Struct(">H?")
# Each word is counted in two rows, so that a word which hides its change in one counter seldom does in the other.
_ROW = 128
_FIGURE_SLOTS = 64
_FIGURE = np.dtype([("slot", "u1"), ("places", "<u2"), ("values", "<u2")])
# Each part of a page has its own slots, so that a time stamp is not summed with the figures that matter.
_BODY, _TOP, _FOOT = range(3)
# A date with its time is up to this many figures in a row. A longer run is a table.
_LONGEST_STAMP = 8
_NO_WORDS = np.zeros(3, np.uint32)

# In a longer page, one replaced word is taken for a correction.
_EVERY_WORD_MATTERS_BELOW = 100
# In a longer page, one replaced figure among the first or last words is taken for a time stamp or a visitor count.
_EVERY_FIGURE_MATTERS_BELOW = 300
_MARGIN_WORDS = 40
# For so much change in all the counters, a swapped name must stand out by one more.
_NOISE_PER_STEP = 10
# With fewer words whose counts differ, a swap is all that happened to the page.
_FEW_CHANGES = 12
# Low, since a Chinese manual may be mostly code.
_CASELESS_SHARE = 0.1

_CAPITALISED = re.compile(r" ([A-ZÀ-ÞΑ-ΩА-Я][\w']*\w)")
_TITLE_WORD = re.compile(r"\w+(?:[.']\w+)*")
_LONGEST_TITLE = 300
_DIGITS = re.compile(r"\d+")


def summarise(title: str | None, text: str, words: Words) -> bytes:
    """The page's length, whether it lacks capitals, its counts of words, and its figures."""
    title = (title or "")[:_LONGEST_TITLE].lower()
    capitalised = _CAPITALISED.findall(text.replace("’", "'"))
    # Words that look like names count again, so that swapping one stands out even where it appears once.
    names = hash_words([*capitalised, *set(_TITLE_WORD.findall(title))])
    # A Chinese title has no spaces, so its pieces are clauses and not words.
    mentions = names.hashes[~(names.is_number | names.is_caseless)]
    # A name also shows by leaving the page altogether or by being new to it. Without capitals, only that shows it.
    vocabulary = distinct(np.concatenate((names.hashes[: len(capitalised)], words.hashes[words.is_caseless])))
    counted = np.concatenate((words.hashes[~words.is_number], mentions, vocabulary))
    counts = np.array([np.bincount(bits % _ROW, minlength=_ROW) for bits in (counted, counted >> 16)]).astype(np.uint8)
    caseless = np.count_nonzero(words.is_caseless) > _CASELESS_SHARE * len(words.hashes)
    header = _HEADER.pack(min(len(words.hashes), 0xFFFF), caseless)
    return header + counts.tobytes() + _figures(words) + _title_figures(title)


def disagree(one: bytes, other: bytes) -> bool:
    """Whether two similar pages, given by their summaries, state different names or figures."""
    lengths, caseless = zip(_HEADER.unpack_from(one), _HEADER.unpack_from(other), strict=True)
    length, start, end = min(lengths), _HEADER.size, _HEADER.size + 2 * _ROW
    if _swapped_figure(one[end:], other[end:], length):
        return True
    # Counters wrap around, which leaves their differences right.
    change = np.frombuffer(one[start:end], np.int8) - np.frombuffer(other[start:end], np.int8)
    return _swapped_name(change.reshape(2, _ROW).tolist(), length, all(caseless))


def _swapped_name(rows: list[list[int]], length: int, caseless: bool) -> bool:
    """Whether the change in the counters shows one name gone and another in its place."""
    # Words that share a counter mostly hide each other, so each measure comes from the row where it is greater.
    rise, fall = max(map(max, rows)), -min(map(min, rows))
    gained = max(sum(count > 0 for count in row) for row in rows)
    lost = max(sum(count < 0 for count in row) for row in rows)
    allowed = int(length >= _EVERY_WORD_MATTERS_BELOW)
    if gained + lost < _FEW_CHANGES:
        # Without capitals a name that is also used elsewhere goes unnoticed, so one name in the swap is enough.
        return min(rise, fall) > (0 if caseless and max(rise, fall) > 1 else allowed)
    total = max(sum(map(abs, row)) for row in rows)
    # Editing both adds and removes words. Where only one was removed, no amount of added text explains it.
    noise = min(total // _NOISE_PER_STEP, max(min(gained, lost) - 1, 0))
    return min(rise, fall) > allowed + noise


def _figures(words: Words) -> bytes:
    """Spreads the figures over slots by the words around them. A slot sums its figures' places, and their values.

    Equal places with unequal values mean that a figure was swapped. One that was added or cut changes the places.
    Any word with a digit is a figure, so that versions and product codes are.
    """
    at = np.flatnonzero(words.has_digit)
    if not len(at):
        return b""
    # Figures in a row stand in one gap between the other words. Three words before it and two after are their place.
    order = np.arange(len(at))
    gaps = at - order
    in_run = order - np.searchsorted(gaps, gaps)
    plain = np.concatenate((_NO_WORDS, words.hashes[~words.has_digit], _NO_WORDS))
    places = combine(*(plain[gaps + step] for step in range(5)))
    values = combine(places, in_run.astype(np.uint32), words.hashes[at])
    run_start, parts = at - in_run, np.full(len(at), _BODY)
    parts[run_start >= len(words.hashes) - _MARGIN_WORDS] = _FOOT
    parts[run_start < _MARGIN_WORDS] = _TOP
    parts[np.bincount(gaps)[gaps] > _LONGEST_STAMP] = _BODY
    slots = parts * _FIGURE_SLOTS + (places >> 16) % _FIGURE_SLOTS
    used = np.flatnonzero(np.bincount(slots))
    summary = np.empty(len(used), _FIGURE)
    summary["slot"] = used
    summary["places"] = np.bincount(slots, places)[used] % 2**16
    summary["values"] = np.bincount(slots, values)[used] % 2**16
    return summary.tobytes()


def _title_figures(title: str) -> bytes:
    """A figure in the title is no time stamp, though it heads the text. It gets a slot outside the margins."""
    blanked, count = _DIGITS.subn("0", title)
    places, values = (xxh32_intdigest(utf8(own)) & 0xFFFF for own in (blanked, title))
    return np.array([(0, places, values)], _FIGURE).tobytes() if count else b""


def _swapped_figure(one: bytes, other: bytes, length: int) -> bool:
    """Whether a figure other than a time stamp has another value in the same place."""
    ours, theirs = (set(np.frombuffer(figures, _FIGURE).tolist()) for figures in (one, other))
    # Beside other changes a swap is no mere time stamp: they may hide a second swap.
    may_be_stamp = len(ours ^ theirs) == 2 and length >= _EVERY_FIGURE_MATTERS_BELOW
    for (slot, places, values), (new_slot, new_places, new_values) in product(ours - theirs, theirs - ours):
        # Added text can push a figure out of a margin, so places are matched across the parts of the page.
        if places == new_places and values != new_values and slot % _FIGURE_SLOTS == new_slot % _FIGURE_SLOTS:
            parts = {slot // _FIGURE_SLOTS, new_slot // _FIGURE_SLOTS}
            # A date cut from the top and another added at the foot are no swap.
            if parts != {_TOP, _FOOT} and (_BODY in parts or not may_be_stamp):
                return True
    return False
