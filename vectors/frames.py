"""A session's frames, by the grammar of docs/protocol.md."""

import copy
import struct
from collections.abc import Callable, Sequence
from typing import Any

from formulas import INF, Json, code, codec, joined, text, varint

Vec3 = tuple[float, float, float]


def archetype(name: str, max_speed: float | None, *rows: tuple[str, int, Json]) -> Json:
    fields = [
        {"name": field, "section": section, "group": group, "codec": c}
        for section, group, members in rows
        for field, c in members.items()
    ]
    motion = {"motion": {"max_speed": max_speed, "bits": 16}} if max_speed else {}
    return {"name": name, **motion, "fields": fields}


def list_of(of: Json, low: int = 0, high: int = 2**32 - 1) -> Json:
    return codec("list", of=of, min=low, max=high)


F32, U32, U64, NAME = codec("f32"), codec("var_uint"), codec("var_uint64"), codec("str", max=128)
YAW, HEIGHTS, FOOTPRINT = codec("angle", bits=8), list_of(F32, 2, 2), list_of(F32, 0, 3)
PATH_MODE = codec("enum", bits=2, names=["once", "loop", "ping_pong"])
ARCHETYPES = [
    archetype(
        "player",
        12.0,
        ("enter", 0, {"name": NAME}),
        ("public", 0, {"yaw": YAW}),
        ("public", 1, {"radius": F32}),
        ("owner", 0, {"steered": U32, "corrected": U32}),
        ("owner", 1, {"speed": F32, "world_states": U32, "layers": U32, "heights": HEIGHTS}),
        ("owner", 2, {"items": list_of(NAME), "counts": list_of(U64)}),
    ),
    archetype(
        "object",
        None,
        (
            "enter",
            0,
            {"placement": NAME, "definition": NAME, "footprint": FOOTPRINT, "layer": codec("u8")},
        ),
        (
            "enter",
            0,
            {"heights": HEIGHTS, "path": list_of(F32), "path_speed": F32, "path_mode": PATH_MODE},
        ),
        (
            "public",
            0,
            {
                "state": NAME,
                "value": codec("var_int"),
                "revision": U64,
                "stamp_ms": U64,
                "respawn_at_ms": U64,
            },
        ),
    ),
    archetype("entity", 12.0, ("public", 0, {"yaw": YAW}), ("public", 1, {"footprint": FOOTPRINT})),
    archetype(
        "creature",
        12.0,
        ("enter", 0, {"aggro": codec("f16")}),
        ("public", 0, {"mode": codec("u8")}),
        ("public", 1, {"hp": codec("unorm", bits=8)}),
        ("owner", 0, {"order": codec("entity_ref")}),
    ),
]
MIN, MAX = [0.0, -8192.0, 0.0], [64.0, 8192.0, 32.0]


def look(variant: str, prompt: str, present: bool) -> Json:
    flags = {"solid": False, "interactable": present, "present": present}
    return {
        "visual_variant": variant,
        "prompt": prompt,
        "verbs": ["use"] if present else [],
        **flags,
    }


CONTENT = {
    "map": "town",
    "world_states": [],
    "walls": [
        {
            "layer": 0,
            "world_states": 2**32 - 1,
            "heights": [None, None],
            "shapes": [{"type": "box", "min": [20.0, 0.0], "max": [21.0, 9.0]}],
        },
    ],
    "portals": [],
    "definitions": {
        "herb": {
            "label": "Herb",
            "kind": "pickup",
            "reach": 2.0,
            "initial_state": "available",
            "initial_value": 0,
            "states": {"available": look("leafy", "Pick", True), "claimed": look("", "", False)},
        },
    },
}

DOCUMENTS = {"schema-1": {"archetypes": ARCHETYPES}, "content-1": CONTENT}
LEVEL = {"content-2": {**CONTENT, "map": "keep", "has_terrain": True, "walls": []}}


def record_fields(state: str, revision: int, respawn_at_ms: int) -> Json:
    return {
        "state": state,
        "value": 0,
        "revision": str(revision),
        "stamp_ms": "0",
        "respawn_at_ms": str(respawn_at_ms),
    }


