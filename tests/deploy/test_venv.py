"""How ./run chooses a Python and treats the .venv that it finds."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def checkout(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for name in ("run", ".python-version", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    return tmp_path


def start(checkout, python):
    """Gets no further than installing, because pip is given nowhere to look."""
    env = os.environ | {"PYTHON": python, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": ""}
    return subprocess.run([checkout / "run"], capture_output=True, text=True, env=env)


def test_a_python_that_was_asked_for_is_not_swapped_for_another(checkout):
    result = start(checkout, "/no/such/python")
    assert result.returncode == 1
    assert "/no/such/python" in result.stderr
    assert not (checkout / ".venv").exists()


def test_a_venv_without_pip_keeps_its_contents(checkout):
    venv.create(checkout / ".venv", symlinks=True)
    (own := checkout / ".venv/own").touch()
    assert "Installing into" in start(checkout, sys.executable).stderr
    assert own.exists()
    assert (checkout / ".venv/bin/pip").exists()
