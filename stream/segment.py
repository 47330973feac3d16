"""Cuts text into lower-case words: jieba's for Chinese, and runs of letters or syllables for other scripts."""

import re
import unicodedata
from functools import cache
from itertools import groupby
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
_FOLLOWING_VOWELS = "\u0e30\u0e32\u0e33\u0eb0\u0eb2\u0eb3"
# Letters that jieba would cut apart one by one.
_FOREIGN = "\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u1fff\u3041-\u30fa\u30fc\uac00-\ud7a3"

# An apostrophe joins letters and a point joins digits. Anywhere else they part words, as all other punctuation does.
_PARTING_MARK = re.compile(r"['.](?<![a-z]'(?=[a-z]))(?<![0-9]\.(?=[0-9]))")
_BLANK_PUNCTUATION = bytes(code if chr(code).isalnum() or code in b"'." else 32 for code in range(256))
_TYPOGRAPHY = {"’": "'", "‘": " ", "“": " ", "”": " ", "–": " ", "—": " "}
# jieba's own rule for Latin letters and numbers. rjieba leaves `apt-get` and `a_b` whole.
_JIEBA_LATIN = re.compile(r"[a-z0-9]+(?:\.[0-9]+)?%?|[^\W_]+")
_ENTRY = re.compile(r"(.+?)(?:[\s,;]+([0-9]+))?(?:[\s,;]+([a-z]+))?[\s,;]*")
_MAX_FREQUENCY = 10**9

# Wide character classes take milliseconds to compile, so each waits until a text needs it.
_pattern = cache(re.compile)


class Segmenter:
    """`dictionary` adds Chinese words, in jieba's format. `stop_words` lists words to leave out, one a line."""

    def __init__(self, dictionary: Path | None = None, stop_words: Path | None = None) -> None:
        self._entries = _read_dictionary(dictionary) if dictionary else {}
        # These keep their punctuation.
        self._whole = frozenset({"c++", "c#", "at&t", *(word.lower() for word in self._entries)})
        self._stop_words = _read_stop_words(stop_words) if stop_words else frozenset()
        self._jieba: Any = None

    def tokens(self, text: str, language: str | None) -> list[str]:
        """The text's words in order and in lower case, without punctuation or white space."""
        if language == "zh":
            words = self._chinese_words(text)
        else:
            words = self._spaced_words(text, han_is_chinese=language not in ("ja", "ko"))
        return [word for word in words if word not in self._stop_words] if self._stop_words else words

    def _spaced_words(self, text: str, *, han_is_chinese: bool) -> list[str]:
        text = text.lower()
        for mark, plain in _TYPOGRAPHY.items():
            text = text.replace(mark, plain)
        words: list[str] = []
        for is_ascii, lines in groupby(text.split("\n"), str.isascii):
            run = " ".join(lines)
            words += _ascii_words(run) if is_ascii else self._words_of_any_script(run, han_is_chinese)
        return words

    def _words_of_any_script(self, text: str, han_is_chinese: bool) -> list[str]:
        words: list[str] = []
        # Most pieces are plain words, and two string methods cost far less than a pattern.
        for piece in text.split():
            if piece.isalnum() and (piece.isascii() or max(piece) < "\u0e00"):
                words.append(piece)
            elif piece.isascii():
                words += _ascii_words(piece)
            elif han_is_chinese and max(piece) >= "\u3007" and _pattern(f"[{_HAN}]").search(piece):
                words += self._chinese_words(piece)
            else:
                # Soft hyphens and joiners sit inside words.
                words += _any_word().findall(_pattern("[\u00ad\u200c\u200d]").sub("", piece))
        return words

    def _chinese_words(self, text: str) -> list[str]:
        if not _pattern(f"[{_FOREIGN}]").search(text):
            return self._jieba_words(text)
        parts = _pattern(f"((?:(?<![A-Za-z])[A-Za-z]*+)?[{_FOREIGN}][A-Za-z{_FOREIGN}]*)").split(text)
        words: list[str] = []
        for index, part in enumerate(parts):
            words += self._spaced_words(part, han_is_chinese=False) if index % 2 else self._jieba_words(part)
        return words

    def _jieba_words(self, text: str) -> list[str]:
        if self._jieba is None:
            self._jieba = _load_jieba(self._entries)
        # A lone surrogate cannot cross into Rust.
        text = text.encode(errors="replace").decode()
        # jieba's dictionary is simplified. Traditional text is cut where its simplified twin is.
        simple = simplified(text)
        pieces = self._jieba.cut(simple)
        if simple != text:
            end = 0
            pieces = [text[end : (end := end + len(piece))] for piece in pieces]
        words: list[str] = []
        for piece in " ".join(pieces).lower().split():
            if piece.isalnum() or piece in self._whole:
                words.append(piece)
            elif len(piece) > 1:
                words += _JIEBA_LATIN.findall(piece)
        return words


