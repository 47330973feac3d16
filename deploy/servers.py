#!/usr/bin/env python3
"""Runs one Redis and one Kafka broker on this machine, set up as a crawlstream cluster needs them.

Redis keeps an append-only file and never evicts. Kafka runs in KRaft mode and creates no topic unasked. Both keep
their data and a server.log in the state folder, so `restart` with the same options carries on where they stopped.

Redis needs `redis-server`. Kafka needs Java 25, and Maven 3.10 to fetch its jars once into ~/.cache/crawlstream.
"""

import argparse
import fcntl
import hashlib
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from abc import ABC, abstractmethod
from base64 import urlsafe_b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import quote

LOOPBACK = "127.0.0.1"
KAFKA_USER = "crawlstream"
START_SECONDS = 120
STOP_SECONDS = 30


class ServerError(Exception):
    """A server could not be fetched, started or stopped."""


class MissingProgram(ServerError):
    """A program that a server needs is not installed."""


_claims: list[socket.socket] = []


def free_port(host: str = LOOPBACK) -> int:
    """A port that no other call is given, in any process, while this one lives. Its server may bind it much later."""
    # Below the range of outgoing connections, one of which could take the port while its server is down.
    for port in random.SystemRandom().sample(range(15_000, 32_000), 100):
        # Holding the UDP port of the same number is the claim, and leaves the TCP one free.
        claim = socket.socket(type=socket.SOCK_DGRAM)
        with suppress(OSError), socket.create_server((host, port), family=_family(host)):
            claim.bind((LOOPBACK, port))
            _claims.append(claim)
            return port
        claim.close()
    raise ServerError(f"Cannot listen on {host}. Is it an address of this machine?")


@dataclass(frozen=True)
class Tls:
    """A second listener, with TLS from PEM files and a password."""

    certificate: Path
    key: Path
    password: str = field(repr=False)
    port: int = field(default_factory=free_port)


