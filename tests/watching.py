"""Talks to a running dashboard or node."""

import json
from contextlib import suppress
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, Request, build_opener

from deploy.servers import free_port
from tests.product import wait_until

_open = build_opener(ProxyHandler({})).open


def get(url, method="GET", **headers):
    """The status and the body. The status is None if nothing listens."""
    with suppress(URLError, ConnectionError):
        try:
            with _open(Request(url, headers=headers, method=method), timeout=60) as response:
                return response.status, response.read().decode()
        except HTTPError as refusal:
            return refusal.code, refusal.read().decode()
    return None, ""


def get_json(url):
    status, body = get(url)
    assert status == 200, body
    return json.loads(body)


def listening(start, *arguments, **options):
    """Starts a command with a --port. Returns it and its address, once it is ready."""
    port = free_port()
    command, url = start(*arguments, "--port", port, **options), f"http://127.0.0.1:{port}"
    wait_until(lambda: not command.alive or get(f"{url}/readyz")[0] == 200, timeout=120)
    assert command.alive, command.finish()
    return command, url
