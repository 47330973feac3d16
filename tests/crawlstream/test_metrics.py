"""A real Prometheus on a real cluster, with the files in deploy/."""

import json
import os
import secrets
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlencode

import pytest
import yaml

from deploy.servers import free_port
from tests.product import rows, run, wait_until
from tests.watching import get, get_json, listening
from tests.web import html

DEPLOY = Path(__file__).parents[2] / "deploy"
ALERTS = DEPLOY / "prometheus-alerts.yml"


@pytest.fixture
def promtool():
    if not (shutil.which("prometheus") and shutil.which("promtool")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("prometheus and promtool are not on PATH")

    def check(*arguments, text=None):
        result = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr

    return check


@pytest.fixture
def prometheus(promtool, tmp_path):
    """Starts one with the shipped configuration, but for its targets and pace. Returns a function that asks it."""
    started = []

    def start(*targets):
        config = yaml.safe_load((DEPLOY / "prometheus.yml").read_text())
        config |= {"global": {"scrape_interval": "1s"}, "rule_files": [str(ALERTS)]}
        for job, urls in zip(config["scrape_configs"], targets, strict=True):
            job["static_configs"] = [{"targets": [url.removeprefix("http://") for url in urls]}]
        (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
        address = f"127.0.0.1:{free_port()}"
        command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]
        started.append(subprocess.Popen([*command, f"--web.listen-address={address}"], cwd=tmp_path))
        wait_until(lambda: get(f"http://{address}/-/ready")[0] == 200)

        def ask(query):
            found = get_json(f"http://{address}/api/v1/query?{urlencode({'query': query})}")["data"]["result"]
            return [float(series["value"][1]) for series in found if series["value"][1] != "NaN"]

        return ask

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_prometheus_answers_every_grafana_query(serve, start, redis_server, kafka_server, out, prometheus, promtool):
    name = f"t{secrets.token_hex(4)}"
    cluster = ["--redis", redis_server.url, "--kafka", kafka_server.address, "--name", name]

    def respond(request):
        number = int(request.path[1:]) if request.path[1:].isdecimal() else None
        return None if number is None else html(number, [f"/{number + 1}", "/missing", "http://127.0.0.9/"])

    web = serve(respond=respond)
    assert run("seed", web.url("/0"), "--delay", 0.1, "--max-pages", 10**5, "--partitions", 2, *cluster).returncode == 0
    # The second variable is what Kubernetes sets for a service named crawlstream.
    env = {"CRAWLSTREAM_LOG_FORMAT": "json", "CRAWLSTREAM_PORT": "tcp://127.0.0.1:1"}
    processor, processor_url = listening(start, "process", "--out", out, "--processes", 1, *cluster, env=env)
    fetcher, fetcher_url = listening(start, "fetch", *cluster, env=env)
    _, url = listening(start, "dashboard", *cluster)
    ask = prometheus([url], [fetcher_url, processor_url])

    panels = json.loads((DEPLOY / "grafana-dashboard.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    assert len(queries) > 20
    for query in queries:
        query = query.replace("$crawl", name).replace("$__rate_interval", "1m")
        print(query)
        wait_until(lambda: ask(query))  # noqa: B023
    assert ask("up") == ask("crawlstream_node_ready or crawlstream_state == 1") == [1, 1, 1]
    for target in (url, fetcher_url, processor_url):
        promtool("check", "metrics", text=get(f"{target}/metrics")[1])
    assert wait_until(lambda: get_json(f"{url}/api/pages"))[0]["url"].startswith(web.url())

    assert run("set", "max_pages=1", *cluster).returncode == 0
    wait_until(lambda: ask('crawlstream_state{state="done"} == 1'))
    wait_until(lambda: ask("crawlstream_pages_total") == [len(rows(out))])
    wait_until(lambda: ask("crawlstream_node_urls_total") == [len(rows(out, "fetches"))] * 2)
    assert "Linked from" in run("explain", web.url("/1"), "--out", out, *cluster).stdout

    for node, role in ((fetcher, "fetcher"), (processor, "processor")):
        node.process.terminate()
        lines = [json.loads(line) for line in node.finish()[1].splitlines()]
        assert {(line["crawl"], line["role"]) for line in lines} == {(name, role)}
        assert {"listening", "progress", "summary"} <= {line.get("event") for line in lines}

    assert run("reset", *cluster, input="y\n").returncode == 0
    wait_until(lambda: "no crawl named" in get_json(f"{url}/api/overview")["diagnosis"]["sentence"])
    assert rows(out)


def test_each_alert_fires_on_its_trouble_and_not_before(promtool, tmp_path):
    """Each series is given healthy and then troubled."""
    cases = {
        "CrawlstreamTargetDown": {'up{job="crawlstream-nodes"}': ("1x30", "0x30")},
        "CrawlstreamServerDown": {'crawlstream_bottleneck{limit="server"}': ("0x30", "1x30")},
        "CrawlstreamWorkersMissing": {
            'crawlstream_bottleneck{limit="fetchers"}': ("1x30", "1x30"),
            'crawlstream_state{state="stalled"}': ("0x30", "1x30"),
        },
        "CrawlstreamWorkersDying": {"crawlstream_dead_workers": ("1x30", "3x30")},
        "CrawlstreamProcessorsBehind": {
            "crawlstream_lag_pages": ("2000x30", "90000x30"),
            "crawlstream_processed_pages_total": ("0+6000x30", "0+6000x30"),
        },
        "CrawlstreamManyErrors": {
            "crawlstream_errors_total": ("0+1x30", "0+90x30"),
            'crawlstream_urls_total{outcome="dns"}': ("0+100x30", "0+100x30"),
        },
        "CrawlstreamNodeNotReady": {"crawlstream_node_ready": ("1x30", "0x30")},
    }
    assert set(cases) == {rule["alert"] for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]}
    tests = [
        {
            "interval": "1m",
            "input_series": [{"series": name, "values": values[troubled]} for name, values in series.items()],
            "promql_expr_test": [
                {
                    "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
                    "eval_time": "25m",
                    "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}] * troubled,
                }
            ],
        }
        for alert, series in cases.items()
        for troubled in (0, 1)
    ]
    (tmp_path / "cases.yml").write_text(yaml.safe_dump({"rule_files": [str(ALERTS)], "tests": tests}))
    promtool("check", "config", DEPLOY / "prometheus.yml")
    promtool("test", "rules", tmp_path / "cases.yml")
