"""Runs the command line as a user would, and reads what it wrote."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from crawlstream.output import open_dataset

COMMAND = [sys.executable, "-m", "crawlstream"]


def run(*arguments, env=None, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), timeout=200, **options)


class Running:
    """A command in a process group of its own."""

    def __init__(self, *arguments, env=None, prefix=()):
        self.process = subprocess.Popen(
            [*prefix, *COMMAND, *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            env=os.environ | (env or {}),
        )

    @property
    def alive(self):
        return self.process.poll() is None

    def workers(self):
        with suppress(psutil.Error):
            return psutil.Process(self.process.pid).children(recursive=True)
        return []

    def signal(self, number):
        if self.process.returncode is None:
            os.killpg(self.process.pid, number)

    def finish(self, timeout=180):
        """The exit status and all output."""
        output = self.process.communicate(timeout=timeout)[0]
        return self.process.returncode, output

    def kill(self):
        self.signal(signal.SIGKILL)
        if not self.process.stdout.closed:
            self.finish()


def assert_refused(result, *words):
    assert result.returncode not in (0, None), result.stdout
    assert "Traceback" not in result.stderr, result.stderr
    assert sum(line.startswith("Error:") for line in result.stderr.splitlines()) == 1, result.stderr
    for word in words:
        assert word in result.stderr, result.stderr


def rows(out, dataset="pages"):
    return open_dataset(str(out), dataset).to_table().to_pylist()


def path_of(url):
    return "/" + url.split("/", 3)[3]


def stored_paths(out):
    """Of pages and duplicates, with any repeats."""
    return sorted(path_of(row["url"]) for dataset in ("pages", "duplicates") for row in rows(out, dataset))


def outcomes(out):
    return {path_of(row["url"]): row["outcome"] for row in rows(out, "fetches")}


def wait_until(condition, timeout=60):
    give_up = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < give_up, "gave up waiting"
        time.sleep(0.02)
    return result
