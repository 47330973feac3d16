"""Tells a reprint from a page that fills the same template with another name or other figures.

No threshold on similarity can: the second is the more similar. What differs is the kind of change. An editor adds,
cuts and rewords here and there. A template swaps one name throughout, or figures between unchanged words.
"""

import re
import struct

import numpy as np

from stream.duplicates.hashing import Hashes, Words, combine, hash_words

_HEADER = struct.Struct(">H?")
_COUNTERS = 256
_FIGURE_SLOTS = 64
_FIGURE = np.dtype([("slot", "u1"), ("places", "<u2"), ("values", "u1")])
# A date with its time is up to this many figures in a row, and counts as one.
_FIGURES_IN_A_RUN = 8

# In a longer page, one replaced word is taken for a correction.
_EVERY_WORD_MATTERS_BELOW = 100
# In a longer page, one replaced figure among the first or last words is taken for a time stamp or a visitor count.
_EVERY_FIGURE_MATTERS_BELOW = 300
_MARGIN_WORDS = 40
# For so many words whose counts differ, a swapped name must stand out by one more.
_NOISE_PER_STEP = 8

_CAPITALISED = re.compile(r"[A-ZÀ-ÞΑ-ΩА-Я](?<= .)[\w']+")
_TITLE_WORD = re.compile(r"\w+(?:[.']\w+)*")
_LONGEST_TITLE = 300
_HAN = re.compile("[\u4e00-\u9fff]")
_SCRIPT_SAMPLE = 500
# The commonest surnames, and the endings of places and institutions, each also in its traditional form.
_SURNAMES = frozenset(
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢"
    "姚沈钟姜崔谭陆范汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严莫孔向汤"
    "張劉陳楊黃趙吳孫馬羅鄭謝許韓鄧馮蕭蔣葉蘇呂盧鍾譚陸韋賈鄒閆龍賀顧龔萬錢嚴湯"
)
_PLACE_ENDINGS = frozenset("国省市州县区镇乡村路街山江河湖岛港社院校局厂店國縣區鎮鄉島廠")


def summarise(title: str | None, text: str, tokens: list[str], words: Words) -> bytes:
    """The page's length, whether it is in Chinese characters, its counts of words, and its figures."""
    title, han = (title or "")[:_LONGEST_TITLE].lower(), bool(_HAN.search(text, 0, _SCRIPT_SAMPLE))
    # Words that look like names count again, so that swapping one stands out even where it appears once.
    names: list[str] = _CAPITALISED.findall(text.replace("’", "'"))
    names += _chinese_names(title, tokens) if han else set(_TITLE_WORD.findall(title))
    counted = np.concatenate((words.hashes, hash_words(names).hashes))
    counts = np.bincount(counted % _COUNTERS, minlength=_COUNTERS).astype(np.uint8)
    return _HEADER.pack(min(len(tokens), 0xFFFF), han) + counts.tobytes() + _figures(words)


def disagree(one: bytes, other: bytes) -> bool:
    """Whether two similar pages, given by their summaries, state different names or figures."""
    lengths, han = zip(_HEADER.unpack_from(one), _HEADER.unpack_from(other), strict=True)
    length, start, end = min(lengths), _HEADER.size, _HEADER.size + _COUNTERS
    slots = _swapped_figures(one[end:], other[end:])
    if slots and (len(slots) > 1 or slots[0] < _FIGURE_SLOTS or length < _EVERY_FIGURE_MATTERS_BELOW):
        return True
    # Counters wrap around, which leaves their differences right.
    change = np.frombuffer(one[start:end], np.int8) - np.frombuffer(other[start:end], np.int8)
    swapped, larger = sorted((int(change.max()), -int(change.min())))
    noise = int(np.count_nonzero(change)) // _NOISE_PER_STEP
    if all(han) and not noise and swapped > 0 and larger > 1:
        # Without capitals many names go unnoticed, so where little else changed, one name in the swap is enough.
        return True
    return bool(swapped > noise + (length >= _EVERY_WORD_MATTERS_BELOW))


def _chinese_names(title: str, tokens: list[str]) -> list[str]:
    """Most common words have one or two characters, and most names of people, places and firms have more."""
    return [
        word
        for word in set(tokens)
        if len(word) > 1
        and (word in title or word[0] in _SURNAMES or word[-1] in _PLACE_ENDINGS or (word[2:] and not word.isascii()))
    ]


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
    in_margin = (run_start < _MARGIN_WORDS) | (run_start >= len(words.hashes) - _MARGIN_WORDS)
    slots = before % _FIGURE_SLOTS
    slots[in_margin] += _FIGURE_SLOTS
    places = combine(before, in_run, blanked[at + 3], blanked[at + 4])
    used = np.flatnonzero(np.bincount(slots))
    summary = np.empty(len(used), _FIGURE)
    summary["slot"] = used
    summary["places"] = _sums(slots, places)[used]
    summary["values"] = _sums(slots, combine(places, words.hashes[at]))[used]
    return summary.tobytes()


def _sums(slots: Hashes, hashes: Hashes) -> Hashes:
    sums = np.zeros(2 * _FIGURE_SLOTS, np.uint32)
    np.add.at(sums, slots, hashes)
    return sums


def _swapped_figures(one: bytes, other: bytes) -> list[int]:
    """The slots that hold a swapped figure."""
    ours, theirs = ({slots[at : at + 3]: slots[at + 3] for at in range(0, len(slots), 4)} for slots in (one, other))
    return [place[0] for place in ours.keys() & theirs.keys() if ours[place] != theirs[place]]
