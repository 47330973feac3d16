"""Reads the text files that users hand in, in whatever encoding their editor saved them."""

from pathlib import Path

from stream.errors import StreamError

# A short file fits many code pages, so the choice is held to those that this project's users save in.
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]


def read_text(path: Path) -> str:
    """The file's text, without a byte order mark and with `\\n` for every line end."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise StreamError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from error
    return decode_text(content, path)


def decode_text(content: bytes, path: Path) -> str:
    """As `read_text`, for content already taken from `path`."""
    if (encoding := encoding_of(content)) is None:
        raise StreamError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return content.decode(encoding).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(content: bytes) -> str | None:
    try:
        # The detector ranks by looks, and would read UTF-8 with a few symbols, such as ₹ or €, as another code page.
        content.decode()
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        match = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False).best()
        return None if match is None else match.encoding
    return "utf_8"
