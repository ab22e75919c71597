"""These tests need the images and programs that scripts/test-deployment prepares."""

import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
CHART = ROOT / "helm/zoned"
SMOKE_WORLD = ROOT / "services/zoned/worlds/smoke"

IMAGE = os.environ.get("ZONED_IMAGE", "zoned:local")
REDIS_IMAGE = "zoned-redis:local"
PROMETHEUS_IMAGE = "zoned-prometheus:local"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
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
