"""The chart's options on a real cluster, the one whose context ZONED_TEST_KUBE_CONTEXT names."""

import json
import os
import secrets

import pytest
from support import CHART, IMAGE, REDIS_IMAGE, ROOT, SMOKE_WORLD, eventually, run

CONTEXT = os.environ.get("ZONED_TEST_KUBE_CONTEXT")
pytestmark = pytest.mark.skipif(not CONTEXT, reason="ZONED_TEST_KUBE_CONTEXT is not set")

WORLD = {str(it.relative_to(SMOKE_WORLD)): it for it in SMOKE_WORLD.rglob("*") if it.is_file()}


class Namespace:
    def __init__(self):
        self.name = f"zoned-test-{secrets.token_hex(3)}"

    def kubectl(self, *args, **options):
        return run("kubectl", "--context", CONTEXT, "--namespace", self.name, *args, **options)

    def helm(self, *args, **options):
        return run("helm", "--kube-context", CONTEXT, "--namespace", self.name, *args, **options)

    def install(self, release, **values):
        def image(name):
            return {"image": dict(zip(["repository", "tag"], name.rsplit(":", 1), strict=True))}

        small = {"replicas": 1, "resources": {"requests": {"cpu": "10m"}}}
        values = {**image(IMAGE), "redis": image(REDIS_IMAGE), **values}
        values |= {it: small | values.get(it, {}) for it in ("gateway", "node")}
        flags = ["--install", "--wait", "--timeout", "3m", "--values", "-"]
        self.helm("upgrade", release, CHART, *flags, input=json.dumps(values))

    def secret(self, name, **data):
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}}
        self.kubectl("create", "--filename", "-", input=json.dumps(secret | {"stringData": data}))

    def zoned(self, release, *args, **options):
        gateway = f"deployment/{release}-gateway"
        return self.kubectl("exec", "-i", gateway, "--", "zoned", *args, **{"input": "", **options})


@pytest.fixture
def kube():
    kube = Namespace()
    kube.kubectl("create", "namespace", kube.name)
    kube.kubectl("label", "namespace", kube.name, "pod-security.kubernetes.io/enforce=restricted")
    yield kube
    print(kube.kubectl("get", "pods,events"))
    kube.kubectl("delete", "namespace", kube.name, "--wait=false")


def test_the_api_server_accepts_every_option(kube):
    # The Prometheus Operator's kinds are not among Kubernetes's own.
    values = ["-f", ROOT / "tests/deploy/every-option.yaml"]
    values += ["--set=serviceMonitor.enabled=false,prometheusRule.enabled=false"]
    objects = kube.helm("template", "zoned", CHART, *values)
    kube.kubectl("create", "--dry-run=server", "--warnings-as-errors", "-f", "-", input=objects)


def test_tls_own_secrets_an_external_redis_and_a_world_in_a_config_map(kube, tmp_path):
    def openssl(*args):
        return run("openssl", *args, cwd=tmp_path)

    new = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    openssl(*new, "-subj", "/CN=authority", "-keyout", "ca.key", "-out", "ca.crt")
    leaf = ["-addext", f"subjectAltName=DNS:zoned-gateway.{kube.name}.svc"]
    leaf += ["-addext", "basicConstraints=CA:FALSE", "-CA", "ca.crt", "-CAkey", "ca.key"]
    openssl(*new, *leaf, "-subj", "/CN=zoned", "-keyout", "tls.key", "-out", "tls.crt")
    files = ["ca.crt", "tls.crt", "tls.key"]
    kube.secret("certificate", **{it: (tmp_path / it).read_text() for it in files})
    kube.secret("keys", keys=openssl("pkey", "-in", "ca.key", "-pubout"))
    keys = ["jwt-secret", "admin-token", "cluster-secret", "redis-password"]
    own = {key: secrets.token_hex(32) for key in keys}
    kube.secret("own", **own)

    # Another release, of which only Redis runs, stands for the external one.
    none = {"replicas": 0}
    kube.install("zoned-other", secrets={"existingSecret": "own"}, gateway=none, node=none)
    kube.secret("redis", url=f"redis://:{own['redis-password']}@zoned-other-redis:6379")
    world = {path: it.read_text().replace('"smoke"', '"mounted"') for path, it in WORLD.items()}
    kube.install(
        "zoned",
        world={"files": world},
        secrets={"existingSecret": "own"},
        playerTokens={"keysSecret": "keys", "audience": "game", "issuer": "backend"},
        tls={"existingSecret": "certificate"},
        externalRedis={"existingSecret": "redis"},
    )
    kube.helm("test", "zoned", "--logs")
    assert json.loads(kube.zoned("zoned", "admin", "--json", "zones"))
    assert json.loads(kube.zoned("zoned", "export").splitlines()[0])["world"] == "mounted"


