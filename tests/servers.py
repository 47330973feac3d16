"""A pytest plugin with real servers, each started when a test first asks for it.

`redis_server` and `kafka_server` are shared by the whole run: use keys and topics of your own, and leave them running.
A test that kills a server, or needs TLS or another address, gets its own from `start_server`.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack

import pytest

from deploy.servers import Kafka, MissingProgram, Redis, Server


def _start[AnyServer: Server](server: AnyServer, stack: ExitStack) -> AnyServer:
    try:
        stack.enter_context(server)
        return server
    except MissingProgram as missing:
        reason = str(missing)
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Redis]:
    with ExitStack() as stack:
        yield _start(Redis(tmp_path_factory.mktemp("redis")), stack)


@pytest.fixture(scope="session")
def kafka_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Kafka]:
    with ExitStack() as stack:
        yield _start(Kafka(tmp_path_factory.mktemp("kafka")), stack)


@pytest.fixture
def start_server[AnyServer: Server]() -> Iterator[Callable[[AnyServer], AnyServer]]:
    """`start_server(Redis(tmp_path))` starts that server, and ends it after the test."""
    with ExitStack() as stack:
        yield lambda server: _start(server, stack)
