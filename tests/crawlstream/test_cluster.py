"""`seed`, `fetch`, `process` and `tail`, on real Redis and Kafka."""

import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import jsonschema
import msgspec
import pytest
import redis
import trustme
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition

from deploy.servers import Kafka, Redis, Tls, free_port
from stream.records import Page
from tests.product import Running, assert_refused, rows, run, wait_until
from tests.web import Reply, Web, html, redirect, tree

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads((ROOT / "docs/classified.schema.json").read_text())
COUNT = re.compile(r"(\w+): (\d+) this minute")
SPORT = "The striker scored a late goal, and the team won the football match and the league championship this season."
FOOD = "把白菜和猪肉切碎，加入酱油和香油搅拌均匀，包成饺子放入锅中煮熟，这道家常美食非常好吃。"


def options(redis_server, kafka_server):
    return ["--redis", redis_server.url, "--kafka", kafka_server.address, "--name", f"t{secrets.token_hex(4)}"]


@pytest.fixture
def cluster(redis_server, kafka_server):
    return options(redis_server, kafka_server)


def finish(cluster, out, *fetch_options, env=None):
    nodes = [
        Running("fetch", "--until-done", *fetch_options, *cluster, env=env),
        Running("process", "--until-done", "--out", out, *cluster, env=env),
    ]
    try:
        for node in nodes:
            status, output = node.finish()
            assert status == 0, output
    finally:
        for node in nodes:
            node.kill()


def messages(cluster, topic, count):
    name = f"{cluster[-1]}.pages.{topic}"
    consumer = KafkaConsumer(
        name, bootstrap_servers=cluster[3], auto_offset_reset="earliest", consumer_timeout_ms=30000
    )
    with closing(consumer):
        return [json.loads(message.value) for message in islice(consumer, count)]


@pytest.fixture(scope="module")
def finished(redis_server, kafka_server, tmp_path_factory):
    """A whole crawl with a kept log, into which someone has also written rubbish: its options, folder and site."""
    cluster, out = options(redis_server, kafka_server), tmp_path_factory.mktemp("cluster")
    site = {"/sport": html(0, text=SPORT), "/food": html(0, text=FOOD), "/old": redirect("/new"), "/new": html(1)}
    site |= {"/copy": site["/sport"], "/error": Reply(status=403)}
    site["/"] = html(2, ["/sport", "/food", "/old", "/copy", "/error", "http://elsewhere.test/"])
    with closing(Web(site)) as web:
        assert "1 of 1" in run("seed", web.url(), "--delay", 0, "--keep-log", *cluster).stdout
        with closing(KafkaProducer(bootstrap_servers=cluster[3])) as producer:
            producer.send(f"{cluster[-1]}.pages.fetched", b"\xc1 rubbish").get(30)
        finish(cluster, out)
        yield cluster, out, web


def test_the_same_site_gives_the_same_rows_embedded_or_clustered(finished, out):
    cluster, clustered, web = finished
    run("crawl", web.url(), "--out", out, "--delay", 0, env={"CRAWLSTREAM_NAME": cluster[-1]})

    def comparable(folder, dataset):
        """Without times, and with the two copies of a page made alike, since either may come first."""
        ids = {row["id"]: "twin" for row in rows(folder, "fetches") if row["url"].endswith(("/sport", "/copy"))}
        twin = {"id": "twin", "url": "twin", "duplicate_of": "twin"}
        plain = [
            row | (twin if row["id"] in ids else {}) | {"fetched_at": 0, "seconds": 0} for row in rows(folder, dataset)
        ]
        return sorted(map(repr, plain))

    for dataset, count in (("pages", 4), ("duplicates", 1), ("fetches", 7)):
        assert comparable(clustered, dataset) == comparable(out, dataset)
        assert len(rows(out, dataset)) == count


