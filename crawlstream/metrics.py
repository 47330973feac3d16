"""Prometheus metrics. The dashboard gives those of the whole crawl, and each node its own."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import Metric

from crawlstream import history
from crawlstream.diagnosis import Bottleneck, Diagnosis, State
from crawlstream.heartbeats import Heartbeat
from crawlstream.reading import Reading

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
MAX_LABEL_VALUES = 50

_KINDS = ("fetcher", "processor")


class _Exporter:
    def __init__(self, crawl: str) -> None:
        self._crawl = crawl
        self._label_values: dict[str, set[str]] = defaultdict(set)
        self._highest: dict[tuple[str, str], float] = defaultdict(float)

    def _gauge(self, name: str, about: str, value: float | Mapping[str, float], label: str = "") -> Metric:
        metric = Metric(f"crawlstream_{name}", about, "gauge")
        for labels, number in self._labelled(name, value, label):
            metric.add_sample(metric.name, labels, number)
        return metric

    def _counter(self, name: str, about: str, value: float | Mapping[str, float], label: str = "") -> Metric:
        """Counts step back when a processor redoes uncommitted work, which Prometheus would take for a restart."""
        metric = Metric(f"crawlstream_{name}", about, "counter")
        for labels, number in self._labelled(name, value, label):
            key = name, labels.get(label, "")
            self._highest[key] = max(self._highest[key], number)
            metric.add_sample(f"{metric.name}_total", labels, self._highest[key])
        return metric

    def _labelled(
        self, name: str, value: float | Mapping[str, float], label: str
    ) -> list[tuple[dict[str, str], float]]:
        """Sites and users' steps choose some label values, so only the first few keep their names."""
        if not isinstance(value, Mapping):
            return [({"crawl": self._crawl}, value)]
        known, merged = self._label_values[name], defaultdict[str, float](float)
        for own, number in value.items():
            if len(known) < MAX_LABEL_VALUES:
                known.add(own)
            merged[own if own in known else "other"] += number
        return [({"crawl": self._crawl, label: own}, number) for own, number in merged.items()]


class CrawlMetrics(_Exporter):
    _log_id = ""

    def render(self, reading: Reading | None, diagnosis: Diagnosis) -> bytes:
        """`reading` is None while the crawl cannot be read. Old figures are then left out."""
        if reading and reading.crawl.log_id != self._log_id:
            self._log_id, self._crawl = reading.crawl.log_id, reading.crawl.name
            self._highest.clear()
        states = {state: state == diagnosis.state for state in get_args(State)}
        limits = {limit: limit == diagnosis.bottleneck for limit in get_args(Bottleneck)}
        metrics = [
            self._gauge("state", "1 for the state that the crawl is in.", states, "state"),
            self._gauge("bottleneck", "1 for what limits the crawl.", limits, "limit"),
        ]
        if diagnosis.seconds_left is not None:
            metrics.append(self._gauge("time_left_seconds", "Estimated time to the end.", diagnosis.seconds_left))
        return _text([*metrics, *(self._figures(reading) if reading else ())])

    def _figures(self, reading: Reading) -> Iterator[Metric]:
        now, last = reading.status, reading.samples[-1] if reading.samples else history.Sample(0.0)
        counter, gauge = self._counter, self._gauge
        yield counter("pages", "Pages kept.", now.pages)
        yield counter("duplicates", "Pages that repeat another.", now.duplicates)
        yield counter("errors", "URLs that ended in a failure of the site or network.", history.errors_of(now))
        yield counter("urls", "Finished URLs.", now.outcomes, "outcome")
        yield counter("fetched_pages", "Pages downloaded.", now.fetched_pages)
        yield counter("processed_pages", "Downloaded pages processed.", now.fetched_pages - now.unprocessed)
        yield counter("topic_pages", "Pages kept.", now.topics, "topic")
        yield counter("language_pages", "Pages kept.", now.languages, "language")
        yield counter("fetched_bytes", "Bytes of bodies.", last.bytes)
        yield counter("responses", "Responses timed.", last.responses)
        yield counter("response_seconds", "Time spent on those responses.", last.response_seconds)
        reasons: Counter[str] = Counter()
        for reason, count in now.left_out.items():
            # Some reasons end in the name of a host.
            reasons[reason.partition(" ")[0]] += count
        yield gauge("left_out_urls", "URLs found and not fetched.", reasons, "reason")
        yield gauge("frontier_urls", "URLs to fetch.", {"queued": now.queued, "later": now.retrying}, "state")
        yield gauge(
            "hosts", "Hosts in work or awaiting it.", {"active": now.active_hosts, "due": now.due_hosts}, "state"
        )
        yield gauge("lag_pages", "Pages fetched and not yet processed.", now.unprocessed)
        yield gauge("uncommitted_urls", "Finished URLs not yet in the Parquet files.", now.uncommitted)
        yield gauge("step_seconds_per_page", "CPU time of each stream step.", last.steps, "step")
        yield gauge("workers", "Living workers.", {kind: len(reading.living(kind)) for kind in _KINDS}, "kind")
        dead = {kind: sum(w.kind == kind and not w.alive for w in reading.workers) for kind in _KINDS}
        yield gauge("dead_workers", "Workers that died in the last ten minutes.", dead, "kind")
        yield gauge("warnings", "Warnings that `status` shows.", len(now.warnings))


class NodeMetrics(_Exporter):
    def __init__(self, crawl: str, kind: str) -> None:
        super().__init__(crawl)
        self._kind = kind
        self._meters: dict[str, dict[str, float]] = {}

    def render(self, workers: list[Heartbeat], *, ready: bool) -> bytes:
        """`workers` are this node's living ones. The totals of those that it had before still count."""
        self._meters.update({worker.name: worker.meter for worker in workers})
        totals: dict[str, float] = defaultdict(float)
        for name, value in (item for meter in self._meters.values() for item in meter.items()):
            totals[name] += value
        counter, gauge = self._counter, self._gauge
        metrics = [
            gauge("node_ready", "1 while the node's workers run and its servers answer.", ready),
            gauge("node_cpu_cores", "Cores in use.", sum(worker.cpu for worker in workers)),
            gauge("node_cores", "Cores that the workers could use.", sum(worker.cores for worker in workers)),
            gauge("node_memory_bytes", "Resident memory of the workers.", sum(worker.memory for worker in workers)),
            counter("node_urls", "URLs that this node has handled.", totals["urls"]),
        ]
        if self._kind == "fetcher":
            metrics += [
                counter("node_fetched_bytes", "Bytes of bodies.", totals["bytes"]),
                gauge("node_hosts", "Hosts in work.", sum(worker.meter.get("hosts", 0) for worker in workers)),
            ]
        else:
            steps = {name.removeprefix("step:"): value for name, value in totals.items() if name.startswith("step:")}
            metrics.append(counter("node_step_seconds", "CPU time of each stream step.", steps, "step"))
        for sample in (sample for metric in metrics for sample in metric.samples):
            sample.labels["kind"] = self._kind
        return _text(metrics)


class _Collected:
    def __init__(self, metrics: list[Metric]) -> None:
        self._metrics = metrics

    def collect(self) -> Iterable[Metric]:
        return self._metrics


def _text(metrics: list[Metric]) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Collected(metrics))
    return generate_latest(registry)
