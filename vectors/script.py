"""The steps of a scenario, as README.md describes them."""

import base64
from collections.abc import Callable
from typing import Any

from formulas import INF, Json, varint
from frames import DOCUMENTS, Session, Vec3

START_MS = 1_800_000_000_000
START_TICK = 100
AVATAR, HERB, CREATURE = 0, 1, 2
STILL = (0, 0, 0)

Record = Callable[[], bytes]


def hello(**more: Any) -> Json:
    credential = {} if "token" in more else {"name": "ann"}
    wishes = {"wantsItems": True, "wantsPatches": True}
    return {"hello": {"protocolVersion": 1, **credential, **more, **wishes}}


def resuming_hello(**more: Any) -> Json:
    return hello(**more, resumeLogin="first", knownDocuments=sorted(DOCUMENTS))


def use_request(number: int, placement: str = "mint") -> Json:
    return {"request": {"number": number, "interact": {"placement": placement}, "zone": "town"}}


def game_message(kind: str, text: str) -> Json:
    return {"game": {"kind": kind, "payload": base64.b64encode(text.encode()).decode()}}


class Script:
    """Writes one scenario. It plays the server, so it knows what the frames so far have said."""

    def __init__(self, credential: Json | None = None) -> None:
        self.credential = credential or {"name": "ann"}
        self.steps: list[Json] = []
        self.server = Session()

    def step(self, **steps: Any) -> None:
        """Adds a step for each keyword, in order."""
        self.steps += [{kind: value} for kind, value in steps.items()]

    def join(self, at: Vec3 = (16, 0, 8), *records: Record) -> None:
        self.step(accept=True, sent=[hello(**self.credential)])
        self.welcome()
        for name in DOCUMENTS:
            self.step(document=name)
        self.reset_frame("town", START_TICK, at, self.herb, *records)
        self.step(status="playing", heard=["bound mint available"])

    def welcome(self) -> None:
        self.step(receive={"welcome": {"protocolVersion": 1, "player": "ann", "login": "first"}})

    def rejoin(self) -> None:
        """Answers the hello of a client that resumes."""
        self.welcome()
        self.reset_frame("town", 1000, (16, 0, 8), self.herb)
        self.step(status="playing")

    def measure_round_trip(self, ms: int) -> None:
        self.step(wait=ms, receive={"pong": {"number": 1}}, round_trip_ms=ms)

    def reply(self, number: int, **outcome: Any) -> None:
        self.step(receive={"reply": {"number": number, **outcome}})

    def frame(self, tick: int, *records: Record) -> None:
        self.write(tick - self.server.tick, *records)

    def patch(self, gap: int, *records: Record) -> None:
        data = varint(gap) + b"".join(record() for record in records)
        self.step(receive={"patch": base64.b64encode(data).decode()})

    def reset_frame(
        self, zone: str, tick: int, at: Vec3, *records: Record, content: str = "content-1"
    ) -> None:
        server, everything = self.server, 2**32 - 1
        body = {"speed": 6.0, "world_states": everything, "layers": everything}
        self.write(
            0,
            lambda: server.header(tick, START_MS + 50 * (tick - START_TICK), zone, content),
            lambda: server.enter(AVATAR, 0, at, STILL, 0, name="ann", yaw=0.0, radius=0.4),
            lambda: server.owner(
                AVATAR, 7, steered=0, corrected=0, **body, heights=[-INF, INF], items=[], counts=[]
            ),
            *records,
        )

    def write(self, gap: int, *records: Record) -> None:
        self.server.frame("", gap, *records)
        self.step(frame=self.server.frames[-1]["hex"])

    def herb(self) -> bytes:
        return self.server.herb(HERB)

    def herb_becomes(self, state: str, revision: int, respawn_at_ms: int = 0) -> Record:
        return lambda: self.server.record(HERB, state, revision, respawn_at_ms)

    def creature(self, at: Vec3, velocity: Vec3) -> Record:
        return lambda: self.server.enter(CREATURE, 3, at, velocity, 0, aggro=1.0, mode=0, hp=1.0)

    def turn(self, entity: int, at: Vec3, velocity: Vec3) -> Record:
        return lambda: varint(2) + varint(entity) + self.server.flat(entity, at, velocity)

    def climb(self, entity: int, at: Vec3, velocity: Vec3) -> Record:
        return lambda: varint(3) + varint(entity) + self.server.segment(entity, at, velocity, 0)

    def steered(self, number: int, corrected: int = 0) -> Record:
        return lambda: self.server.owner(AVATAR, 1, steered=number, corrected=corrected)

    def inventory(self, item: str, count: int) -> Record:
        return lambda: self.server.owner(AVATAR, 4, items=[item], counts=[str(count)])
