#!/usr/bin/env python3
"""Writes the vectors beside this file, or into the folder that it is given."""

import json
import math
import sys
from pathlib import Path
from typing import Any

import motion
import sessions
from formulas import INF, NAN, TAU, Json, code, codec
from frames import DOCUMENTS, LEVEL, session


def codecs() -> Json:
    tick, widths = 2**32 + 70_000, (8, 16, 24, 32)
    mode = codec("enum", bits=2, names=["idle", "chase", "flee"])
    pair = codec("list", of=codec("i16"), min=1, max=2)
    angles = [0.0, TAU, TAU - 1e-9, TAU - 0.02, math.pi, -math.pi, -1.0, -TAU, 100.5, NAN, INF]
    cases: list[tuple[Json, list[Any]]] = [
        (codec("bool"), [False, True]),
        *((codec(f"u{b}"), [0, 2**b - 1]) for b in (8, 16, 32)),
        *((codec(f"i{b}"), [-(2 ** (b - 1)), -1, 2 ** (b - 1) - 1]) for b in (8, 16, 32)),
        (codec("var_uint"), [0, 127, 128, 2**32 - 1]),
        (codec("var_int"), [0, -1, 1, -65, 2**31 - 1, -(2**31)]),
        (codec("var_uint64"), [str(n) for n in (0, 2**53 + 1, 2**64 - 1)]),
        (codec("var_int64"), [str(n) for n in (-1, 2**63 - 1, -(2**63))]),
        *((codec("bits", bits=b), [0, 2**b - 1]) for b in (1, 11, 32)),
        (mode, [0, 2]),
        (codec("f32"), [0.1, -2.5, 1e39, NAN]),
        # The third is just above a tie, which a detour through f32 would land on.
        (
            codec("f16"),
            [0.1, 1 + 2**-11, 1 + 2**-11 + 2**-40, 1 + 3 * 2**-11, 2**-25, 2**-25 + 2**-70],
        ),
        (codec("f16"), [-6e-8, 65519.999999, 65520.0, -1e300, -INF, NAN]),
        *(
            (
                codec("quant", min=-10.0, max=54.0, bits=b),
                [-10.0, -9.875, 0.0, 1.23, 54.0, -11.0, INF, NAN],
            )
            for b in widths
        ),
        *((codec("unorm", bits=b), [0.0, 0.5, 0.7, 1.0, -1.0, 2.0, NAN]) for b in widths),
        *((codec("snorm", bits=b), [0.0, 0.5, -0.5, 1.0, -1.0, -3.0, NAN]) for b in widths),
        *((codec("angle", bits=b), angles) for b in widths),
        *((codec("vec2", scale=0.25, bits=b), [[0.125, -0.125], [1e12, -1e12]]) for b in widths),
        (codec("vec3", scale=0.01, bits=16), [[1.234, -5.678, NAN]]),
        (
            codec("quat3"),
            [
                [0.0, 0.0, 0.0, 1.0],
                [0.5, -0.5, 0.5, -0.5],
                [1.0, -3.0, 2.0, 0.5],
                [1.0, 0.0, 1.0, 0.0],
                [0.0] * 4,
                [NAN] * 4,
            ],
        ),
        (codec("tick_lo"), [tick, tick - 1, tick - 65_535, tick - 65_536]),
        (codec("entity_ref"), [None, 0, 300, 2**32 - 1]),
        (codec("str", max=8), ["", "zoë", "\ufeffbom"]),
        (codec("blob", max=4), ["", "00ff10"]),
        (codec("bytes", length=2), ["beef"]),
        (pair, [[-2], [1, 300]]),
    ]
    values = []
    for c, inputs in cases:
        for v in inputs:
            data, back = code(c, v, tick)
            values.append({"codec": c, "input": v, "hex": data.hex(), "decodes": back})
    invalid = [
        (codec("bool"), "02"),
        (codec("u16"), "01"),
        (codec("var_uint"), "8080808010"),
        (codec("var_uint64"), "ffffffffffffffffff02"),
        (codec("var_uint64"), "8080808080808080808000"),
        (codec("bits", bits=11), "0008"),
        (mode, "03"),
        (codec("entity_ref"), "8180808010"),
        (codec("str", max=8), "01ff"),
        (codec("str", max=1), "026869"),
        (codec("blob", max=2**32 - 1), "ffffffff0f00"),
        (pair, "00"),
        (pair, "03000000000000"),
        (codec("list", of=codec("u8"), min=0, max=2**32 - 1), "ffffffff0f00"),
    ]
    return {"tick": tick, "values": values, "invalid": [{"codec": c, "hex": h} for c, h in invalid]}


def paths() -> Json:
    """Legs of 3 and 4 units, and 5 back to the start."""
    points = [0.0, 0.0, 0.0, 3.0, 0.0, 0.0, 3.0, 4.0, 0.0]
    rows = [
        ("once", 0, 9000, [0, 0, 0]),
        ("once", 1000, 500, [0, 0, 0]),
        ("once", 1000, 2000, [2, 0, 0]),
        ("once", 1000, 5750, [3, 4, 0]),
        ("loop", 1000, 5750, [1.5, 2, 0]),
        ("loop", 1000, 84_000_005_750, [1.5, 2, 0]),
        ("ping_pong", 1000, 5750, [3, 1.5, 0]),
        ("ping_pong", 1000, 84_000_005_750, [3, 1.5, 0]),
    ]
    cases = [
        {"path_mode": m, "stamp_ms": stamp, "now_ms": now, "at": at} for m, stamp, now, at in rows
    ]
    return {"path": points, "path_speed": 2.0, "cases": cases}


def scenarios() -> Json:
    written = []
    for write in sessions.SCENARIOS + motion.SCENARIOS:
        script = write()
        about = {"name": write.__name__, "about": write.__doc__}
        written.append({**about, "credential": script.credential, "steps": script.steps})
    return {"documents": DOCUMENTS | LEVEL, "scenarios": written}


def plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value


def lines(value: Any) -> str:
    """One case, or one step of a scenario, to a line."""
    if isinstance(value, dict) and "steps" in value:
        rest = {key: item for key, item in value.items() if key != "steps"}
        return f'{json.dumps(rest)[:-1]}, "steps": {lines(value["steps"])}}}'
    if not isinstance(value, list) or not isinstance(value[0], dict):
        return json.dumps(value)
    return "[\n" + ",\n".join("  " + lines(item) for item in value) + "\n]"


folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
for make in (codecs, session, paths, scenarios):
    entries = ",\n".join(f'"{key}": {lines(value)}' for key, value in plain(make()).items())
    (folder / f"{make.__name__}.json").write_text("{\n" + entries + "\n}\n")