def _ascii_words(text: str) -> list[str]:
    return _PARTING_MARK.sub(" ", text).encode().translate(_BLANK_PUNCTUATION).decode().split()


def simplified(text: str) -> str:
    """The text with each traditional Chinese character replaced by its one simplified form."""
    if text.isascii() or not _pattern(f"[{_HAN}]").search(text):
        return text
    table, traditional = _traditional_characters()
    return text.translate(table) if traditional.search(text) else text


@cache
def _traditional_characters() -> tuple[dict[int, str], re.Pattern[str]]:
    # OpenCC is asked once for every character: a table is quicker, and keeps the length of the text.
    from opencc import OpenCC  # type: ignore[import-untyped, unused-ignore]

    characters = [chr(code) for code in range(0x4E00, 0xA000)]
    converted = OpenCC("t2s").convert("\n".join(characters)).split("\n")
    table = {ord(old): new for old, new in zip(characters, converted, strict=True) if old != new and len(new) == 1}
    return table, re.compile(f"[{''.join(map(chr, table))}]")


@cache
def _any_word() -> re.Pattern[str]:
    # `\w` leaves out combining marks, without which Hindi or Arabic words fall apart.
    marks = "".join(c for c in map(chr, range(0x300, 0x2000)) if unicodedata.category(c)[0] == "M")
    letter = rf"[^\W_々{_HAN}{_HIRAGANA}{_KATAKANA}{_UNSPACED}]"
    return re.compile(
        rf"{letter}(?:{letter}|[{marks}]|(?<=\d)\.(?=\d)|(?<!\d)'(?!\d)(?={letter}))*"
        rf"|[{_HAN}々]+|[{_HIRAGANA}]+|[{_KATAKANA}]+"
        rf"|[{_LEADING_VOWELS}]?(?=\w)[{_UNSPACED}][{marks}{_FOLLOWING_VOWELS}]*"
    )


def _load_jieba(entries: dict[str, int | None]) -> Any:
    import rjieba

    if not entries:
        return rjieba
    jieba = rjieba.Jieba()
    for word, frequency in entries.items():
        # Chinese inside other languages arrives in lower case.
        for form in dict.fromkeys((word, word.lower())):
            jieba.add_word(simplified(form), frequency, None)
    return jieba


def _read_dictionary(path: Path) -> dict[str, int | None]:
    matches = filter(None, map(_ENTRY.fullmatch, _list_lines(path)))
    entries = {
        match[1]: min(int(match[2]), _MAX_FREQUENCY) if match[2] else None
        for match in matches
        if any(map(str.isalnum, match[1]))
    }
    if not entries:
        raise StreamError(f"{path} has no words. Write one a line, as `word [frequency] [tag]`.")
    return entries


def _read_stop_words(path: Path) -> frozenset[str]:
    return frozenset(re.split(r"[\s,;，、；]+", " ".join(_list_lines(path)).lower().replace("’", "'")))


def _list_lines(path: Path) -> list[str]:
    """A word list's lines, without comments, and without the quotes that spreadsheets add."""
    lines = (line.replace('"', "").strip() for line in read_text(path).split("\n"))
    return [line for line in lines if line and not line.startswith("#")]
