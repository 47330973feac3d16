"""Cuts text into lower-case words: jieba's for Chinese, and runs of letters or syllables for other scripts."""

import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

from stream.errors import StreamError
from stream.textfile import read_text

_HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HIRAGANA = "\u3041-\u3096\u309d\u309e"
_KATAKANA = "\u30a1-\u30fa\u30fc-\u30fe\uff66-\uff9f"
# Letters and signs of Thai, Lao, Burmese and Khmer, which put no spaces between words.
_UNSPACED = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3"
_LEADING_VOWELS = "\u0e40-\u0e44\u0ec0-\u0ec4"
# `\w` leaves out combining marks, without which Hindi or Arabic words fall apart.
_MARKS = "".join(c for c in map(chr, range(0x300, 0x2000)) if unicodedata.category(c)[0] == "M")
_VOWEL_SIGNS = _MARKS + "\u0e30\u0e32\u0e33\u0eb0\u0eb2\u0eb3"

_ASCII_WORD = re.compile(r"[a-z0-9]+(?:(?:(?<=[a-z])'(?=[a-z])|(?<=[0-9])\.(?=[0-9]))[a-z0-9]+)*")
_HAS_HAN = re.compile(f"[{_HAN}]")
# jieba would cut these scripts into single letters.
_FOREIGN = re.compile("([\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u1fff\u3041-\u30fa\u30fc\uac00-\ud7a3]+)")
_DICTIONARY_LINE = re.compile(r"(.+?)(?:[\s,;]+([0-9]+))?(?:[\s,;]+([a-z]+))?[\s,;]*")


class Segmenter:
    """`dictionary` adds Chinese words, in jieba's format. `stop_words` lists words to leave out, one a line."""

    def __init__(self, dictionary: Path | None = None, stop_words: Path | None = None) -> None:
        self._entries = _read_dictionary(dictionary) if dictionary else []
        self._user_words = frozenset(word.lower() for word, _ in self._entries)
        self._stop_words = frozenset(read_text(stop_words).lower().split() if stop_words else ())
        self._jieba: Any = None

    def tokens(self, text: str, language: str | None) -> list[str]:
        """The text's words in order and in lower case, without punctuation or white space."""
        if language not in ("ja", "ko") and not text.isascii() and _HAS_HAN.search(text):
            words = self._chinese_words(text)
        else:
            words = _words(text.lower().split())
        return [word for word in words if word not in self._stop_words] if self._stop_words else words

    def _chinese_words(self, text: str) -> list[str]:
        if self._jieba is None:
            self._jieba = _load_jieba(self._entries)
        text = text.encode(errors="replace").decode()
        simple = simplified(text)
        pieces = self._jieba.cut(simple)
        if simple != text:
            start = 0
            for index, piece in enumerate(pieces):
                pieces[index] = text[start : start + len(piece)]
                start += len(piece)
        return _words(" ".join(pieces).lower().split())


def simplified(text: str) -> str:
    """The text with each traditional Chinese character replaced by its one simplified form."""
    if text.isascii() or not _HAS_HAN.search(text):
        return text
    table, traditional = _traditional_characters()
    return text.translate(table) if traditional.search(text) else text


@cache
def _traditional_characters() -> tuple[dict[int, str], re.Pattern[str]]:
    # OpenCC is asked once for every character: a table is quicker, and keeps the length of the text.
    from opencc import OpenCC

    characters = [chr(code) for code in range(0x4E00, 0xA000)]
    converted = OpenCC("t2s").convert("\n".join(characters)).split("\n")
    table = {ord(old): new for old, new in zip(characters, converted, strict=True) if old != new and len(new) == 1}
    return table, re.compile(f"[{''.join(map(chr, table))}]")


def _words(pieces: list[str]) -> list[str]:
    words: list[str] = []
    for piece in pieces:
        if piece.isascii():
            if piece.isalnum():
                words.append(piece)
            else:
                words += _ASCII_WORD.findall(piece)
        elif piece.isalnum() and "\u4e00" <= piece[0] <= "\u9fff":
            words.append(piece)
        else:
            words += _any_word().findall(piece.replace("’", "'"))
    return words


@cache
def _any_word() -> re.Pattern[str]:
    letter = rf"[^\W_{_HAN}{_HIRAGANA}{_KATAKANA}{_UNSPACED}]"
    return re.compile(
        rf"{letter}(?:{letter}|[{_MARKS}]|(?<=\d)\.(?=\d)|'(?={letter}))*"
        rf"|[{_HAN}々]+|[{_HIRAGANA}]+|[{_KATAKANA}]+"
        rf"|[{_LEADING_VOWELS}]?[{_UNSPACED}][{_VOWEL_SIGNS}]*"
    )


def _load_jieba(entries: list[tuple[str, int | None]]) -> Any:
    import rjieba

    if not entries:
        return rjieba
    jieba = rjieba.Jieba()
    for word, frequency in entries:
        jieba.add_word(simplified(word), frequency, None)
    return jieba


def _read_dictionary(path: Path) -> list[tuple[str, int | None]]:
    entries = []
    for line in read_text(path).split("\n"):
        if match := _DICTIONARY_LINE.fullmatch(line.strip()):
            entries.append((match[1], int(match[2]) if match[2] else None))
    if not entries:
        raise StreamError(f"{path} has no words. Write one a line, as `word [frequency] [tag]`.")
    return entries
