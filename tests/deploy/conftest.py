import pytest
from support import compose, eventually, zoned


@pytest.fixture(scope="module")
def cluster():
    """The Compose cluster, without Grafana."""
    try:
        compose("up", "--detach", "gateway", "node-a", "node-b", "prometheus")
        eventually(lambda: zoned("admin", "zones"))
        yield
    finally:
        print(compose("logs", "--tail", "30"))
        compose("down", "--volumes", "--timeout", "1")
