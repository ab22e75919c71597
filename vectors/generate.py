#!/usr/bin/env python3
"""Writes the vectors beside this file from the formulas in docs/protocol.md."""

import copy
import json
import math
import struct
from fractions import Fraction
from pathlib import Path

NAN, INF, TAU = math.nan, math.inf, math.tau
FIXED = {"u8": "<B", "i8": "<b", "u16": "<H", "i16": "<h", "u32": "<I", "i32": "<i", "bool": "<?"}


def codec(kind, **keys):
    return {"type": kind, **keys}


def varint(n):
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)


def text(s):
    return varint(len(s.encode())) + s.encode()


def rounded(x, low=-INF, high=INF):
    if math.isnan(x):
        return 0
    x = Fraction(min(max(x, low), high))
    return math.floor(abs(x) + Fraction(1, 2)) * (-1 if x < 0 else 1)


def packed(q, bits):
    return (q % 2**bits).to_bytes((bits + 7) // 8, "little")


def ieee(form, nan, v):
    try:
        data = bytes.fromhex(nan) if math.isnan(v) else struct.pack(form, v)
    except OverflowError:
        data = struct.pack(form, math.copysign(INF, v))
    return data, struct.unpack(form, data)[0]


def quat3(v):
    length = math.sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2] + v[3] * v[3])
    v = [c / length for c in v] if 0 < length < INF else [0, 0, 0, 1]
    index = max(range(4), key=lambda i: abs(v[i]))
    sign = -1 if v[index] < 0 else 1
    codes = [rounded(sign * c / math.sqrt(0.5) * 511) for i, c in enumerate(v) if i != index]
    a, b, c = back = [q / 511 * math.sqrt(0.5) for q in codes]
    back.insert(index, math.sqrt(max(0, 1 - (a * a + b * b + c * c))))
    return packed(index + sum(q % 1024 << 2 + 10 * i for i, q in enumerate(codes)), 32), back


def joined(parts):
    return b"".join(data for data, _ in parts), [value for _, value in parts]