class Session:
    """Writes records, and keeps the view that a client has after them."""

    def __init__(self) -> None:
        self.frames: list[Json] = []
        self.entities: dict[int, Json] = {}
        self.tick, self.clock = 0, (0, 0)

    def frame(self, about: str, gap: int, *records: Callable[[], bytes]) -> None:
        self.tick += gap
        data = varint(gap) + b"".join(record() for record in records)
        view: Json = {
            "tick": self.tick,
            "time_ms": self.clock[1] + (self.tick - self.clock[0]) * 50,
        }
        view["entities"] = copy.deepcopy(self.entities)
        self.frames.append({"about": about, "hex": data.hex(), "view": view})

    def header(
        self, tick: int, now_ms: int, zone: str = "town", content: str = "content-1"
    ) -> bytes:
        self.entities, self.tick, self.clock = {}, tick, (tick, now_ms)
        names = text(zone) + text("schema-1") + text(content)
        return (
            varint(tick)
            + varint(now_ms)
            + varint(50)
            + names
            + struct.pack("<6f", *MIN, *MAX)
            + varint(0)
        )

    def time(self, now_ms: int) -> bytes:
        self.clock = (self.tick, now_ms)
        return varint(5) + varint(now_ms)

    def axes(self, entity: int, at: Vec3, velocity: Vec3 | None, axes: Sequence[int]) -> bytes:
        """The position on those axes, and then the velocity if there is one."""
        it, scale = self.entities[entity], 12.0 / 32767
        parts = [code(codec("quant", min=MIN[a], max=MAX[a], bits=24), at[a]) for a in axes]
        speeds = [
            code(codec("vec2", scale=scale, bits=16), [velocity[a]]) for a in axes if velocity
        ]
        for a, (_, value) in zip(axes, parts, strict=True):
            it["origin"][a] = value
        for a, (_, [value]) in zip(axes, speeds, strict=False):
            it["velocity"][a] = value
        return joined(parts + speeds)[0]

    def flat(self, entity: int, at: Vec3, velocity: Vec3, age: int = 0) -> bytes:
        self.entities[entity].update(origin=[0.0] * 3, velocity=[0.0] * 3, start=self.tick - age)
        return self.axes(entity, at, velocity, (0, 2))

    def segment(self, entity: int, at: Vec3, velocity: Vec3, age: int) -> bytes:
        raised = at[1] != 0 or velocity[1] != 0
        data = varint(age * 2 + raised) + self.flat(entity, at, velocity, age)
        return data + (self.axes(entity, at, velocity, (1,)) if raised else b"")

    def fields(self, entity: int, values: Json) -> bytes:
        it = self.entities[entity]
        named = next(a for a in ARCHETYPES if a["name"] == it["archetype"])["fields"]
        named = [field for field in named if field["name"] in values]
        data, decoded = joined([code(field["codec"], values[field["name"]]) for field in named])
        it["fields"].update(zip((field["name"] for field in named), decoded, strict=True))
        return data

    def enter(
        self, entity: int, number: int, at: Vec3, velocity: Vec3 | None, age: int, **values: Any
    ) -> bytes:
        still = {"origin": [0.0] * 3, "velocity": [0.0] * 3, "start": self.tick}
        self.entities[entity] = {"archetype": ARCHETYPES[number]["name"], **still, "fields": {}}
        place = (
            self.segment(entity, at, velocity, age)
            if velocity
            else self.axes(entity, at, None, (0, 1, 2))
        )
        return varint(0) + varint(entity) + bytes([number]) + place + self.fields(entity, values)

    def leave(self, entity: int) -> bytes:
        del self.entities[entity]
        return varint(1) + varint(entity)

    def change(self, entity: int, mask: int, **values: Any) -> bytes:
        return varint(8 + mask) + varint(entity) + self.fields(entity, values)

    def owner(self, entity: int, mask: int, **values: Any) -> bytes:
        return varint(4) + varint(entity) + bytes([mask]) + self.fields(entity, values)

    def disown(self, entity: int) -> bytes:
        del self.entities[entity]["fields"]["order"]
        return self.owner(entity, 0)

    def herb(self, entity: int) -> bytes:
        placed = {"placement": "mint", "definition": "herb", "footprint": [0.5], "layer": 0}
        still = {"heights": [-INF, INF], "path": [], "path_speed": 0.0, "path_mode": 0}
        fields: Json = {**placed, **still, **record_fields("available", 0, 0)}
        return self.enter(entity, 1, (17.5, 0, 8), None, 0, **fields)

    def record(self, entity: int, state: str, revision: int, respawn_at_ms: int) -> bytes:
        return self.change(entity, 1, **record_fields(state, revision, respawn_at_ms))


def session() -> Json:
    s, rest, now = Session(), (0, 0, 0), 1_800_000_000_000

    def ann() -> bytes:
        return s.enter(0, 0, (16, 0, 8), rest, 0, name="zoë", yaw=0.0, radius=0.4)

    body = {"speed": 6.0, "world_states": 2**32 - 1, "layers": 2**32 - 1, "heights": [-INF, INF]}

    def own() -> bytes:
        return s.owner(0, 7, steered=0, corrected=0, **body, items=[], counts=[])

    s.frame("a reset", 0, lambda: s.header(2**32 - 2, now), ann, own, lambda: s.herb(1))
    s.frame(
        "the avatar starts to walk",
        1,
        lambda: varint(2) + varint(0) + s.flat(0, (16.25, 0, 8), (5, 0, 0)),
        lambda: s.owner(0, 1, steered=1, corrected=0),
    )
    s.frame(
        "a flying creature comes into view",
        2,
        lambda: s.enter(2, 3, (30.25, 2.125, 20), (-5, 2.5, 0), 1, aggro=7.3, mode=1, hp=1.0),
    )
    s.frame(
        "the avatar stops and the creature is hurt",
        1,
        lambda: varint(2) + varint(0) + s.flat(0, (16.75, 0, 8), rest),
        lambda: s.change(2, 2, hp=0.3),
    )
    s.frame(
        "the creature hovers and is tamed",
        1,
        lambda: varint(3) + varint(2) + s.segment(2, (29.75, 2.375, 20), rest, 0),
        lambda: s.change(2, 3, mode=2, hp=0.5),
        lambda: s.owner(2, 1, order=1),
    )
    s.frame(
        "the herb is picked, and respawns in a minute",
        1,
        lambda: s.owner(0, 4, items=["mint"], counts=[str(2**64 - 1)]),
        lambda: s.record(1, "claimed", 1, now + 60_000),
    )
    s.frame(
        "the zone has stalled, and the creature runs wild",
        1,
        lambda: s.time(now + 1000),
        lambda: s.disown(2),
    )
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
        "the bounds are empty": first.replace(
            struct.pack("<3f", *MAX).hex(), struct.pack("<3f", *MIN).hex()
        ),
    }
    return {
        "documents": DOCUMENTS,
        "frames": s.frames,
        "damaged": [{"about": about, "hex": data} for about, data in damaged.items()],
    }
