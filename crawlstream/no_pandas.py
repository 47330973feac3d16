"""pyarrow imports pandas if it can, which takes longer than most commands. Our own processes hide it."""

import sys


class _Hider:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def hide() -> None:
    sys.meta_path.insert(0, _Hider())


def reveal() -> None:
    """For the user's own code."""
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, _Hider)]
