"""The commands that watch a crawl."""

from crawlstream.cli import options as o


def status(directory: o.Directory = None, as_json: o.Json = False) -> None:
    """Show where a crawl stands."""
    import msgspec

    from crawlstream.api import read_status
    from crawlstream.cli.display import show_summary
    from crawlstream.local import Local

    now = read_status(directory or ".")
    if as_json:
        print(msgspec.json.encode(now).decode())
    else:
        running = Local(directory or ".").is_running()
        show_summary("Done." if now.done else "Running." if running else "Stopped. The same command resumes.", now)