def test_a_rollback_keeps_the_secrets_and_each_revision_its_own_world(kube):
    def get(kind, path):
        return kube.kubectl("get", kind, "--output", f"jsonpath={{{path}}}")

    def install(name):
        files = {path: it.read_text().replace('"smoke"', f'"{name}"') for path, it in WORLD.items()}
        none = {"replicas": 0}
        kube.install("zoned", world={"files": files}, gateway=none, node=none)
        return get("deployment/zoned-node", "..configMap.name")

    first = install("first")
    content = get(f"configmap/{first}", ".data")
    rotated = {"stringData": {"jwt-secret": secrets.token_hex(32)}}
    kube.kubectl("patch", "secret/zoned", "--patch", json.dumps(rotated))
    secret = get("secret/zoned", ".data")
    assert install("second") != first
    assert get(f"configmap/{first}", ".data") == content

    kube.kubectl("delete", f"configmap/{first}")
    kube.helm("rollback", "zoned", "1")
    assert get("deployment/zoned-node", "..configMap.name") == first
    assert get(f"configmap/{first}", ".data") == content
    assert get("secret/zoned", ".data") == secret

    kube.kubectl("delete", "secret/zoned")
    with pytest.raises(AssertionError, match="new secrets would lock out"):
        install("first")


def test_a_backup_is_restored_as_the_manual_says_and_state_outlasts_an_uninstall(kube):
    def play(line):
        token = kube.zoned("zoned", "token", "ann").strip()
        url = "--url=http://zoned-gateway:7700"
        return json.loads(kube.zoned("zoned", "play", url, "--token", token, input=line))

    def wait_for_no(component):
        selector = f"--selector=app.kubernetes.io/component in ({component})"
        kube.kubectl("wait", "--for=delete", "pod", selector, "--timeout=2m")

    items = [{"key": str(index), "path": f"live/{path}"} for index, path in enumerate(WORLD)]
    sources = [f"--from-file={index}={file}" for index, file in enumerate(WORLD.values())]
    kube.kubectl("create", "configmap", "world", *sources)
    source = {"configMap": {"name": "world", "items": items}}
    quick = {"deregisterSeconds": 0}
    kube.install("zoned", world={**source, "subPath": "live"}, gateway=quick)
    assert play("use cache")["ok"]
    backup = kube.zoned("zoned", "export")
    assert play("walk 7 9")["ok"]
    assert play("use vein")["ok"]

    kube.kubectl("scale", "deployment/zoned-node", "--replicas", "0")
    wait_for_no("node")
    kube.zoned("zoned", "import", "-", "--replace", input=backup)

    secret = kube.kubectl("get", "secret/zoned", "--output", "jsonpath={.data}")
    kube.helm("uninstall", "zoned")
    wait_for_no("gateway, redis")
    kube.install("zoned", world={"volume": source, "subPath": "live"}, gateway=quick)
    assert kube.kubectl("get", "secret/zoned", "--output", "jsonpath={.data}") == secret
    assert eventually(lambda: play("look"))["inventory"] == {"brass_key": 1, "gold": 10}


def test_an_upgrade_migrates_the_first_releases_world_once_its_pods_have_stopped(kube):
    def redis(*lines):
        words = (" ".join(json.dumps(it, ensure_ascii=False) for it in line) for line in lines)
        kube.kubectl("exec", "-i", "zoned-redis-0", "--", "redis-cli", input="\n".join(words))

    values = {"world": {"prefix": "fixture"}, "networkPolicy": {"enabled": True}}
    none = {"replicas": 0}
    kube.install("zoned", gateway=none, node=none, **values)
    keys = (ROOT / "tests/fixtures/0.1.0/redis.jsonl").read_text().splitlines()
    lease = ["zoned:fixture:nodes", "old"]
    redis(*map(json.loads, keys), ["HSET", *lease, "1 32503680000000 0 1 0 3000 old:1"])
    with pytest.raises(AssertionError, match="zoned-migration"):
        kube.install("zoned", migrate=True, **values)
    assert "still running: old" in kube.kubectl("logs", "job/zoned-migration")

    redis(["HDEL", *lease])
    kube.install("zoned", migrate=True, **values)
    player = json.loads(kube.zoned("zoned", "admin", "--json", "player", "ann"))
    assert player["inventory"] == {"gem": 2, "gold": 10, "relic": 1, "ruby": 1}
