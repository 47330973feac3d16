"""The whole job on one machine: the same nodes as in a cluster, on the local backend, until the crawl is done."""

from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from time import monotonic

from crawlstream import access, focus, heartbeats, history, seeding, seeds, status
from crawlstream.errors import CrawlstreamError, explained
from crawlstream.jobs import Import, Job
from crawlstream.local import Local
from crawlstream.output import open_folder, refuse_foreign_rows, refuse_nesting
from crawlstream.settings import Settings
from crawlstream.status import Status
from crawlstream.supervisor import Supervisor, fetch_jobs, process_jobs, processors_for
from frontier import description
from frontier.description import Crawl
from frontier.sharing import FETCHERS
from frontier.store import Store

TICK = 0.1

Run = Generator[Status]
"""Works while it is iterated, and gives the status a few times a second. Closing it stops the work cleanly."""


def require_out(settings: Settings) -> str:
    if not settings.run.out:
        raise CrawlstreamError("No output folder. Name one with --out DIR.")
    open_folder(settings.run.out)
    refuse_nesting(settings.run.out)
    return settings.run.out


def crawl(
    settings: Settings,
    typed: Sequence[str],
    *,
    subscribed: bool = False,
    progress: Callable[[int], None] = lambda _: None,
) -> Run:
    """`typed` are the seeds that the user gave directly. Only their hosts may be on a private network."""
    with explained():
        local = Local(require_out(settings))
        urls, settings = seeds.typed(settings.run.urls)[0], access.prepared(settings, settings.run.urls)
        from_file = seeds.from_file(settings.run.seeds) if settings.run.seeds else iter(())
        first = list(islice(from_file, 1))
        if not (has_seeds := bool(urls or first)) and (settings.run.seeds or not local.exists()):
            raise CrawlstreamError(seeds.NONE_GIVEN)
        focus.check(settings.policy.focus, settings.stream.model)
        with local.locked() as lock:
            trusted = seeds.hosts_of(typed)
            store, crawl, was_done = _take_over(local, settings, trusted, whole=has_seeds, subscribed=subscribed)
            all_seeds = chain(urls, first, from_file)
            seeding.sow(store, crawl, all_seeds, settings.run.priority, retry_unreachable=was_done, progress=progress)
            seeding.queue_shells(store, crawl, settings)
            fetchers = fetch_jobs(local, settings, processors_for(settings))
            yield from _until_done(local, settings, store, crawl, fetchers, lock)


def import_files(settings: Settings, paths: Sequence[Path]) -> Run:
    from crawler.importer import find_files

    with explained():
        local = Local(require_out(settings))
        files = find_files(paths, settings.fetch.media_types)
        with local.locked() as lock:
            store, crawl, _ = _take_over(local, settings, set(), whole=False, subscribed=False)
            if not status.is_idle(crawl, store.counts()):
                raise CrawlstreamError(
                    f"{local.out} holds an unfinished crawl. Finish it, or import to another folder."
                )
            yield from _until_done(local, settings, store, crawl, [Import(local, settings.fetch, files)], lock)


def _take_over(
    local: Local, settings: Settings, trusted: set[str], *, whole: bool, subscribed: bool
) -> tuple[Store, Crawl, bool]:
    """For the holder of the folder's lock. Also returns whether the crawl was done before these settings."""
    store = local.store()
    # The lock proves that everyone who worked here before is dead.
    store.evict(None)
    for board in (status.FEEDERS, FETCHERS, heartbeats.WORKERS):
        for name in store.notes(board):
            store.post(board, name, b"", 0)
    existing = description.find(store)
    if existing is None:
        refuse_foreign_rows(local.out, None)
    was_done = existing is not None and status.read(store, local.log_writer(existing)).done
    shared = {"partitions": processors_for(settings)}
    crawl = seeding.establish(store, settings, trusted, shared, whole=whole, was_done=was_done)
    # Creating the files here keeps the workers from racing to do so.
    local.index_store()
    feed = local.feed()
    if subscribed:
        feed.subscribe()
    else:
        feed.unsubscribe()
    return store, crawl, was_done


def _until_done(local: Local, settings: Settings, store: Store, crawl: Crawl, sources: list[Job], lock: int) -> Run:
    slots = min(processors_for(settings), crawl.shared["partitions"])
    processors = process_jobs(local, settings, seeding.check_duplicates(crawl, settings), local.out, slots)
    log, recorder = local.log_writer(crawl), history.Recorder(store)

    hurry_until = monotonic() + 5
    with ExitStack() as importing:
        still_here = importing.enter_context(seeding.feeding(store))
        with Supervisor(sources + processors, store, [lock]) as supervisor:
            while not (now := status.read(store, log)).done:
                recorder.record(now)
                yield now
                # A short crawl should end promptly, and a long one should spend little on being watched.
                supervisor.watch(TICK / 2 if monotonic() < hurry_until else TICK * 3)
                if supervisor.is_importing:
                    still_here()
                else:
                    importing.close()
            recorder.record(now)
    local.shrink_log()
    yield now
