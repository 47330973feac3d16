"""The errors that the stream hands to its callers."""


class StreamError(Exception):
    """Something the user can mend. The message names the cause and the mend, and is shown without a traceback."""


class Drop(Exception):
    """Leaves a page out. `reason` is a short name, counted in the summary and written to `fetches/`."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
