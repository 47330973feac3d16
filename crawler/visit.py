"""One URL, from its task to its rows and links."""

import asyncio
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from crawler import freshness
from crawler.access import Access
from crawler.account import LOGOUT, Account, is_logout, without_logouts
from crawler.content import LISTING, Content, examine
from crawler.discovery import Discovery
from crawler.identity import Identity
from crawler.kinds import Wanted
from crawler.outbox import Outbox
from crawler.permission import KnownRobots, Permission
from crawler.recent import Recent
from crawler.requester import Network, Requester
from crawler.response import Response
from frontier import scope, traps
from frontier.admission import OUT_OF_SCOPE, was_fetched
from frontier.lease import Lease
from frontier.policy import MAX_HOPS
from frontier.retries import BLOCKED, DISCONNECTED, LONGEST_PAUSE, SHELL, Failure
from frontier.store import Store
from frontier.task import Task
from frontier.urls import host_of, key_of, resolve, target_of
from stream.records import PAGE, UNCHANGED, Fetched, compress, page_id

if TYPE_CHECKING:
    from crawler.rendering import Renderer

_POLL = 0.5


class Site(msgspec.Struct):
    """What a node remembers of a host from one lease to the next. Losing it costs a few requests."""

    identity: Identity
    account: Account | None
    robots: KnownRobots = {}
    watch: traps.Watch = msgspec.field(default_factory=traps.Watch)

    @classmethod
    def of(cls, host: str, access: Access | None) -> Site:
        identity = Identity(access)
        return cls(identity, Account(host, identity) if identity.has_credentials else None)


class Workplace(msgspec.Struct, frozen=True):
    """What all the visits of a node share."""

    crawl: str
    network: Network
    store: Store
    outbox: Outbox
    stored_ids: Recent[str, bool]
    """Pages that this node has just logged, so that a redirect and a link to one page cost one fetch."""
    renderer: Renderer | None


