import shlex

import pytest
from typer.testing import CliRunner

from crawlstream.cli import app
from tests.crawlstream.corpus.texts import articles, skip_without_gensim, write


@pytest.fixture
def news(out):
    rows = articles()
    return write(write(out, rows[:40]), rows[40:])


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command line in this process, beside the folder `corpus`."""
    monkeypatch.chdir(tmp_path)

    def run(command):
        if command.startswith("corpus vectors"):
            skip_without_gensim()
        result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    return run
