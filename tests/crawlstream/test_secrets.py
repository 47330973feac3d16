"""Plants every kind of secret in a cluster crawl of a site that echoes them, and then looks everywhere."""

import gzip
import secrets
from base64 import b64encode
from contextlib import closing

import redis
from kafka import KafkaConsumer, TopicPartition
from msgspec import msgpack

from stream.records import Fetched, decompress
from tests.crawler.programs import tinyproxy
from tests.product import rows, run, stored_paths
from tests.web import Reply, html, prose, redirect

KINDS = ("typed", "basic", "bearer", "header", "cookie", "password", "session", "proxy", "wrong")
FORM = "<form method=post action=/check><input name=user><input type=password name=password></form>"
CONFIG = """
render = "auto"
warc = true
allow_network = ["127.0.0.0/29"]
[hosts."http://127.0.0.1"]
basic = "me:${{BASIC}}"
headers = {{X-Key = "${{HEADER}}"}}
login = {{url = "{login}", fields = {{user = "me", password = "${{PASSWORD}}"}}}}
[hosts."http://127.0.0.2"]
bearer = "${{BEARER}}"
cookies = "{cookies}"
[hosts."http://127.0.0.4"]
login = {{url = "{wrong}", fields = {{user = "me", password = "${{WRONG}}"}}}}
"""


def test_no_secret_is_stored_logged_or_sent_elsewhere(
    serve, start, out, tmp_path, redis_server, kafka_server, chromium_path
):
    planted = {kind: secrets.token_hex(10) for kind in KINDS}
    encoded = b64encode(f"me:{planted['basic']}".encode()).decode()
    other = serve(respond=lambda request: html(request.path), addresses=["127.0.0.3"])
    elsewhere = other.url("/", "127.0.0.3")

    def respond(request):
        known = [request.headers.get(name, "") for name in ("authorization", "x-key", "cookie")]
        said = " ".join(known)
        query = "&".join(value.rpartition(" ")[2] for value in known)
        if request.path == "/in" or request.host == "127.0.0.4":
            return FORM + request.body.decode()
        if request.path == "/check":
            return redirect("/", **{"Set-Cookie": f"id={planted['session']}"})
        if request.path == "/":
            links = ["/app", "/away", f"/own?{query}", f"{elsewhere}linked?{query}"]
            return Reply(html(request.host, links, text=f"{prose(request.host)} {said}"), headers={"X-Echo": said})
        if request.path == "/away":
            return redirect(f"{elsewhere}moved?{query}")
        if request.path == "/app":
            text = f"{prose((request.host, 'app'))} {said}"
            return f"<body><script>fetch('{elsewhere}part?{query}'); document.body.append('{text}')</script>"
        return html((request.host, "own")) if request.path.startswith("/own") else None

    web = serve(respond=respond, addresses=["127.0.0.1", "127.0.0.2", "127.0.0.4"])
    config, cookies = tmp_path / "crawl.toml", tmp_path / "cookies.txt"
    cookies.write_text(f"127.0.0.2\tFALSE\t/\tFALSE\t0\tid\t{planted['cookie']}\n")
    config.write_text(CONFIG.format(login=web.url("/in"), wrong=web.url("/in", "127.0.0.4"), cookies=cookies))
    name = f"t{secrets.token_hex(4)}"
    cluster = ["--redis", redis_server.url, "--kafka", kafka_server.address, "--name", name, "--config", config]
    seeds = [web.url("/", f"me:{planted['typed']}@127.0.0.1"), web.url("/", "127.0.0.2"), web.url("/", "127.0.0.4")]
    env = {kind.upper(): value for kind, value in planted.items()} | {"CRAWLSTREAM_PROCESSES": "1"}

    with tinyproxy(tmp_path, "127.0.0.11", f"BasicAuth me {planted['proxy']}") as address:
        seeded = run("seed", *seeds, "--delay", 0, "--scope", "any", "--keep-log", *cluster)
        assert seeded.returncode == 0, seeded.stderr
        proxy = f"http://me:{planted['proxy']}@{address}"
        fetcher = start("fetch", "--until-done", "--proxy", proxy, "--browser", chromium_path, *cluster, env=env)
        processor = start("process", "--until-done", "--out", out, *cluster)
        (fetch_status, fetch_log), (process_status, process_log) = fetcher.finish(), processor.finish()
    assert fetch_status == process_status == 0, fetch_log + process_log

    requests = repr([(request.path, request.headers, request.body) for request in web.log])
    assert {kind for kind, value in planted.items() if value not in requests} == {"typed", "basic", "proxy"}
    assert encoded in requests
    assert stored_paths(out).count("/app") == 2
    assert {"/linked", "/moved", "/part"} <= {path.partition("?")[0] for path in other.hits()}
    # Each place comes with something that proves that it was read.
    places = {
        "Redis": (redis_content(redis_server.url, name), "127.0.0.3"),
        "Kafka": (kafka_content(kafka_server.address, name), "<article>"),
        "WARC": ([gzip.decompress(file.read_bytes()) for file in out.glob("warc/**/*.gz")], "x-echo"),
        "Parquet": ([rows(out, dataset) for dataset in ("pages", "duplicates", "fetches")], "Bearer redacted-"),
        "logs": ([seeded.stdout, seeded.stderr, fetch_log, process_log], "login to 127.0.0.4 failed"),
        "other host": ([(request.path, request.headers, request.body) for request in other.log], "redacted-"),
    }
    for place, (content, proof) in places.items():
        text = repr(content)
        assert proof in text, place
        assert [kind for kind, value in (planted | {"encoded": encoded}).items() if value in text] == [], place


def redis_content(url, name):
    with redis.Redis.from_url(url) as client:
        readers = {
            b"string": client.get,
            b"hash": client.hgetall,
            b"set": client.smembers,
            b"list": lambda key: client.lrange(key, 0, -1),
            b"zset": lambda key: client.zrange(key, 0, -1),
            b"none": bytes,
        }
        return [(key, readers[client.type(key)](key)) for key in client.scan_iter(f"*{name}*", count=10_000)]


def kafka_content(address, name):
    """Every message of the crawl's topics, and the pages that are compressed inside them."""
    found = []
    with closing(KafkaConsumer(bootstrap_servers=address)) as consumer:
        topics = [topic for topic in consumer.topics() if topic.startswith(f"{name}.")]
        parts = [TopicPartition(topic, number) for topic in topics for number in consumer.partitions_for_topic(topic)]
        consumer.assign(parts)
        consumer.seek_to_beginning()
        ends = consumer.end_offsets(parts)
        while any(consumer.position(part) < end for part, end in ends.items()):
            for message in (message for batch in consumer.poll(500).values() for message in batch):
                found.append((message.key, message.headers, message.value))
                if message.topic.endswith("fetched") and (body := msgpack.decode(message.value, type=Fetched).body):
                    found.append(decompress(body))
    return found
