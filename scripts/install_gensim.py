"""Compiles gensim, which `crawlstream corpus vectors` needs, into the Python that runs this. Needs a C++ compiler.

gensim 4.4.0 has no wheel past Python 3.13, and pip cannot build it: its source archive holds C files from an old
Cython. Without those files, its own setup writes them afresh.
"""

import os
import subprocess
import sys
import tarfile
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

CONSTRAINTS = Path(__file__).resolve().parent.parent / "constraints.txt"


def pip(*arguments: str | Path) -> None:
    command = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments]
    if subprocess.run(command).returncode:
        sys.exit("Error: gensim could not be installed. It needs the network and a C++ compiler.")


def drop_lines(file: Path, holding: str) -> None:
    lines = file.read_text(encoding="utf-8").splitlines(keepends=True)
    file.write_text("".join(line for line in lines if holding not in line), encoding="utf-8")


def install(work: Path) -> None:
    pip("download", "--constraint", CONSTRAINTS, "--no-deps", "--no-binary", "gensim", "--dest", work, "gensim")
    with tarfile.open(next(work.iterdir())) as archive:
        archive.extractall(work)
    source = next(work.glob("*/"))
    for module in source.rglob("*.pyx"):
        for suffix in (".c", ".cpp"):
            module.with_suffix(suffix).unlink(missing_ok=True)
    # The archive lacks the Cython source of this one module, a Levenshtein index that vectors do not use.
    drop_lines(source / "setup.py", "fastss")
    drop_lines(source / "gensim/similarities/__init__.py", "levenshtein")
    with (source / "setup.cfg").open("a") as settings:
        settings.write(f"\n[build_ext]\nparallel = {os.process_cpu_count() or 1}\n")
    pip("install", source)


if __name__ == "__main__" and not find_spec("gensim"):
    print("Compiling gensim. This takes a minute or two.", file=sys.stderr)
    with TemporaryDirectory() as work:
        install(Path(work))