def test_consumers_get_each_page_as_the_schema_says(finished):
    cluster, out, _ = finished
    assert msgspec.json.schema(Page).items() <= SCHEMA.items()
    pages = messages(cluster, "classified", 4)
    for page in pages:
        jsonschema.validate(page, SCHEMA)
    assert {page["id"]: page["text"] for page in pages} == {row["id"]: row["text"] for row in rows(out)}


def test_a_malformed_message_goes_to_the_failed_topic(finished):
    cluster, _, _ = finished
    assert messages(cluster, "failed", 1)[0]["reason"] == "malformed-message"
    status = json.loads(run("status", "--json", *cluster).stdout)
    assert (status["done"], status["outcomes"]["malformed-message"], status["left_out"]) == (True, 1, {"scope": 1})


def test_tail_filters_by_topic_and_language(finished):
    cluster, _, web = finished
    tail = ("tail", "--from-start", "--until-done", *cluster)
    [line] = run(*tail, "--language", "zh", "--json").stdout.splitlines()
    assert json.loads(line)["url"] == web.url("/food")
    [line] = run(*tail, "--topic", "sports", "--language", "en").stdout.splitlines()
    assert line.split()[:2] == ["en", "sports"]


def test_tail_ends_when_the_crawl_is_reset(serve, start, cluster, out):
    run("seed", serve({"/": html(0)}).url(), *cluster)
    finish(cluster, out)
    tail = start("tail", *cluster)
    assert "http://" in tail.process.stdout.readline()
    assert run("reset", "--yes", *cluster).returncode == 0
    status, output = tail.finish(60)
    assert (status, output.splitlines()[-1].partition(".")[0]) == (1, "Error: The crawl was reset")


def test_nodes_that_sleep_through_a_reset_leave_the_next_crawl_alone(serve, start, cluster, out, tmp_path):
    web = serve(respond=tree(10_000))
    run("seed", web.url("/p/0"), "--delay", 0.02, *cluster)
    nodes = [start("fetch", *cluster), start("process", "--processes", 1, "--out", tmp_path / "old", *cluster)]
    wait_until(lambda: json.loads(run("status", "--json", *cluster).stdout)["pages"])
    for node in nodes:
        node.signal(signal.SIGSTOP)
    run("reset", "--yes", *cluster)
    run("seed", web.url("/p/0"), *cluster)
    for node in nodes:
        node.signal(signal.SIGCONT)
    for node in nodes:
        status, output = node.finish(60)
        assert (status, output.splitlines()[-1].partition(".")[0]) == (1, "Error: The crawl was reset")
    now = json.loads(run("status", "--json", *cluster).stdout)
    assert (now["seen"], now["queued"], now["pages"], now["workers"]) == (1, 1, 0, [])


def test_the_cluster_options_outrank_a_local_crawl_in_the_settings(serve, cluster, out):
    url = serve({"/": html(0)}).url()
    run("crawl", url, "--out", out)
    run("seed", url, *cluster)
    assert cluster[-1] in run("reset", "--yes", *cluster, env={"CRAWLSTREAM_OUT": str(out)}).stdout
    assert len(rows(out)) == 1


def test_a_crawl_can_be_steered_without_kafka(cluster):
    run("seed", "http://127.0.0.1:1/", *cluster)
    assert run("pause", *cluster, "--kafka", f"127.0.0.1:{free_port()}").returncode == 0
    assert json.loads(run("status", "--json", *cluster).stdout)["paused"]


def test_retry_refuses_the_output_of_another_crawl(finished, cluster):
    run("seed", "http://127.0.0.1:1/", *cluster)
    assert_refused(run("retry", "--also", "http-403", "--out", finished[1], *cluster), "another crawl")


def test_a_full_redis_can_be_reset(start_server, kafka_server, tmp_path):
    full = start_server(Redis(tmp_path / "redis"))
    cluster, client = options(full, kafka_server), redis.Redis.from_url(full.url)
    run("seed", "http://127.0.0.1:1/", *cluster)
    client.config_set("maxmemory", 1)
    assert run("reset", "--yes", *cluster).returncode == 0
    assert client.keys() == []


