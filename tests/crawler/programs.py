"""Real programs that the crawler is tried against: tinyproxy, Django's admin and Vue."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest

from deploy.servers import free_port
from tests.product import wait_until


def require(found, reason):
    if not found and os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    return found or pytest.skip(reason)


def vue():
    path = Path("/usr/share/javascript/vue/vue.min.js")
    require(path.exists(), "Vue is not installed: apt install libjs-vue")
    return path.read_bytes()


@contextmanager
def tinyproxy(folder, outgoing, *settings):
    """Yields its address. Its requests come from the address `outgoing`."""
    program = require(shutil.which("tinyproxy"), "tinyproxy is not on PATH: apt install tinyproxy-bin")
    port = free_port()
    config = folder / f"tinyproxy-{port}.conf"
    config.write_text("\n".join([f"Port {port}", "Listen 127.0.0.1", f"Bind {outgoing}", "Timeout 60", *settings, ""]))
    with _serving([program, "-d", "-c", config], port):
        yield f"127.0.0.1:{port}"


@contextmanager
def django_admin(folder, password):
    """Yields its URL. The user is `editor`, and `folder/requests` gets a line for each request."""
    require(find_spec("django"), "Django is not installed: pip install django")
    port = free_port()
    with _serving([sys.executable, Path(__file__).with_name("admin_site.py"), folder, str(port), password], port):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def _serving(command, port):
    def is_up():
        assert process.poll() is None, f"{command[0]} ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(is_up)
            yield
        finally:
            process.kill()