class Visitor:
    def __init__(self, workplace: Workplace, lease: Lease, site: Site) -> None:
        self._place = workplace
        self._lease = lease
        self._site = site
        self._discovery = Discovery(lease, site.watch, workplace.outbox)
        self._outbox = workplace.outbox
        self._settings = workplace.network.settings
        self._permission = Permission(lease, site.robots, workplace.store, workplace.outbox)

    async def visit(self, task: Task, requester: Requester) -> None:
        """Ends by telling the lease what became of the task. Nothing is awaited after the first finding is put out."""
        lease = self._lease
        if task.errand:
            await self._permission.run_errand(task, requester)
            lease.finish(task)
        elif reason := lease.refusal(task):
            lease.leave_out(task, reason)
        elif lease.has_strays and task.depth and not await self._is_in_scope(task):
            lease.leave_out(task, OUT_OF_SCOPE)
        elif self._site.account and (task.depth or task.hops) and is_logout(task.url):
            lease.leave_out(task, LOGOUT)
        elif task.rank > lease.ration.worst_rank:
            lease.postpone(task, min(_POLL, max(lease.pause, _POLL / 5)))
        elif self._place.stored_ids.get(self._id(task)) or await self._is_spare_copy(task):
            lease.finish(task)
        else:
            await self._fetch(task, requester)

    def fail(self, task: Task, failure: Failure, at: Task | None = None) -> None:
        if self._lease.fail(task, failure, (at or task).url):
            target = at.url if at and at.url != task.url else None
            self._record(task, failure.reason, status=failure.status, redirect_to=target)

    async def _is_spare_copy(self, task: Task) -> bool:
        may_be = self._lease.has_spare_copies and not task.visit
        return may_be and await asyncio.to_thread(was_fetched, self._place.store, task.url)

    async def _fetch(self, task: Task, requester: Requester) -> None:
        """Redirects within the host are followed here, since some set a cookie and lead back to the same URL."""
        at, first = task, None
        # The validators are those of the plain HTML, which says nothing of what its scripts will show.
        may_ask = task.memory and self._settings.render_for(self._lease.host) != "always"
        while True:
            wanted = Wanted(self._settings.media_types, listing=at.listing or at.depth == 0)
            conditions = freshness.conditions(task) if may_ask and key_of(at.url) == key_of(task.url) else {}
            result = await self._request(at, wanted, conditions, requester)
            if at is not task and isinstance(result, Failure) and result.reason == DISCONNECTED:
                # Some servers close a connection unannounced. Starting over would meet that at the same hop each time.
                result = await self._request(at, wanted, conditions, requester)
            if result is None:
                return self._lease.postpone(task, _POLL)
            if isinstance(result, Failure):
                return self.fail(task, result, at)
            content = examine(result, wanted, self._settings, self._permission.signals(at.url))
            if self._place.renderer and self._is_for_browser(content):
                result = await self._render(self._place.renderer, result, requester)
                if result is None:
                    return self._lease.postpone(task, _POLL)
                if isinstance(result, Failure):
                    return self.fail(task, result, at)
                content = examine(result, wanted, self._settings, self._permission.signals(at.url))
            first = first or result
            if self._site.account:
                content = without_logouts(content)
            if conditions and result.status == 304:
                content = Content(LISTING if task.listing else UNCHANGED)
            if content.outcome == BLOCKED:
                return self.fail(task, Failure(BLOCKED, result.status), at)
            self._lease.answered(at.url, result.seconds or 0.0)
            reference = result.location or content.redirect
            if reference is None:
                if at.listing and content.outcome != LISTING and content.html and not await self._is_wanted_page(at):
                    content = Content("not-a-listing", content.content_type)
                if content.outcome == SHELL:
                    return self._set_aside(task, at, result, content)
                return self._arrive(task, first, at, result, content)
            if (url := resolve(reference, at.url)) is None:
                return self.fail(task, Failure("bad-redirect", result.status), at)
            if at.hops >= MAX_HOPS:
                return self.fail(task, Failure("too-many-redirects", result.status), at)
            memory = freshness.after_move(task)
            at = replace(task, url=url, referrer=task.url, hops=at.hops + 1, attempts=0, visit=0, memory=memory)
            if not self._may_follow(task, at):
                self._outbox.findings.tasks.append(at)
                self._record_redirect(task, first, url)
                return self._lease.finish(task)

    async def _request(
        self, at: Task, wanted: Wanted, conditions: dict[str, str], requester: Requester
    ) -> Response | Failure | None:
        rules = self._lease.death(at.url) or await self._permission.rules(at.url, requester)
        if rules is None or isinstance(rules, Failure):
            return rules
        if not rules.allows(at.url):
            return Failure("robots")
        if rules.crawl_delay > LONGEST_PAUSE:
            return Failure("crawl-delay-too-long")
        is_unasked = self._settings.skip_opted_out and rules.tdm_rules is None
        if is_unasked and (failure := await self._permission.learn_reservations(at.url, rules, requester)):
            return failure
        if (account := self._site.account) is None:
            return await requester.get(at.url, wanted, conditions, at.referrer)
        get = partial(requester.get, at.url, wanted, conditions, at.referrer)
        return await account.fetch(at.url, get, requester, has_pages=self._lease.state.pages > 0)

    def _is_for_browser(self, content: Content) -> bool:
        if not content.html or content.redirect or content.outcome not in (PAGE, SHELL):
            return False
        render = self._settings.render_for(self._lease.host)
        return render == "always" or (render == "auto" and content.outcome == SHELL)

    async def _render(self, renderer: Renderer, plain: Response, requester: Requester) -> Response | Failure | None:
        rules = await self._permission.rules(plain.url, requester)
        if rules is None or isinstance(rules, Failure):
            return rules
        result, account = await renderer.render(plain, rules, requester, self._site.identity), self._site.account
        return account.checked(result, has_pages=self._lease.state.pages > 0) if account else result

    def _set_aside(self, task: Task, at: Task, response: Response, content: Content) -> None:
        """The row is the task's even after a redirect, so that the target's id is still free for the rendered page."""
        self._discovery.follow(at, content)
        target = at.url if at.url != task.url else None
        self._record(task, SHELL, status=response.status, seconds=response.seconds, redirect_to=target)
        self._lease.leave_out(task, SHELL, next_visit=True)

    async def _is_wanted_page(self, at: Task) -> bool:
        """Sitemaps and feeds are let in from beyond the scope. One that turns out to be a page is judged again."""
        page = replace(at, listing=False)
        return not self._lease.policy.refusal(page, self._lease.host) and await self._is_in_scope(page)

    async def _is_in_scope(self, task: Task) -> bool:
        kind = self._lease.policy.scope
        keys = scope.keys_of_link(task, self._lease.host, kind)
        return kind == "any" or bool(await asyncio.to_thread(self._place.store.in_scope, keys))

    def _may_follow(self, task: Task, target: Task) -> bool:
        """False hands the target to the frontier, which knows the scope and what has been seen."""
        policy, host = self._lease.policy, self._lease.host
        if host_of(target.url) != host or (self._site.account and is_logout(target.url)):
            return False
        if key_of(target.url) == key_of(task.url):
            return True
        if policy.refusal(target, host) or self._place.stored_ids.get(self._id(target)):
            return False
        if task.memory and not target.memory:
            # It was no page last time, so its target has visits of its own.
            return False
        within_prefix = target_of(target.url)[0].startswith(target_of(task.url)[0])
        return policy.scope != "prefix" or task.depth == 0 or within_prefix

    def _arrive(self, task: Task, first: Response, at: Task, response: Response, content: Content) -> None:
        if at is not task and key_of(at.url) == key_of(task.url):
            at = replace(task, url=at.url)
        elif at is not task:
            self._record_redirect(task, first, at.url)
            self._outbox.findings.reached.append(at)
        is_page = content.outcome == PAGE
        record = self._record(
            at,
            content.outcome,
            status=response.status,
            seconds=response.seconds,
            size=len(response.body) if response.status < 300 else 0,
            content_type=content.content_type,
            signals=content.signals,
            body=compress(response.body) if is_page else b"",
            head=self._head(response),
            etag=freshness.validator(response, "etag"),
            last_modified=freshness.validator(response, "last-modified"),
            digest=freshness.digest(content.entries),
            links=self._discovery.follow(at, content),
        )
        if is_page:
            self._place.stored_ids.put(record.id, True)
        self._lease.finish(task, page=is_page and not task.memory)

    def _record_redirect(self, task: Task, response: Response, target: str) -> None:
        head = self._head(response)
        self._record(task, "redirect", status=response.status, seconds=response.seconds, redirect_to=target, head=head)

    def _head(self, response: Response) -> bytes:
        return response.head() if self._settings.warc else b""

    def _record(self, task: Task, outcome: str, **details: Any) -> Fetched:
        record = Fetched(
            id=self._id(task),
            url=task.url,
            host=self._lease.host,
            outcome=outcome,
            fetched_at=datetime.now(UTC),
            referrer=task.referrer or None,
            depth=task.depth,
            visit=task.visit,
            memory=freshness.memory_of(task),
            priority=task.priority,
            listing=task.listing or outcome == LISTING,
            **details,
        )
        self._outbox.findings.records.append(record)
        return record

    def _id(self, task: Task) -> str:
        return page_id(self._place.crawl, self._lease.host, key_of(task.url), task.visit)