def code(c, v, tick=0):
    """The bytes of v, and what they decode to."""
    kind, b = c["type"], c.get("bits", 1)
    top, limit = 2**b - 1, 2 ** (b - 1) - 1
    if kind in FIXED:
        return struct.pack(FIXED[kind], v), v
    if kind.startswith("var_"):
        n = int(v)
        return varint(n if "uint" in kind else 2 * n if n >= 0 else -2 * n - 1), v
    if kind in ("bits", "enum"):
        return packed(v, b), v
    if kind in ("f32", "f16"):
        return ieee("<f", "0000c07f", v) if kind == "f32" else ieee("<e", "007e", v)
    if kind == "quant":
        step = (c["max"] - c["min"]) / 2**b
        q = rounded((v - c["min"]) / step, 0, top)
        return packed(q, b), c["min"] + q * step
    if kind == "unorm":
        q = rounded(v * top, 0, top)
        return packed(q, b), q / top
    if kind == "snorm":
        q = rounded(v * limit, -limit, limit)
        return packed(q, b), q / limit
    if kind == "angle":
        q = 0 if math.isinf(v) else rounded(v * 2**b / TAU)
        q = (q + limit + 1) % 2**b - limit - 1
        return packed(q, b), q * TAU / 2**b
    if kind in ("vec2", "vec3"):
        codes = [rounded(x / c["scale"], -limit, limit) for x in v]
        return joined([(packed(q, b), q * c["scale"]) for q in codes])
    if kind == "quat3":
        return quat3(v)
    if kind == "tick_lo":
        return packed(v, 16), max(0, tick - (tick - v) % 65536)
    if kind == "entity_ref":
        return varint(0 if v is None else v + 1), v
    if kind == "str":
        return text(v), v
    if kind in ("blob", "bytes"):
        return (varint(len(v) // 2) if kind == "blob" else b"") + bytes.fromhex(v), v
    data, values = joined([code(c["of"], item, tick) for item in v])
    return varint(len(v)) + data, values


def codecs():
    tick, widths = 2**32 + 70_000, (8, 16, 24, 32)
    mode = codec("enum", bits=2, names=["idle", "chase", "flee"])
    pair = codec("list", of=codec("i16"), min=1, max=2)
    angles = [0.0, TAU, TAU - 1e-9, TAU - 0.02, math.pi, -math.pi, -1.0, -TAU, 100.5, NAN, INF]
    cases = [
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
        (codec("f16"), [0.1, 1 + 2**-11, 1 + 2**-11 + 2**-40, 1 + 3 * 2**-11, 2**-25, 2**-25 + 2**-70]),
        (codec("f16"), [-6e-8, 65519.999999, 65520.0, -1e300, -INF, NAN]),
        *((codec("quant", min=-10.0, max=54.0, bits=b), [-10.0, -9.875, 0.0, 1.23, 54.0, -11.0, INF, NAN]) for b in widths),
        *((codec("unorm", bits=b), [0.0, 0.5, 0.7, 1.0, -1.0, 2.0, NAN]) for b in widths),
        *((codec("snorm", bits=b), [0.0, 0.5, -0.5, 1.0, -1.0, -3.0, NAN]) for b in widths),
        *((codec("angle", bits=b), angles) for b in widths),
        *((codec("vec2", scale=0.25, bits=b), [[0.125, -0.125], [1e12, -1e12]]) for b in widths),
        (codec("vec3", scale=0.01, bits=16), [[1.234, -5.678, NAN]]),
        (codec("quat3"), [[0.0, 0.0, 0.0, 1.0], [0.5, -0.5, 0.5, -0.5], [1.0, -3.0, 2.0, 0.5], [1.0, 0.0, 1.0, 0.0], [0.0] * 4, [NAN] * 4]),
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


def archetype(name, max_speed, *rows):
    fields = [
        {"name": field, "section": section, "group": group, "codec": c}
        for section, group, members in rows
        for field, c in members.items()
    ]
    motion = {"motion": {"max_speed": max_speed, "bits": 16}} if max_speed else {}
    return {"name": name, **motion, "fields": fields}


def list_of(of, low=0, high=2**32 - 1):
    return codec("list", of=of, min=low, max=high)


F32, U32, U64, NAME = codec("f32"), codec("var_uint"), codec("var_uint64"), codec("str", max=128)
YAW, HEIGHTS, FOOTPRINT = codec("angle", bits=8), list_of(F32, 2, 2), list_of(F32, 0, 3)
PATH_MODE = codec("enum", bits=2, names=["once", "loop", "ping_pong"])
ARCHETYPES = [
    archetype(
        "player", 12.0,
        ("enter", 0, {"name": NAME}),
        ("public", 0, {"yaw": YAW}),
        ("public", 1, {"radius": F32}),
        ("owner", 0, {"steered": U32, "corrected": U32}),
        ("owner", 1, {"speed": F32, "world_states": U32, "layers": U32, "heights": HEIGHTS}),
        ("owner", 2, {"items": list_of(NAME), "counts": list_of(U64)}),
    ),
    archetype(
        "object", None,
        ("enter", 0, {"placement": NAME, "definition": NAME, "footprint": FOOTPRINT, "layer": codec("u8")}),
        ("enter", 0, {"heights": HEIGHTS, "path": list_of(F32), "path_speed": F32, "path_mode": PATH_MODE}),
        ("public", 0, {"state": NAME, "value": codec("var_int"), "revision": U64, "stamp_ms": U64, "respawn_at_ms": U64}),
    ),
    archetype("entity", 12.0, ("public", 0, {"yaw": YAW}), ("public", 1, {"footprint": FOOTPRINT})),
    archetype(
        "creature", 12.0,
        ("enter", 0, {"aggro": codec("f16")}),
        ("public", 0, {"mode": codec("u8")}),
        ("public", 1, {"hp": codec("unorm", bits=8)}),
        ("owner", 0, {"order": codec("entity_ref")}),
    ),
]
MIN, MAX = [0.0, -8192.0, 0.0], [64.0, 8192.0, 32.0]


def look(variant, prompt, present):
    flags = {"solid": False, "interactable": present, "present": present}
    return {"visual_variant": variant, "prompt": prompt, "verbs": ["use"] if present else [], **flags}


CONTENT = {
    "map": "town",
    "world_states": [],
    "walls": [
        {"layer": 0, "world_states": 2**32 - 1, "heights": [None, None],
         "shapes": [{"type": "box", "min": [20.0, 0.0], "max": [21.0, 9.0]}]},
    ],
    "portals": [],
    "definitions": {
        "herb": {"label": "Herb", "kind": "pickup", "reach": 2.0, "initial_state": "available", "initial_value": 0,
                 "states": {"available": look("leafy", "Pick", True), "claimed": look("", "", False)}},
    },
}


class Session:
    """Writes records, and keeps the view that a client has after them."""

    def __init__(self):
        self.frames, self.entities, self.tick, self.clock = [], {}, 0, None

    def frame(self, about, gap, *records):
        self.tick += gap
        data = varint(gap) + b"".join(record() for record in records)
        view = {"tick": self.tick, "time_ms": self.clock[1] + (self.tick - self.clock[0]) * 50}
        view["entities"] = copy.deepcopy(self.entities)
        self.frames.append({"about": about, "hex": data.hex(), "view": view})

    def header(self, tick, now_ms):
        self.entities, self.tick, self.clock = {}, tick, (tick, now_ms)
        names = text("town") + text("schema-1") + text("content-1")
        return varint(tick) + varint(now_ms) + varint(50) + names + struct.pack("<6f", *MIN, *MAX) + varint(0)

    def time(self, now_ms):
        self.clock = (self.tick, now_ms)
        return varint(5) + varint(now_ms)

    def axes(self, entity, at, velocity, axes):
        """The position on those axes, and then the velocity if there is one."""
        it, scale = self.entities[entity], 12.0 / 32767
        parts = [code(codec("quant", min=MIN[a], max=MAX[a], bits=24), at[a]) for a in axes]
        speeds = [code(codec("vec2", scale=scale, bits=16), [velocity[a]]) for a in axes if velocity]
        for a, (_, value) in zip(axes, parts):
            it["origin"][a] = value
        for a, (_, [value]) in zip(axes, speeds):
            it["velocity"][a] = value
        return joined(parts + speeds)[0]

    def flat(self, entity, at, velocity, age=0):
        self.entities[entity].update(origin=[0.0] * 3, velocity=[0.0] * 3, start=self.tick - age)
        return self.axes(entity, at, velocity, (0, 2))

    def segment(self, entity, at, velocity, age):
        raised = at[1] != 0 or velocity[1] != 0
        data = varint(age * 2 + raised) + self.flat(entity, at, velocity, age)
        return data + (self.axes(entity, at, velocity, (1,)) if raised else b"")

    def fields(self, entity, values):
        it = self.entities[entity]
        named = next(a for a in ARCHETYPES if a["name"] == it["archetype"])["fields"]
        named = [field for field in named if field["name"] in values]
        data, decoded = joined([code(field["codec"], values[field["name"]]) for field in named])
        it["fields"].update(zip((field["name"] for field in named), decoded))
        return data

    def enter(self, entity, number, at, velocity, age, **values):
        still = {"origin": [0.0] * 3, "velocity": [0.0] * 3, "start": self.tick}
        self.entities[entity] = {"archetype": ARCHETYPES[number]["name"], **still, "fields": {}}
        place = self.segment(entity, at, velocity, age) if velocity else self.axes(entity, at, None, (0, 1, 2))
        return varint(0) + varint(entity) + bytes([number]) + place + self.fields(entity, values)

    def leave(self, entity):
        del self.entities[entity]
        return varint(1) + varint(entity)

    def change(self, entity, mask, **values):
        return varint(8 + mask) + varint(entity) + self.fields(entity, values)

    def owner(self, entity, mask, **values):
        return varint(4) + varint(entity) + bytes([mask]) + self.fields(entity, values)

    def disown(self, entity):
        del self.entities[entity]["fields"]["order"]
        return self.owner(entity, 0)


def session():
    s, rest, now = Session(), (0, 0, 0), 1_800_000_000_000
    ann = lambda: s.enter(0, 0, (16, 0, 8), rest, 0, name="zoë", yaw=0.0, radius=0.4)
    body = {"speed": 6.0, "world_states": 2**32 - 1, "layers": 2**32 - 1, "heights": [-INF, INF]}
    own = lambda: s.owner(0, 7, steered=0, corrected=0, **body, items=[], counts=[])
    placed = {"placement": "mint", "definition": "herb", "footprint": [0.5], "layer": 0, "heights": [-INF, INF]}
    still = {"path": [], "path_speed": 0.0, "path_mode": 0}
    record = lambda state, revision, respawn: {
        "state": state, "value": 0, "revision": str(revision), "stamp_ms": "0", "respawn_at_ms": str(respawn)}
    herb = lambda: s.enter(1, 1, (17.5, 0, 8), None, 0, **placed, **still, **record("available", 0, 0))

    s.frame("a reset", 0, lambda: s.header(2**32 - 2, now), ann, own, herb)
    s.frame("the avatar starts to walk", 1,
            lambda: varint(2) + varint(0) + s.flat(0, (16.25, 0, 8), (5, 0, 0)),
            lambda: s.owner(0, 1, steered=1, corrected=0))
    s.frame("a flying creature comes into view", 2,
            lambda: s.enter(2, 3, (30.25, 2.125, 20), (-5, 2.5, 0), 1, aggro=7.3, mode=1, hp=1.0))
    s.frame("the avatar stops and the creature is hurt", 1,
            lambda: varint(2) + varint(0) + s.flat(0, (16.75, 0, 8), rest),
            lambda: s.change(2, 2, hp=0.3))
    s.frame("the creature hovers and is tamed", 1,
            lambda: varint(3) + varint(2) + s.segment(2, (29.75, 2.375, 20), rest, 0),
            lambda: s.change(2, 3, mode=2, hp=0.5), lambda: s.owner(2, 1, order=1))
    s.frame("the herb is picked, and respawns in a minute", 1,
            lambda: s.owner(0, 4, items=["mint"], counts=[str(2**64 - 1)]),
            lambda: s.change(1, 1, **record("claimed", 1, now + 60_000)))
    s.frame("the zone has stalled, and the creature runs wild", 1,
            lambda: s.time(now + 1000), lambda: s.disown(2))
    s.frame("the creature leaves", 1, lambda: s.leave(2))
    s.frame("a heartbeat", 40)
    s.frame("a reset to an earlier tick", 0, lambda: s.header(1, now + 9000), ann, own)

    first = s.frames[0]["hex"]
    damaged = {
        "it is empty": "",
        "it is cut short": "010200",
        "the kind is unknown": "010600",
        "a change has no groups": "010800",
        "the entity is unknown": "010109",
        "the archetype is unknown": "01000509",
        "an entity enters twice": "01000002" + "00" * 13,
        "an object moves": "010201" + "00" * 10,
        "a segment starts before tick 0": "010300" + varint(2**40).hex() + "00" * 10,
        "a public group has no fields": "010c00",
        "an owner group has no fields": "01040008",
        "the avatar leaves": "010100",
        "the schema is unknown": first.replace(b"schema-1".hex(), b"schema-2".hex()),
        "the bounds are empty": first.replace(struct.pack("<3f", *MAX).hex(), struct.pack("<3f", *MIN).hex()),
    }
    return {
        "documents": {"schema-1": {"archetypes": ARCHETYPES}, "content-1": CONTENT},
        "frames": s.frames,
        "damaged": [{"about": about, "hex": data} for about, data in damaged.items()],
    }


def paths():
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
    cases = [{"path_mode": m, "stamp_ms": stamp, "now_ms": now, "at": at} for m, stamp, now, at in rows]
    return {"path": points, "path_speed": 2.0, "cases": cases}


def plain(value):
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value


def lines(value):
    """One case to a line."""
    if not isinstance(value, list) or not isinstance(value[0], dict):
        return json.dumps(value)
    return "[\n" + ",\n".join("  " + json.dumps(item) for item in value) + "\n]"


for make in (codecs, session, paths):
    entries = ",\n".join(f'"{key}": {lines(value)}' for key, value in plain(make()).items())
    Path(__file__).with_name(f"{make.__name__}.json").write_text("{\n" + entries + "\n}\n")
