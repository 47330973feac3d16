"""A pytest plugin with a real browser: the Chromium on PATH, driven by Playwright."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_NAMES = ("chromium", "chromium-browser", "google-chrome")
# Left to itself, Chromium calls its maker's servers.
_QUIET = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)


@contextmanager
def launched(program: str) -> Iterator[Browser]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


@pytest.fixture(scope="session")
def chromium_path() -> str:
    program = next(filter(None, map(shutil.which, _NAMES)), None)
    if program and find_spec("playwright"):
        return program
    reason = "Playwright is not installed: pip install playwright" if program else "Chromium is not on PATH"
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@pytest.fixture
def chromium(chromium_path: str) -> Iterator[Browser]:
    """One for each test, because Playwright holds the thread's event loop, which async tests need."""
    with launched(chromium_path) as browser:
        yield browser