@contextmanager
def example(*arguments, **options):
    command = [sys.executable, ROOT / "examples" / arguments[0], *arguments[1:]]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options) as process:
        try:
            yield process.stdout
        finally:
            process.kill()


def test_the_consumer_example(finished):
    cluster, out, _ = finished
    with example("consumer.py", cluster[3], cluster[-1]) as lines:
        assert {line.split()[0] for line in islice((line for line in lines if "http" in line), 4)} == {
            row["id"] for row in rows(out)
        }


def test_the_faust_example(finished, tmp_path):
    cluster, out, _ = finished
    env = os.environ | {"CRAWLSTREAM_KAFKA": cluster[3], "CRAWLSTREAM_NAME": cluster[-1]}
    with example("topic_counts.py", "--quiet", "worker", "--without-web", env=env, cwd=tmp_path) as lines:
        counted = [found.groups() for found in islice(filter(None, map(COUNT.search, lines)), 4)]
    assert Counter(topic for topic, _ in counted) == Counter(row["topic"] or "unknown" for row in rows(out))
    assert ("sports", "1") in counted


def test_a_kept_log_is_replayed_into_a_new_folder_only_when_asked(finished, out, tmp_path):
    cluster, first, _ = finished
    (tmp_path / "step.py").write_text("def mark(page):\n    page.model_version = 'new'")
    process = ("process", "--until-done", "--out", out, "--step", f"{tmp_path}/step.py:mark", *cluster)
    assert_refused(run(*process), "shared folder", "--replay")
    assert run(*process, "--replay").returncode == 0
    assert sorted(row["text"] for row in rows(out)) == sorted(row["text"] for row in rows(first))
    assert {row["model_version"] for row in rows(out)} == {"new"}


def test_a_replay_does_not_stand_in_for_the_processors(serve, start, cluster, out):
    run("seed", serve({"/": html(0)}).url(), "--keep-log", "--delay", 0, *cluster)
    start("fetch", *cluster)
    start("process", "--replay", "--processes", 1, "--out", out, *cluster)
    wait_until(lambda: (out / "pages").exists() and rows(out))
    assert run("status", *cluster).stdout.startswith("No processor is running.")


def test_bad_servers_and_names_get_one_message_at_start(finished, start_server, tmp_path):
    cluster, _, _ = finished
    closed = f"127.0.0.1:{free_port()}"
    assert_refused(run("fetch", *cluster, "--name", "nwes"), "no crawl named 'nwes'", cluster[-1])
    assert_refused(run("fetch", *cluster, "--kafka", closed), "Kafka", closed)
    refusal = run("process", "--out", tmp_path, *cluster, "--redis", f"redis://:hunter2@{closed}")
    assert_refused(refusal, "Redis", closed)
    assert "hunter2" not in refusal.stderr
    other = start_server(Redis(tmp_path / "redis"))
    assert_refused(run("seed", "http://127.0.0.1:1/", *cluster, "--redis", other.url), "earlier crawl")
    redis.Redis.from_url(other.url).config_set("maxmemory-policy", "allkeys-lru")
    assert_refused(run("fetch", *cluster, "--redis", other.url), "noeviction")


