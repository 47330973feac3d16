"""How one node processes pages."""

from typing import Annotated

import msgspec
from msgspec import Meta


class StreamSettings(msgspec.Struct, frozen=True, kw_only=True):
    model: str | None = None
    dictionary: str | None = None
    stop_words: str | None = None
    commit_seconds: Annotated[float, Meta(gt=0, le=3600)] = 30.0
    page_seconds: Annotated[float, Meta(gt=0, le=3600)] = 30.0
    page_memory_mb: Annotated[int, Meta(ge=1)] = 2048
