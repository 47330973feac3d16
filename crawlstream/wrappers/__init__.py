"""The work behind the `wrapper` commands: getting sample pages, and reading what the user hands in."""