def test_nodes_share_hosts_and_addresses_drain_on_sigterm_and_trim_the_log(cluster, serve, dns, start, s3_out):
    hosts = [f"site{number}.test" for number in range(40)]
    web, names = serve(respond=tree(8)), dns(dict.fromkeys(hosts, "127.0.0.1"))
    run("seed", *(web.url("/p/0", host) for host in hosts), "--delay", 0.3, *cluster)
    env = {"CRAWLSTREAM_DNS": names.address}
    leaver = start("fetch", "--user-agent", "leaver", "--processes", 2, *cluster, env=env)
    wait_until(lambda: web.log)
    stayer = start("fetch", "--until-done", *cluster, env=env)
    wait_until(lambda: any(request.headers["user-agent"] != "leaver" for request in web.log))
    leaver.signal(signal.SIGTERM)
    assert leaver.finish()[0] == 0
    assert run("process", "--until-done", "--out", s3_out, *cluster).returncode == stayer.finish()[0] == 0
    assert len(rows(s3_out)) == sum(web.hits().values()) == 40 * 8
    assert web.shortest_pause() >= 0.3
    # Alone, forty hosts would make 133 requests a second. One address gets ten hosts' worth.
    assert len(web.log) / (web.log[-1].began - web.log[0].began) <= 10 / 0.3 * 1.05
    with KafkaAdminClient(bootstrap_servers=cluster[3]) as admin:
        partitions = [TopicPartition(f"{cluster[-1]}.pages.fetched", number) for number in range(12)]
        earliest = admin.list_partition_offsets(dict.fromkeys(partitions, -2))
    assert sum(found.offset for found in earliest.values()) == 40 * 8


def test_a_private_seed_can_be_added_while_fetchers_run(cluster, serve, start):
    web = serve({"/": html(0)}, addresses=["127.0.0.1", "127.0.0.2"])
    run("seed", web.url(), "--delay", 0, *cluster)
    start("fetch", *cluster)
    wait_until(lambda: web.hits()["/"] == 1)
    run("seed", web.url("/", "127.0.0.2"), *cluster)
    assert wait_until(lambda: web.hits()["/"] == 2, 30)


def test_a_node_keeps_to_its_request_cap(cluster, serve, out):
    hosts = [f"127.0.2.{number}" for number in range(1, 11)]
    web = serve(respond=tree(9), addresses=hosts)
    run("seed", *(web.url("/p/0", host) for host in hosts), "--delay", 0, *cluster)
    finish(cluster, out, "--max-rate", 40)
    assert len(web.log) == 100
    assert web.log[-1].began - web.log[0].began >= 90 / 40


def test_tls_and_passwords(serve, start_server, out, tmp_path):
    authority = trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    certificate.private_key_pem.write_to_path(tmp_path / "key.pem")

    def tls():
        return Tls(certificate=tmp_path / "cert.pem", key=tmp_path / "key.pem", password="hunter2", port=free_port())

    secure_redis = start_server(Redis(tmp_path / "redis", tls=tls()))
    secure_kafka = start_server(Kafka(tmp_path / "kafka", tls=tls()))
    settings = f"""
        redis = "{secure_redis.tls_url}?ssl_ca_certs={tmp_path}/ca.pem"
        kafka = "{secure_kafka.tls_address}"
        [kafka_options]
        security_protocol = "SASL_SSL"
        ssl_cafile = "{tmp_path}/ca.pem"
        sasl_mechanism = "PLAIN"
        sasl_plain_username = "crawlstream"
        sasl_plain_password = "hunter2"
    """
    (tmp_path / "good.toml").write_text(settings)
    (tmp_path / "bad.toml").write_text(settings.replace('"hunter2"', '"hunter3"'))
    web, cluster = serve(respond=tree(5)), ["--config", tmp_path / "good.toml"]
    assert run("seed", web.url("/p/0"), "--delay", 0, *cluster).returncode == 0
    finish(cluster, out)
    assert len(rows(out)) == 5
    refusal = run("fetch", "--config", tmp_path / "bad.toml")
    assert_refused(refusal, "Kafka", "kafka_options")
    assert "hunter" not in refusal.stderr


@pytest.mark.timeout(600)
def test_every_failure_in_one_run(redis_server, kafka_server):
    can_isolate = (
        shutil.which("ip") and subprocess.run("unshare --net --map-root-user true", shell=True).returncode == 0
    )
    if not can_isolate:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("A partition needs `ip`, and network namespaces.")
    command = [sys.executable, "-m", "benchmarks.chaos", "--hosts", "24", "--pages", "70", "--delay", "0.7"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert json.loads(result.stdout)["requests by the node that joined"] > 0