class Server(ABC):
    """A server process and its folder. Port 0 picks a free port, which stays the same over restarts."""

    name: str
    _ready_line: bytes

    def __init__(self, folder: Path | str, host: str = LOOPBACK, port: int = 0, tls: Tls | None = None) -> None:
        self.folder = Path(folder).resolve()
        self.host = host
        self.port = port or free_port(host)
        self.tls = tls
        self.log = self.folder / "server.log"
        self._pid_file = self.folder / "server.pid"
        self._process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def _prepare(self) -> list[str]:
        """Writes the configuration, and returns the command that runs the server."""

    @property
    def pid(self) -> int | None:
        """The running server's process id. The server holds a lock on this file, so a stale id is never trusted."""
        with suppress(FileNotFoundError), self._pid_file.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(file.read() or 0) or None
        return None

    def start(self, detach: bool = False) -> Self:
        """Returns when the server accepts clients. A detached one outlives the terminal."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._pid_file.open("a") as pid_file, self.log.open("ab") as log:
            try:
                fcntl.flock(pid_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ServerError(f"{self.name} is already running in {self.folder}.") from None
            pid_file.truncate(0)
            log_start = log.tell()
            self._process = process = subprocess.Popen(
                self._prepare(),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[pid_file.fileno()],
                start_new_session=detach,
            )
            pid_file.write(str(process.pid))
        try:
            self._await_ready(process, log_start)
        except BaseException:
            self.kill()
            raise
        return self

    def _await_ready(self, process: subprocess.Popen[bytes], log_start: int) -> None:
        # The log is asked and not the port, where some other server might answer.
        deadline, said = time.monotonic() + START_SECONDS, b""
        with self.log.open("rb") as log:
            log.seek(log_start)
            while self._ready_line not in said:
                if process.poll() is not None or time.monotonic() > deadline:
                    lines = (said + log.read()).decode(errors="replace").splitlines()
                    last = "\n".join([line for line in lines if not line.startswith("\t")][-6:])
                    raise ServerError(f"{self.name} did not start. The end of {self.log}:\n{last}")
                time.sleep(0.02)
                said += log.read()

    def stop(self) -> None:
        """Shuts the server down cleanly, if it runs."""
        if not self._signal(signal.SIGTERM, signal.SIGCONT):
            self.kill()

    def kill(self) -> None:
        """Ends the server as a crash would."""
        if not self._signal(signal.SIGKILL):
            raise ServerError(f"{self.name} (process {self.pid}) did not end.")

    def _signal(self, *numbers: signal.Signals) -> bool:
        if pid := self.pid:
            with suppress(ProcessLookupError):
                for number in numbers:
                    os.kill(pid, number)
        deadline = time.monotonic() + STOP_SECONDS
        while self.pid:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
        if self._process:
            self._process.wait()
        return True

    def _endpoint(self, port: int) -> str:
        return f"[{self.host}]:{port}" if ":" in self.host else f"{self.host}:{port}"

    def _write(self, name: str, text: str) -> str:
        path = self.folder / name
        path.touch(0o600)  # It may hold a password or a key.
        path.write_text(text, encoding="utf-8")
        return str(path)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *error: object) -> None:
        self.kill()


class Redis(Server):
    """Redis has one password for all its ports, so with `tls` the plain port asks for it too."""

    name = "Redis"
    _ready_line = b"Ready to accept connections"

    @property
    def url(self) -> str:
        return self._url("redis", self.port)

    @property
    def tls_url(self) -> str:
        if not self.tls:
            raise ServerError("This Redis has no TLS listener.")
        return self._url("rediss", self.tls.port)

    def _url(self, scheme: str, port: int) -> str:
        password = f":{quote(self.tls.password, safe='')}@" if self.tls else ""
        return f"{scheme}://{password}{self._endpoint(port)}/0"

    def _prepare(self) -> list[str]:
        program = _program("redis-server", "Redis")
        lines = [f"bind {self.host}", f"port {self.port}", "protected-mode no"]
        lines += ["appendonly yes", 'save ""', "maxmemory-policy noeviction"]
        if tls := self.tls:
            lines += [f"tls-port {tls.port}", "tls-auth-clients no", f"requirepass {_quoted(tls.password)}"]
            lines += [f"tls-cert-file {_quoted(str(tls.certificate.resolve()))}"]
            lines += [f"tls-key-file {_quoted(str(tls.key.resolve()))}"]
        return [program, self._write("redis.conf", "\n".join(lines) + "\n")]


class Kafka(Server):
    """With `tls`, a second listener speaks SASL_SSL with the PLAIN mechanism, to the user `crawlstream`."""

    name = "Kafka"
    _ready_line = b"Kafka Server started"
    # The quick compiler and the simplest collector start soonest, and leave the cores to the crawl.
    _JAVA_OPTIONS = (
        *("-Xms128m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"),
        "-Dorg.slf4j.simpleLogger.showDateTime=true",
        "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss.SSS",
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
        "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
    )

    @property
    def address(self) -> str:
        return self._endpoint(self.port)

    @property
    def tls_address(self) -> str:
        if not self.tls:
            raise ServerError("This Kafka has no TLS listener.")
        return self._endpoint(self.tls.port)

    def _prepare(self) -> list[str]:
        java = [_program("java", "Kafka"), *self._JAVA_OPTIONS, "-cp", str(fetch_kafka() / "*")]
        controller = f"{LOOPBACK}:{free_port()}"
        listeners = f"PLAINTEXT://{self.address}" + (f",SASL_SSL://{self.tls_address}" if self.tls else "")
        settings = {
            "listeners": f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners,
            "controller.quorum.voters": f"1@{controller}",
            **(self._tls_settings(self.tls) if self.tls else {}),
        }
        lines = [f"{name}={_property(value)}" for name, value in settings.items()]
        fixed = Path(__file__).with_name("kafka.properties").read_text()
        config = self._write("server.properties", fixed + "\n".join(lines) + "\n")
        if not (self.folder / "data" / "meta.properties").exists():
            cluster = urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            tool = [*java, "kafka.tools.StorageTool", "format", f"--cluster-id={cluster}", f"--config={config}"]
            _run("Formatting Kafka's folder", tool, self.folder)
        return [*java, "kafka.Kafka", config]

    def _tls_settings(self, tls: Tls) -> dict[str, str]:
        # Kafka reads only PKCS #8 keys.
        convert = [_program("openssl", "Kafka with TLS"), "pkcs8", "-topk8", "-nocrypt", "-in", str(tls.key.resolve())]
        self._write("keystore.pem", _run("Reading the TLS key", convert) + tls.certificate.read_text())
        password = tls.password.replace("\\", "\\\\").replace('"', '\\"')
        login = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_{KAFKA_USER}="{password}";'
        return {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": "keystore.pem",
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": login,
        }


def fetch_kafka() -> Path:
    """Returns the folder of Kafka's jars, which Maven fills the first time."""
    pom = Path(__file__).resolve().with_name("kafka-pom.xml")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "crawlstream"
    jars = cache / f"kafka-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}"
    if jars.exists():
        return jars
    maven = _program("mvn", "Fetching Kafka")
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "fetch.lock").open("w") as lock, tempfile.TemporaryDirectory(dir=cache) as work:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not jars.exists():
            shutil.copy(pom, Path(work, "pom.xml"))
            goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=jars"]
            _run("Fetching Kafka with Maven", [maven, "--batch-mode", "--quiet", *goal], Path(work))
            Path(work, "jars").rename(jars)
    return jars


