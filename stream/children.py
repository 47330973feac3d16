"""Starts a child Python that shares a connection with us.

multiprocessing is no fit: forking is unsafe with threads, and spawning runs the user's script again.
"""

import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from weakref import WeakSet

# Ctrl-C reaches the whole process group, and it is for the parent to stop its children in order.
# A page makes thousands of objects and few cycles, so the collector need not look as often as it would.
_BOOTSTRAP = (
    "import gc, importlib, signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); gc.set_threshold(30_000, 5, 5);"
    "from multiprocessing.connection import Connection; module, descriptor, *sys.path = sys.argv[1:];"
    "importlib.import_module(module).serve(Connection(int(descriptor)))"
)
# The work is spread over processes, and idle BLAS threads burn CPU in each.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
# Every page needs the same few megabytes. Handing them back to the kernel in between costs a twentieth of a crawl.
_KEEP_FREED_MEMORY = {
    "MALLOC_TRIM_THRESHOLD_": str(2**25),
    "MALLOC_MMAP_THRESHOLD_": str(2**22),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
_spawned: WeakSet[subprocess.Popen[bytes]] = WeakSet()


def spawn(module: str, keep_open: Sequence[int] = ()) -> tuple[subprocess.Popen[bytes], Connection]:
    """Runs `module.serve(connection)` in a new process. Each end reads EOF when the other process ends."""
    ours, theirs = socket.socketpair()
    # Our own packages come first, so that a user's stream.py or crawler.py cannot stand in for them.
    path = [str(Path(__file__).parent.parent), *sys.path]
    with theirs:
        command = [sys.executable, "-P", "-c", _BOOTSTRAP, module, str(theirs.fileno()), *path]
        env = _ONE_THREAD | _KEEP_FREED_MEMORY | os.environ
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno(), *keep_open], env=env)
    _spawned.add(process)
    return process, Connection(ours.detach())


def living() -> list[int]:
    """The ids of our children. Asking the system instead would read every process on the machine."""
    return [process.pid for process in list(_spawned) if process.returncode is None]
