"""Real database servers on loopback. Each is started once, when a test first asks for it.

Import the fixtures that you need. A server that is not installed skips its tests, and fails them when CI is set.
"""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from urllib.parse import quote

import pytest

from deploy.servers import free_port
from tests.product import wait_until

USER, PASSWORD, DATABASE = "exporter", "s3cr@t/#:%密", "corpus"
_LOGIN = f"{USER}:{quote(PASSWORD, safe='')}@127.0.0.1"
# PostgreSQL and MariaDB refuse to run as root.
_NOBODY = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
_AS_OWNER = {"user": _NOBODY.pw_uid, "group": _NOBODY.pw_gid, "extra_groups": []} if _NOBODY else {}


def _missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def _program(name, package):
    folders = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), os.environ["PATH"], "/usr/sbin"]
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    return found or _missing(f"{name} is not on the PATH. Install {package}.")


def _driver(name):
    try:
        return import_module(name)
    except ImportError:
        return _missing(f"{name} is not installed. Install the extra export.")


@contextmanager
def _folder():
    """Not under pytest's own folder, which other users cannot enter."""
    with tempfile.TemporaryDirectory(prefix="crawlstream-db-") as name:
        if _NOBODY:
            os.chown(name, _NOBODY.pw_uid, _NOBODY.pw_gid)
        yield Path(name)


@contextmanager
def _running(command, folder, ready, stop=signal.SIGKILL, owner=_AS_OWNER):
    log = folder / "server.log"
    with log.open("wb") as file:
        process = subprocess.Popen(command, cwd=folder, stdout=file, stderr=file, **owner)
    try:
        wait_until(lambda: ready in log.read_bytes() or process.poll() is not None, timeout=120)
        assert process.poll() is None, log.read_text()
        yield
    finally:
        process.send_signal(stop)
        process.wait()


def _prepare(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **_AS_OWNER)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def postgresql():
    _driver("psycopg")
    initdb, server, port = _program("initdb", "postgresql"), _program("postgres", "postgresql"), free_port()
    with _folder() as folder:
        (folder / "password").write_text(PASSWORD, encoding="utf-8")
        login = [f"--username={USER}", "--pwfile=password", "--auth=scram-sha-256"]
        _prepare([initdb, "-D", "data", "--no-sync", "--encoding=UTF8", "--no-locale", *login], folder)
        command = [server, "-D", "data", "-F", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        with _running(command, folder, b"ready to accept connections", signal.SIGQUIT):
            yield f"postgresql://{_LOGIN}:{port}/postgres"


@contextmanager
def mariadb():
    _driver("pymysql")
    server, port = _program("mariadbd", "mariadb-server"), free_port()
    with _folder() as folder:
        common = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}", "--innodb-log-file-size=16M"]
        _prepare([_program("mariadb-install-db", "mariadb-server"), *common, "--skip-test-db"], folder)
        # latin1 is the default of many servers, and loses Chinese unless the export asks for better.
        (folder / "init.sql").write_text(
            f"SET NAMES utf8mb4;\nCREATE DATABASE {DATABASE} CHARACTER SET latin1;\n"
            f"GRANT ALL ON {DATABASE}.* TO '{USER}'@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n",
            encoding="utf-8",
        )
        listen = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket", "--skip-name-resolve"]
        command = [server, *common, *listen, f"--init-file={folder}/init.sql", "--innodb-flush-log-at-trx-commit=0"]
        with _running(command, folder, b"ready for connections"):
            yield f"mysql://{_LOGIN}:{port}/{DATABASE}"


@contextmanager
def mongodb():
    pymongo = _driver("pymongo")
    server, port = _program("mongod", "mongodb, from conda-forge or from its makers"), free_port()
    with _folder() as folder:
        listen = ["--bind_ip=127.0.0.1", f"--port={port}", "--nounixsocket"]
        command = [server, f"--dbpath={folder}", *listen, "--auth", "--wiredTigerCacheSizeGB=0.25"]
        with _running(command, folder, b"Waiting for connections", owner={}):
            with pymongo.MongoClient("127.0.0.1", port) as client:
                client.admin.command("createUser", USER, pwd=PASSWORD, roles=["readWriteAnyDatabase"])
            yield f"mongodb://{_LOGIN}:{port}/{DATABASE}?authSource=admin"


@pytest.fixture(scope="session")
def postgresql_url():
    with postgresql() as url:
        yield url


@pytest.fixture(scope="session")
def mariadb_url():
    with mariadb() as url:
        yield url


@pytest.fixture(scope="session")
def mongodb_url():
    with mongodb() as url:
        yield url
