import pytest

from tests.product import Running
from tests.web import Dns, Web

pytest_plugins = ["tests.browser", "tests.servers", "tests.s3"]


def _factory(kind, close):
    made = []

    def make(*arguments, **options):
        made.append(kind(*arguments, **options))
        return made[-1]

    yield make
    for thing in made:
        close(thing)


@pytest.fixture
def serve():
    yield from _factory(Web, Web.close)


@pytest.fixture
def dns():
    yield from _factory(Dns, Dns.close)


@pytest.fixture
def start():
    yield from _factory(Running, Running.kill)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "corpus"
