import subprocess
import sys
from pathlib import Path

import pytest
import redis
import trustme
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import NewTopic

from deploy import servers
from deploy.servers import KAFKA_USER, Kafka, MissingProgram, Redis, ServerError, Tls, free_port


@pytest.fixture
def tls(tmp_path):
    authority = trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    issued.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    issued.private_key_pem.write_to_path(tmp_path / "key.pem")
    return Tls(tmp_path / "cert.pem", tmp_path / "key.pem", 'a "密码" \\ with/@:')


def test_redis_keeps_its_data_over_a_crash_and_serves_tls(tmp_path, tls, start_server):
    server = start_server(Redis(tmp_path / "a folder", tls=tls))
    with redis.Redis.from_url(server.url) as client:
        client.set("kept", "yes")
        assert client.config_get("maxmemory-policy") == {"maxmemory-policy": "noeviction"}
    server.kill()
    assert server.pid is None
    server.start()
    with redis.Redis.from_url(server.tls_url, ssl_ca_certs=str(tmp_path / "ca.pem")) as client:
        assert client.get("kept") == b"yes"
    with redis.Redis.from_url(f"redis://127.0.0.1:{server.port}") as client, pytest.raises(redis.RedisError):
        client.get("kept")


def test_kafka_keeps_its_data_over_a_crash_and_serves_sasl_over_tls(tmp_path, tls, start_server):
    server = start_server(Kafka(tmp_path / "a folder", tls=tls))
    admin = KafkaAdminClient(bootstrap_servers=server.address)
    admin.create_topics([NewTopic("kept", 1, 1)])
    admin.close()
    producer = KafkaProducer(bootstrap_servers=server.address, acks="all")
    producer.send("kept", b"yes").get(60)
    producer.close()
    server.kill()
    server.start()
    consumer = KafkaConsumer(
        bootstrap_servers=server.tls_address,
        security_protocol="SASL_SSL",
        ssl_cafile=str(tmp_path / "ca.pem"),
        sasl_mechanism="PLAIN",
        sasl_plain_username=KAFKA_USER,
        sasl_plain_password=tls.password,
        auto_offset_reset="earliest",
        consumer_timeout_ms=60_000,
    )
    consumer.assign([TopicPartition("kept", 0)])
    assert next(consumer).value == b"yes"
    consumer.close()


def test_a_folder_or_port_in_use_is_refused_and_its_server_left_alone(tmp_path, start_server):
    first = start_server(Redis(tmp_path / "first"))
    with pytest.raises(ServerError, match="already running"):
        Redis(first.folder).start()
    with pytest.raises(ServerError, match="already in use"):
        Redis(tmp_path / "second", port=first.port).start()
    with redis.Redis.from_url(first.url) as client:
        assert client.ping()


def test_a_missing_program_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MissingProgram, match="redis-server"):
        Redis(tmp_path).start()
    with pytest.raises(MissingProgram, match="java"):
        Kafka(tmp_path).start()


@pytest.mark.usefixtures("redis_server")
def test_the_command_starts_restarts_and_stops(tmp_path):
    port = free_port()

    def run(action):
        options = ["--state", tmp_path, "--redis-port", str(port)]
        return subprocess.run([sys.executable, servers.__file__, action, "redis", *options], capture_output=True)

    try:
        assert f"redis://127.0.0.1:{port}".encode() in run("start").stdout
        with redis.Redis(port=port, host="127.0.0.1") as client:
            client.set("kept", "yes")
        assert run("restart").returncode == run("status").returncode == 0
        with redis.Redis(port=port, host="127.0.0.1") as client:
            assert client.get("kept") == b"yes"
    finally:
        run("stop")
    assert run("status").returncode == 1


def test_a_port_is_handed_out_once():
    # Among 17,000 ports, 500 unclaimed draws would almost surely repeat one.
    draw = "from deploy.servers import free_port; print(*(free_port() for _ in range(500)))"
    own = [free_port() for _ in range(50)]
    ports = own + list(
        map(
            int, subprocess.check_output([sys.executable, "-c", draw], cwd=Path(servers.__file__).parent.parent).split()
        )
    )
    assert len(set(ports)) == 550