def _program(name: str, purpose: str) -> str:
    if path := shutil.which(name):
        return path
    raise MissingProgram(f"{purpose} needs `{name}`, which is not on the PATH.")


def _run(purpose: str, command: list[str], folder: Path | None = None) -> str:
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise ServerError(f"{purpose} failed:\n{(done.stdout + done.stderr).strip()[-1500:]}")
    return done.stdout


def _family(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET


def _quoted(text: str) -> str:
    """A string as redis.conf spells it."""
    return '"' + "".join(f"\\x{byte:02x}" for byte in text.encode()) + '"'


def _property(text: str) -> str:
    """A value as a Java properties file spells it."""
    return "".join(
        c if " " <= c <= "~" and c != "\\" else "\\u" + c.encode("utf-16-be").hex(" ", 2).replace(" ", "\\u")
        for c in text
    )


def _arguments() -> argparse.Namespace:
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "crawlstream/servers"
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("action", choices=["start", "stop", "restart", "status", "fetch"], help="`start` fetches too, if it must")
    add("server", nargs="?", choices=["redis", "kafka"], help="only this one")
    add("--state", type=Path, default=state, metavar="DIR", help="data and logs (default: %(default)s)")
    add("--host", default=LOOPBACK, help="the address to listen on; all who reach it have full access (%(default)s)")
    add("--redis-port", type=int, default=6379, metavar="PORT", help="default: %(default)s")
    add("--kafka-port", type=int, default=9092, metavar="PORT", help="default: %(default)s")
    return parser.parse_args()


def main() -> int:
    arguments = _arguments()
    redis = Redis(arguments.state / "redis", arguments.host, arguments.redis_port)
    kafka = Kafka(arguments.state / "kafka", arguments.host, arguments.kafka_port)
    options: dict[Server, str] = {redis: f"--redis {redis.url}", kafka: f"--kafka {kafka.address}"}
    servers = [server for server in options if arguments.server in (None, server.name.lower())]
    if arguments.action == "fetch":
        print(f"Kafka's jars are in {fetch_kafka()}")
        return 0
    for server in servers:
        if arguments.action in ("stop", "restart"):
            server.stop()
        if arguments.action in ("start", "restart") and not server.pid:
            server.start(detach=True)
            print(f"{server.name} started: {options[server]}")
        else:
            print(f"{server.name} is running as process {server.pid}" if server.pid else f"{server.name} is stopped")
    return int(arguments.action == "status" and not all(server.pid for server in servers))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (ServerError, OSError) as error:
        sys.exit(str(error))
