"""The admin API as grpcurl finds it, with nothing but reflection."""

import json
import re
import subprocess
from pathlib import Path

CONTRACT = Path(__file__).parents[2] / "proto/zoned/v1/admin.proto"


def grpcurl(*args):
    return subprocess.run(
        ["grpcurl", "-plaintext", *args], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def test_grpcurl_lists_the_api_and_resets_a_zone(server):
    def call(method, **request):
        return json.loads(grpcurl("-d", json.dumps(request), server.admin_address, method))

    assert "zoned.v1.AdminService" in grpcurl(server.admin_address, "list").split()
    methods = {
        f"zoned.v1.AdminService.{it}" for it in re.findall(r"rpc (\w+)", CONTRACT.read_text())
    }
    assert set(grpcurl(server.admin_address, "list", "zoned.v1.AdminService").split()) == methods
    assert call("grpc.health.v1.Health/Check") == {"status": "SERVING"}

    crate = {"zone": "town", "placement": "crate"}
    assert call("zoned.v1.AdminService/SetValue", **crate, value=0)["state"] == "destroyed"
    assert call("zoned.v1.AdminService/ResetZone", zone="town") == {"reset": 1}
    assert call("zoned.v1.AdminService/GetObject", **crate)["object"]["state"] == "intact"
