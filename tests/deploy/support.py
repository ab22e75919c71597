"""These tests need the images and programs that scripts/test-deployment prepares."""

import os
import secrets
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
CHART = ROOT / "helm/zoned"
SMOKE_WORLD = ROOT / "services/zoned/worlds/smoke"

IMAGE = os.environ.get("ZONED_IMAGE", "zoned:local")
REDIS_IMAGE = "zoned-redis:local"
PROMETHEUS_IMAGE = "zoned-prometheus:local"

SECRETS = ["ZONED_JWT_SECRET", "ZONED_ADMIN_TOKEN", "ZONED_CLUSTER_SECRET", "REDIS_PASSWORD"]
ENVIRONMENT = {
    **os.environ,
    **{name: secrets.token_hex(32) for name in SECRETS},
    **{f"{name}_ADDRESS": "127.0.0.1:0" for name in ["PLAYERS", "ADMIN", "PROMETHEUS"]},
    "COMPOSE_FILE": str(ROOT / "deploy/compose.yaml"),
    "COMPOSE_PROJECT_NAME": f"zoned-test-{os.getpid()}",
    "COMPOSE_PROFILES": "monitoring",
    "ZONED_IMAGE": IMAGE,
    "REDIS_IMAGE": REDIS_IMAGE,
    "PROMETHEUS_IMAGE": PROMETHEUS_IMAGE,
}


def run(*command, **options):
    done = subprocess.run(
        command, check=False, capture_output=True, text=True, timeout=600, **options
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def eventually(ask):
    """Waits until `ask` stops failing, and returns its answer."""
    deadline = time.monotonic() + 120
    while True:
        try:
            return ask()
        except (AssertionError, OSError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


def compose(*args, **options):
    return run("docker-compose", *args, env=ENVIRONMENT, **options)


def zoned(*args, **options):
    return compose("exec", "-T", "gateway", "zoned", *args, **options)
