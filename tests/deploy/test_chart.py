"""What the chart renders, and what it refuses."""

import re
import shlex
import subprocess
import tomllib

import pytest
import yaml
from support import CHART, IMAGE, ROOT, run

DEFAULTS = yaml.safe_load((CHART / "values.yaml").read_text())
EVERY_OPTION = ["--values", ROOT / "tests/deploy/every-option.yaml"]
KUBERNETES_OWN = {"resources", "podSecurityContext", "securityContext"}


def render(*flags):
    objects = yaml.safe_load_all(run("helm", "template", "zoned", CHART, *flags))
    return {(it["kind"], it["metadata"]["name"]): it for it in objects if it}


def refusal(*flags):
    done = subprocess.run(
        ["helm", "template", CHART, *flags], check=False, capture_output=True, text=True
    )
    assert done.returncode != 0, flags
    return done.stderr


def pod(objects, component):
    return objects["Deployment", f"zoned-{component}"]["spec"]["template"]


def variables(spec):
    env = spec["containers"][0]["env"]
    assert len({it["name"] for it in env}) == len(env)
    return {it["name"]: it.get("value") for it in env}


def paths(values, opaque=frozenset()):
    for key, value in values.items():
        if isinstance(value, dict) and value and key not in opaque:
            yield from ([key, *path] for path in paths(value, opaque))
        else:
            yield [key]


def test_a_typo_in_any_value_is_refused():
    # One key of each group stands for the rest.
    groups = {tuple(path[:-1]): path[-1] for path in paths(DEFAULTS)}
    for group, key in groups.items():
        if not {"seccompProfile", "capabilities"} & set(group):
            assert f"{key}x" in refusal("--set", ".".join([*group, f"{key}x"]) + "=1")


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ("node.replicas=two", "replicas"),
        ("node.drainSeconds=0", "drainSeconds"),
        ("redis.storage.size=8GB", "size"),
        ("world.files.a=b,world.configMap.name=c", "set only one of world.files"),
        ("externalRedis.url=redis://:secret@host", "holds a password"),
        ("externalRedis.url=redis://host,externalRedis.existingSecret=s", "set only one of"),
        ("externalRedis.waitForReplicas=1", "need externalRedis.url"),
        ("ingress.enabled=true", "needs ingress.host"),
        ("prometheusRule.enabled=true,prometheusRule.disabled={Typo}", "no such alert: Typo"),
        ("tls.serverName=a", "needs tls.existingSecret"),
        ("node.autoscaling.enabled=true,node.autoscaling.minReplicas=11", "above maxReplicas"),
    ],
)
def test_a_wrong_value_is_refused_by_name(values, cause):
    assert cause in refusal("--set", values)


def test_every_value_is_documented():
    page = (ROOT / "docs/helm.md").read_text()
    for path in paths(DEFAULTS, KUBERNETES_OWN):
        names = [path, path[1:]] if path[0] in ("gateway", "node") else [path]
        assert any(f"`{'.'.join(name)}`" in page for name in names), path


@pytest.mark.parametrize("flags", [[], EVERY_OPTION])
def test_zoned_reads_every_variable_that_the_chart_sets(flags):
    def known(*commands):
        pages = (run("docker", "run", "--rm", IMAGE, command, "--help") for command in commands)
        return set(re.findall(r"env: (ZONED_\w+)", "".join(pages)))

    objects = render(*flags)
    for spec, commands in [
        (pod(objects, "gateway")["spec"], ["gateway", "admin"]),
        (pod(objects, "node")["spec"], ["node"]),
        (objects["Pod", "zoned-test"]["spec"], ["bots"]),
    ]:
        ours = {name for name in variables(spec) if name.startswith("ZONED_")}
        assert ours - known(*commands) == set(), commands


def test_the_grace_period_follows_the_drain_deadline():
    objects = render("--set", "node.drainSeconds=90,gateway.deregisterSeconds=0")
    node, gateway = (pod(objects, it)["spec"] for it in ("node", "gateway"))
    assert variables(node)["ZONED_STOP_MS"] == "90000"
    assert [it["terminationGracePeriodSeconds"] for it in (node, gateway)] == [95, 5]


def test_a_variable_of_ones_own_replaces_the_charts():
    objects = render("--set", "node.env[0].name=ZONED_LOG,node.env[0].value=debug")
    assert variables(pod(objects, "node")["spec"])["ZONED_LOG"] == "debug"


