"""Removes a local crawl. It goes by the names that this crawl gave its files, so that nobody else's is touched."""

import re
from contextlib import suppress
from pathlib import Path

from crawlstream.local import Local
from crawlstream.output import open_folder
from stream import archive
from stream.datasets import SCHEMAS
from stream.folder import SCHEMA_FILE

_STATE = re.compile(r"(duplicates|feed|log|frontier)\.sqlite(-wal|-shm)?|demo-port")


def erase(local: Local) -> int:
    """Returns how many files were removed. The frontier goes last, so that a reset which is cut short can be rerun."""
    crawl = local.join()
    shards = [f"{crawl.log_id}-{partition:03}" for partition in range(crawl.shared["partitions"])]
    written = rf"{crawl.log_id}-\d{{3}}-\d{{20}}(\.parquet|{re.escape(archive.SUFFIX)})|{re.escape(SCHEMA_FILE)}"
    patterns = {
        **dict.fromkeys([*SCHEMAS, archive.FOLDER], written),
        **{f"_commits/{shard}": r"\d{20}\.json" for shard in shards},
        **{f"_staging/{shard}": r"\d{20}-[0-9a-f]{16}" for shard in shards},
        "_staging": r"[0-9a-f]{16}",
        "quality": r"quality\.parquet",
        "_corpus": r"\w+-\d+\.(npz|sqlite(-wal|-shm|-journal)?)",
    }
    folder = open_folder(local.out)
    with local.locked():
        own = [f"{at}/{name}" for at in patterns for name in folder.names(at) if re.fullmatch(patterns[at], name)]
        for name in own:
            folder.remove(name)
        state = [path for path in local.state.iterdir() if _STATE.fullmatch(path.name)]
        for path in [*sorted(state, key=lambda path: path.name.startswith("frontier")), local.state / "lock"]:
            path.unlink(missing_ok=True)
    on_disk = [] if "://" in local.out else [Path(local.out, at) for at in (*patterns, "_commits")]
    for directory in (*on_disk, local.state):
        # Only an empty one goes.
        with suppress(OSError):
            directory.rmdir()
    return len(own) + len(state)
