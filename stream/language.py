"""Names the language of a text."""

import re

import pycld2

# CLD2 is sure long before a page ends, so long texts are judged on evenly spread slices.
_SLICES = 8
_SLICE_CHARACTERS = 200

# CLD2 raises on control characters, surrogates and non-characters.
_REFUSED = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef"
    + "".join(chr(plane << 16 | low) for plane in range(17) for low in (0xFFFE, 0xFFFF))
    + "]"
)
_HAN = re.compile("[\u3400-\u9fff]+")
_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa]+")
_HANGUL = re.compile("[\uac00-\ud7a3]+")
_CJK = re.compile("[\u3041-\u30fa\u3400-\u9fff\uac00-\ud7a3]")
_WORD = re.compile("[A-Za-z\u00c0-\u1fff]{2,}")
_IDENTIFIER = re.compile(r"\b[A-Za-z0-9]*+_\w*+", re.ASCII)
# Prose is about one fifth these words. Commands and code have few of them.
_ENGLISH_GLUE = frozenset({"the", "of", "and", "to", "is", "that", "it", "are", "was", "be", "this", "with", "you"})

# CLD2's codes that are withdrawn from ISO 639, or are no language.
_CODES = {"iw": "he", "jw": "jv", "bh": "bho", "zh-Hant": "zh", "xx-Bugi": "bug", "xx-Goth": "got"}
_EAST_ASIAN = ("zh", "ja", "ko")
_NO_LANGUAGE = ("un", "xx", "zzp")


def detect_language(text: str) -> str | None:
    """The ISO 639-1 code of the text's main language, else its 639-3 code, else None."""
    sample = _sample(text, _SLICES)
    # Names from code belong to no language, and a list of them can pass for Danish.
    language = _ask_cld2(_IDENTIFIER.sub(" ", sample) if "_" in sample else sample)
    if sample.isascii() or not _CJK.search(sample):
        return language
    if language not in _EAST_ASIAN:
        # A mixed page is a closer call, and deserves a longer look.
        sample = _sample(text, 8 * _SLICES)
    return _east_asian(sample, language) or language


def _sample(text: str, slices: int) -> str:
    if len(text) <= slices * _SLICE_CHARACTERS:
        return text
    step = len(text) // slices
    return " ".join(text[start : start + _SLICE_CHARACTERS] for start in range(0, step * slices, step))


def _ask_cld2(sample: str, *, best_effort: bool = True) -> str | None:
    try:
        details = pycld2.detect(sample, isPlainText=True, bestEffort=best_effort)[2]
    except pycld2.error, ValueError:
        details = pycld2.detect(_REFUSED.sub(" ", sample), isPlainText=True, bestEffort=best_effort)[2]
    code: str = _CODES.get(details[0][1], details[0][1])
    return None if code.startswith("xx-") or code in _NO_LANGUAGE else code


def _east_asian(sample: str, guess: str | None) -> str | None:
    """Chinese, Japanese or Korean, if that is the prose. CLD2 counts bytes, and so lets commands outvote it."""
    han, kana, hangul = (sum(map(len, script.findall(sample))) for script in (_HAN, _KANA, _HANGUL))
    if guess not in _EAST_ASIAN:
        words = _WORD.findall(sample.lower())
        prose = float(len(words))
        # CLD2 reads commands and product names as English, or makes a wild guess.
        if guess == "en" or _ask_cld2(" ".join(words), best_effort=False) in ("en", None):
            prose = min(prose, max(prose / 8, 4 * sum(word in _ENGLISH_GLUE for word in words)))
        # A word is about one and a half characters, so the bar is two fifths of the prose: Chinese pages quote
        # English far more often than English pages quote Chinese.
        if han + kana + hangul <= prose:
            return None
    if hangul > (han + kana) / 2:
        return "ko"
    return "ja" if kana > han / 5 else "zh"
