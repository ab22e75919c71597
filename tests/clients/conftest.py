"""A `zoned dev` for each test."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

WORLDS = Path(__file__).parents[2] / "services/zoned/worlds"


class Server:
    def __init__(self, world: Path, data: Path) -> None:
        self.address = "127.0.0.1:0"
        self.world = world
        self.data = data
        self.start()

    def start(self) -> None:
        ports = ["--listen", self.address, "--admin-listen", "127.0.0.1:0"]
        zoned = os.environ["ZONED_TEST_BINARY"]
        command = [zoned, "dev", str(self.world), *ports, "--data", str(self.data)]
        self.process = subprocess.Popen(command, env={}, stdout=subprocess.PIPE, text=True)
        for line in self.process.stdout or []:
            if found := re.match(r" +admin +http://(\S+)", line):
                self.admin_address = found.group(1)
            if found := re.match(r"Play in a browser: (http://(\S+)/)", line):
                self.page, self.address = found.groups()
                return
        pytest.fail("the server did not start")

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def world() -> str:
    """The built-in world to serve. A test may name another as a parameter."""
    return "smoke"


@pytest.fixture
def server(world: str, tmp_path: Path) -> Iterator[Server]:
    server = Server(WORLDS / world, tmp_path)
    yield server
    server.kill()
