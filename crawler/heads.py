"""Mends the heads of responses that browsers accept and aiohttp's parser refuses."""

import asyncio
import re
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

MAX_HEAD_BYTES = 256 * 1024
MAX_HEADERS = 1000

_END = re.compile(rb"\n\r?\n")
_NAME = rb"[\w!#$%&'*+.^`|~-]++"
_SOUND = re.compile(rb"HTTP/1\.[01] \d{3}[^\r\n]*+\r\n(?:%b:[^\x00-\x1f\x7f]*+\r\n)*+\r\n" % _NAME)
_STATUS = re.compile(rb"\s*+HTTP/(1\.0)?[\d.]*+ ++(\d{3})", re.IGNORECASE)
_FIELD = re.compile(rb"(%b)[ \t]*+:(.*)" % _NAME)
_CONTROLS = bytes([*range(9), 11, 12, *range(13, 32), 127])
_LENGTH = re.compile(rb"\ncontent-length:([^\r]*+)\r")
_NUMBER = re.compile(rb"\s*+(\d{1,18})\s*+(?:,|$)")


class Connector(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # aiohttp has no public way to see a response's bytes before its parser does.
        handler: type[ResponseHandler] = _Handler
        self._factory = partial(handler, loop=asyncio.get_running_loop())


class _Handler(ResponseHandler):
    _head: bytes | None = None
    """What has come of a head that is not yet whole."""
    _owed: int | None = None
    """How much of the body is still to come, if the head said."""

    def set_response_params(self, **options: Any) -> None:
        self._head, self._owed = b"", None
        super().set_response_params(**options)

    def data_received(self, data: bytes) -> None:
        while data and self._head is not None:
            searched, data = max(0, len(self._head) - 2), self._head + data
            end = _END.search(data, searched, MAX_HEAD_BYTES)
            if end is None and len(data) < MAX_HEAD_BYTES:
                self._head = data
                return
            self._head = None
            if end is None or not (status := _STATUS.match(data)):
                # The parser turns this into its usual error.
                super().data_received(b"\0")
                return
            head, data = data[: end.end()], data[end.end() :]
            if status[2].startswith(b"1"):
                self._head = b""
            else:
                head, self._owed = _mended(head, status)
                super().data_received(head)
            if not data:
                return
        if self._owed is None or len(data) <= self._owed:
            self._owed = self._owed and self._owed - len(data)
            super().data_received(data)
            return
        # Bytes past the length would be read as the next response, and spoil this one.
        self.force_close()
        super().data_received(data[: self._owed])
        self._owed = 0
        if self.transport:
            self.transport.close()


def _mended(head: bytes, status: re.Match[bytes]) -> tuple[bytes, int | None]:
    """A well-formed head, and the length of the body if it gives one."""
    if not _SOUND.fullmatch(head):
        lines = re.sub(rb"\n[ \t]", b" ", head[status.end() :].translate(None, _CONTROLS)).split(b"\n")[1:]
        fields = b"".join(b"%b:%b\r\n" % field.groups() for line in lines if (field := _FIELD.match(line)))
        head = b"HTTP/%b %b \r\n%b\r\n" % (status[1] or b"1.1", status[2], fields)
    lowered = head.lower()
    lengths = _LENGTH.findall(lowered)
    number = _NUMBER.match(lengths[0]) if lengths and b"\ntransfer-encoding:" not in lowered else None
    if lengths and not (number and len(lengths) == 1 and lengths[0].strip() == number[1]):
        kept = [line for line in head.split(b"\r\n") if line and not line.lower().startswith(b"content-length:")]
        head = b"\r\n".join([*kept, *([b"Content-Length: " + number[1]] if number else []), b"\r\n"])
    return head, int(number[1]) if number else None
