"""The Compose cluster, and the rules and dashboard against its live metrics."""

import json
import re
import urllib.parse
import urllib.request

import pytest
import yaml
from support import (
    CHART,
    ENVIRONMENT,
    IMAGE,
    PROMETHEUS_IMAGE,
    ROOT,
    compose,
    eventually,
    run,
    zoned,
)


def promtool(*args, **options):
    docker = ["docker", "run", "--rm", "-i", "--volume", f"{ROOT}:/src:ro", "--workdir", "/src"]
    return run(*docker, "--entrypoint", "promtool", PROMETHEUS_IMAGE, *args, **options)


def get(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
        return answer.read().decode()


def prometheus(path, **query):
    address = compose("port", "prometheus", "9090").strip()
    return json.loads(get(f"http://{address}/api/v1/{path}?{urllib.parse.urlencode(query)}"))[
        "data"
    ]


@pytest.fixture(scope="module")
def played(cluster):
    """Some series appear only when what they count has happened."""
    zoned("bots", "--count=4", "--seconds=10", "--interact-ms=1000")
    with pytest.raises(AssertionError, match="token"):
        zoned("play", "--token=forged", input="look\n")
    for node in "ab":
        zoned("admin", "drain", node)
        zoned("admin", "drain", node, "--undo")


def test_the_image_is_not_root_and_holds_no_toolchain():
    [image] = json.loads(run("docker", "inspect", IMAGE))
    assert image["Config"]["User"] == "65532:65532"
    assert image["Size"] < 200e6


def test_promtool_accepts_the_rules_and_they_fire_when_they_should():
    promtool("check", "config", "deploy/prometheus/prometheus.yml")
    promtool("test", "rules", "tests/deploy/alerts.test.yaml")


@pytest.mark.parametrize("service", ["gateway", "node-a", "node-b"])
def test_promtool_accepts_the_live_metrics(played, service):
    [container] = json.loads(run("docker", "inspect", compose("ps", "--quiet", service).strip()))
    [network] = container["NetworkSettings"]["Networks"].values()
    metrics = get(f"http://{network['IPAddress']}:7703/metrics")
    assert "zoned_build_info" in metrics
    promtool("check", "metrics", input=metrics)


def test_every_panel_has_data_and_every_rule_its_metrics(played):
    def has_data(query):
        assert prometheus("query", query=query)["result"], query

    for panel in json.loads((ROOT / "deploy/grafana/dashboard.json").read_text())["panels"]:
        for target in panel["targets"]:
            query = re.sub(r"\$\w+", ".*", target["expr"].replace("$__rate_interval", "5m"))
            eventually(lambda query=query: has_data(query))

    [group] = yaml.safe_load((CHART / "alerts.yaml").read_text())["groups"]
    manual = (ROOT / "docs/telemetry.md").read_text().splitlines()
    for rule in group["rules"]:
        for metric, label, value in re.findall(r'(zoned_\w+)(?:\{(\w+)="(\w+)")?', rule["expr"]):
            has_data(f'{metric}{{{label}!=""}}' if label else metric)
            [row] = [it for it in manual if f"`{re.sub('_(count|bucket)$', '', metric)}`" in it]
            assert not value or f"`{value}`" in row
    assert len(prometheus("rules")["groups"][0]["rules"]) == len(group["rules"])


def test_loot_outlasts_the_containers(cluster):
    token = zoned("token", "ann").strip()
    assert json.loads(zoned("play", "--token", token, input="use cache\n"))["ok"]
    compose("down")
    compose("up", "--detach", "gateway", "node-a")
    player = eventually(lambda: zoned("admin", "--json", "player", "ann"))
    assert json.loads(player)["inventory"]["gold"] == 10


def test_the_cluster_profile_keeps_loot_through_a_lost_primary_and_a_restart():
    variables = ENVIRONMENT | {"COMPOSE_PROFILES": "cluster", "REDIS_ADDRESS": "redis-1:7001"}
    variables["COMPOSE_PROJECT_NAME"] += "-cluster"

    def compose(*args, **options):
        return run("docker-compose", *args, env=variables, **options)

    def zoned(*args, **options):
        return compose("exec", "-T", "gateway", "zoned", *args, **options)

    def loot(name):
        token = zoned("token", name).strip()
        zoned("play", "--token", token, input="use cache\n")
        assert json.loads(zoned("admin", "--json", "player", name))["inventory"]["gold"] == 10

    try:
        compose("up", "--detach")
        eventually(lambda: loot("ann"))
        compose("kill", "redis-2")
        eventually(lambda: loot("bob"))
        compose("down", "--timeout", "2")
        compose("up", "--detach")
        assert '"player":"ann"' in eventually(lambda: zoned("export"))
        eventually(lambda: loot("cat"))
    finally:
        print(compose("logs", "--tail", "10"))
        compose("down", "--volumes", "--timeout", "1")
