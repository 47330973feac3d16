import shlex

import pytest
from typer.testing import CliRunner

from crawlstream.cli import app
from tests.crawlstream.corpus.texts import articles, write


@pytest.fixture
def news(out):
    rows = articles()
    return write(write(out, rows[:40]), rows[40:])


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command line in this process, beside the folder `corpus`."""
    monkeypatch.chdir(tmp_path)

    def run(command):
        result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    return run
