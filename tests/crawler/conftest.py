import pytest

from frontier import lease, retries


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    """Back-off keeps its shape at a fiftieth of its length. What a server asks for is not shortened."""
    backoff = retries.backoff
    monkeypatch.setattr(retries, "backoff", lambda failures, pause: backoff(failures, pause) / 50)
    monkeypatch.setattr(lease, "_LONGEST_HELD_WAIT", 0.05)
