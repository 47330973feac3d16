"""The user's own steps and handlers."""

import importlib
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from crawlstream import no_pandas
from crawlstream.errors import CrawlstreamError


def load_callable(code: object) -> Callable[..., Any]:
    """A callable as it is, or one named as `module:function` or `file.py:function`."""
    if callable(code):
        return code
    source, _, name = str(code).rpartition(":")
    if not source:
        raise CrawlstreamError(f"{code!r} names no function. Write it like my_steps.py:tag or my_package.steps:tag.")
    no_pandas.reveal()
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        found = (runpy.run_path(source) if source.endswith(".py") else vars(importlib.import_module(source))).get(name)
    except Exception as error:
        raise CrawlstreamError(f"Could not load {source}: {error!r}. Check that it runs by itself.") from error
    if not callable(found):
        raise CrawlstreamError(f"{source} has no function {name!r}. Check its spelling.")
    return found  # type: ignore[no-any-return]
