"""The parts of a cluster crawl: seeding it, and its two kinds of node."""

import logging
import secrets
from collections.abc import Callable, Sequence
from itertools import chain

from msgspec.structs import replace

from crawlstream import access, focus, history, seeding, seeds, status
from crawlstream.cluster import Cluster
from crawlstream.errors import CrawlstreamError
from crawlstream.jobs import Job
from crawlstream.output import open_folder, refuse_foreign_rows
from crawlstream.run import Run, require_out
from crawlstream.settings import Settings
from crawlstream.supervisor import Supervisor, fetch_jobs, process_jobs, processors_for
from frontier import description
from frontier.description import Crawl

log = logging.getLogger("crawlstream")

_TICK = 0.5


def seed(settings: Settings, typed: Sequence[str], progress: Callable[[int], None]) -> tuple[int, int]:
    """Returns how many URLs were read, and how many of them were new."""
    urls, authorizations = seeds.typed(settings.run.urls)
    for host in authorizations:
        log.warning('Credentials for %s are not stored. Give the fetchers [hosts."%s"] basic instead.', host, host)
    cluster = Cluster(settings.run.name, settings.cluster)
    existing, was_done = cluster.check(), False
    focus.check(settings.policy.focus, settings.stream.model, cluster.store())
    if existing:
        shared = cluster.join().shared
        was_done = status.read(cluster.store(), cluster.log_writer(existing)).done
    elif urls or settings.run.seeds:
        shared = cluster.create_topics()
    else:
        raise CrawlstreamError(seeds.NONE_GIVEN)
    for name in settings.given & {"partitions", "keep_log"}:
        if getattr(settings.cluster, name) != shared[name]:
            raise CrawlstreamError(
                f"This crawl has {name} = {shared[name]}, which cannot change. Leave the setting out."
            )
    crawl = seeding.establish(cluster.store(), settings, seeds.hosts_of(typed), shared, whole=False, was_done=was_done)
    store = replace(cluster, log_id=crawl.log_id).store()
    if crawl != existing:
        seeding.await_notice(store)
    from_file = seeds.from_file(settings.run.seeds) if settings.run.seeds else iter(())
    return seeding.sow(
        store, crawl, chain(urls, from_file), settings.run.priority, retry_unreachable=was_done, progress=progress
    )


def fetch(settings: Settings, *, until_done: bool) -> Run:
    settings = access.prepared(settings, settings.run.urls)
    cluster, crawl = _join(settings)
    seeding.queue_shells(cluster.store(), crawl, settings)
    yield from _serve(cluster, crawl, fetch_jobs(cluster, settings, settings.run.processes or 1), until_done)


def process(settings: Settings, *, until_done: bool, replay: bool) -> Run:
    out = require_out(settings)
    cluster, crawl = _join(settings)
    duplicates = settings.duplicates if replay else seeding.check_duplicates(crawl, settings)
    cluster = replace(cluster, replay=_claim_output(cluster, crawl, out, replay))
    jobs = process_jobs(cluster, settings, duplicates, out, processors_for(settings))
    yield from _serve(cluster, crawl, jobs, until_done)


def _join(settings: Settings) -> tuple[Cluster, Crawl]:
    cluster = Cluster(settings.run.name, settings.cluster)
    crawl = cluster.join()
    return replace(cluster, log_id=crawl.log_id), crawl


def _serve(cluster: Cluster, crawl: Crawl, jobs: list[Job], until_done: bool) -> Run:
    store, writer = cluster.store(), cluster.log_writer(crawl)
    # A replay's counts are not the crawl's.
    record = (lambda _: None) if cluster.replay else history.Recorder(store).record
    with Supervisor(jobs, store) as supervisor:
        while not ((now := status.read(store, writer, cluster.replay)).done and until_done):
            record(now)
            yield now
            supervisor.watch(_TICK)
        record(now)
    yield now


def _claim_output(cluster: Cluster, crawl: Crawl, out: str, replay: bool) -> str:
    """Commit records can fence processors only within one folder, so a mark in it proves that they share it."""
    if replay and not crawl.shared["keep_log"]:
        raise CrawlstreamError(
            "This crawl's log is trimmed as it is processed. Only `seed --keep-log` allows a replay."
        )
    refuse_foreign_rows(out, crawl.log_id)
    folder, mark = open_folder(out), f"_commits/{crawl.log_id}-output"
    folder.create(mark, secrets.token_hex(4).encode())
    own = folder.read(mark).decode()
    if replay:
        if own == crawl.output_id:
            raise CrawlstreamError(f"{out} is this crawl's own output. Replay into a new folder.")
        return own

    def claim(now: Crawl | None) -> Crawl:
        now = now or crawl
        return replace(now, output_id=now.output_id or own)

    if description.update(cluster.store(), claim).output_id != own:
        raise CrawlstreamError(
            f"{out} is not the folder that this crawl's processors write to. Give them all one shared folder or "
            "s3:// address. To process the kept log again into a new folder, add --replay."
        )
    return ""