def test_options_add_and_remove_their_objects():
    plain, full = render(), render(*EVERY_OPTION)
    assert {kind for kind, _ in plain.keys() - full.keys()} == {"Service", "StatefulSet"}
    added = {"HorizontalPodAutoscaler", "Ingress", "NetworkPolicy", "Service"}
    added |= {"Job", "PrometheusRule", "ServiceMonitor"}
    assert {kind for kind, _ in full.keys() - plain.keys()} == added
    [spread] = pod(full, "node")["spec"]["topologySpreadConstraints"]
    assert (spread["topologyKey"], spread["whenUnsatisfiable"]) == ("rack", "DoNotSchedule")
    assert spread["labelSelector"] == full["Deployment", "zoned-node"]["spec"]["selector"]
    assert "replicas" not in full["Deployment", "zoned-node"]["spec"]
    assert variables(pod(full, "node")["spec"])["ZONED_ADVERTISE"] == "[$(POD_IP)]:7710"


def test_a_policy_without_peers_opens_only_the_players_port():
    objects = render("--set", "networkPolicy.enabled=true")
    policies = [it for (kind, _), it in objects.items() if kind == "NetworkPolicy"]
    rules = [rule for it in policies for rule in it["spec"]["ingress"]]
    assert len(policies) == 3
    assert [it["ports"] for it in rules if not it.get("from")] == [[{"port": "players"}]]


def test_each_version_of_the_world_has_its_own_config_map():
    def mounted(text):
        objects = render("--set", rf"world.files.world\.toml={text}")
        [world] = [it for (kind, _), it in objects.items() if kind == "ConfigMap"]
        assert world["immutable"]
        assert list(world["data"].values()) == [text]
        assert "pre-rollback" in world["metadata"]["annotations"]["helm.sh/hook"]
        for component in ("gateway", "node"):
            [volume] = pod(objects, component)["spec"]["volumes"]
            assert volume["configMap"]["name"] == world["metadata"]["name"]
        return world["metadata"]["name"]

    assert mounted("a") == mounted("a") != mounted("b")


def test_rendering_without_a_cluster_invents_no_secrets():
    objects = render()
    assert objects == render()
    assert "Secret" not in {kind for kind, _ in objects}


def test_the_rule_holds_the_alerts_of_the_file_apart_from_those_disabled():
    def spec(*flags):
        objects = render("--set", "prometheusRule.enabled=true", *flags)
        return objects["PrometheusRule", "zoned"]["spec"]

    alerts = yaml.safe_load((ROOT / "deploy/prometheus/alerts.yaml").read_text())
    assert spec() == alerts
    names = [it["alert"] for it in alerts["groups"][0]["rules"]]
    assert [it for it in names if f"`{it}`" not in (ROOT / "docs/deploying.md").read_text()] == []
    [group] = spec("--set", "prometheusRule.disabled={ZonedStoreHasNoReplica}")["groups"]
    names.remove("ZonedStoreHasNoReplica")
    assert [it["alert"] for it in group["rules"]] == names


def test_the_redis_of_the_chart_and_of_compose_loses_no_write():
    chart = render()["StatefulSet", "zoned-redis"]["spec"]
    [container] = chart["template"]["spec"]["containers"]
    compose = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]["redis"]
    safe = {"--appendonly": "yes", "--appendfsync": "always", "--maxmemory-policy": "noeviction"}
    for words in (container["args"], shlex.split(compose["command"])[1:]):
        assert dict(zip(words[::2], words[1::2], strict=True)).items() >= safe.items()
    [claim] = chart["volumeClaimTemplates"]
    assert container["volumeMounts"] == [{"name": claim["metadata"]["name"], "mountPath": "/data"}]
    assert compose["volumes"] == ["redis:/data"]


def test_the_chart_and_compose_name_this_version():
    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version
    assert f"zoned:{version}" in (ROOT / "deploy/compose.yaml").read_text()


def test_an_external_redis_may_list_a_clusters_members():
    url = "rediss://a.example:6379,b.example:6379"
    objects = render("--set-literal", f"externalRedis.url={url}")
    assert variables(pod(objects, "node")["spec"])["ZONED_REDIS"] == url
    assert ("StatefulSet", "zoned-redis") not in objects
