"""Scenarios of a session's life: requests, resuming, pauses and endings."""

from script import (
    CREATURE,
    START_MS,
    Script,
    game_message,
    resuming_hello,
    use_request,
)

CLAIMED = {"state": "claimed", "revision": "1"}
CLAIMED_RESULT = {"state": "claimed", "value": 0, "revision": "1"}


def joining() -> Script:
    """A client joins, acknowledges within 250 ms, and ignores what it does not know."""
    s = Script()
    s.join()
    s.step(zone="town", objects={"mint": "available"}, predicted=[16, 0, 8], wait=250, acked=100)
    s.step(receive={"weather": {"rain": True}})
    s.step(receive={"event": {"id": "bell", "loudness": 3}})
    s.step(receive=game_message("said", "héllo"))
    s.frame(105)
    s.step(wait=250, acked=105, heard=["event bell", "message said héllo"], sent=[])
    return s


def interacting() -> Script:
    """A request is answered after its frame, and the object respawns without one."""
    s = Script()
    s.join()
    s.step(interact={"call": "a", "placement": "mint"}, sent=[use_request(1)], wait=50)
    s.step(receive={"event": {"id": "picked", "placement": "mint", "player": "ann"}})
    s.frame(101, s.inventory("mint", 1), s.herb_becomes("claimed", 1, START_MS + 3050))
    s.step(results={"a": None})
    s.reply(1, interacted=CLAIMED)
    s.step(results={"a": CLAIMED_RESULT}, inventory={"mint": "1"}, objects={})
    s.step(heard=["event picked", "unbound mint"])
    s.step(interact={"call": "b", "placement": "mint"}, sent=[use_request(2)])
    s.reply(2, refused="not_interactable")
    s.step(results={"b": {"error": "not_interactable"}}, wait=2990, objects={})
    s.step(wait=20, objects={"mint": "available"}, heard=["bound mint available"])
    return s


def patching() -> Script:
    """A patch shows a reply's effects, and is no frame: it moves neither the tick nor the clock."""
    s = Script()
    s.join()
    s.step(wait=250, acked=100, interact={"call": "a", "placement": "mint"}, sent=[use_request(1)])
    s.patch(20, s.inventory("mint", 1), s.herb_becomes("wilted", 1))
    s.step(results={"a": None}, inventory={"mint": "1"}, heard=["changed mint wilted"])
    s.reply(1, interacted=CLAIMED)
    s.step(results={"a": CLAIMED_RESULT}, now_ms=START_MS + 250, wait=250, acked=100)
    s.frame(110, s.inventory("mint", 1), s.herb_becomes("wilted", 1))
    s.step(heard=[], objects={"mint": "wilted"}, wait=250, acked=110)
    s.patch(6, s.herb_becomes("claimed", 2, START_MS + 1000))
    s.step(heard=["unbound mint"], wait=240, objects={})
    s.step(wait=20, objects={"mint": "available"}, heard=["bound mint available"])
    return s


def resetting() -> Script:
    """A reset answers with its count, which may be 0, and can name another zone."""
    s = Script()
    s.join()
    s.frame(101, s.herb_becomes("wilted", 1))
    s.step(heard=["changed mint wilted"], reset={"call": "a"})
    s.step(sent=[{"request": {"number": 1, "reset": {}, "zone": "town"}}])
    s.frame(102, s.herb_becomes("available", 2))
    s.reply(1, reset=1)
    s.step(heard=["changed mint available"], reset={"call": "b"})
    s.reply(2, reset=0)
    s.step(results={"a": {"reset": 1}, "b": {"reset": 0}})
    s.step(sent=[{"request": {"number": 2, "reset": {}, "zone": "town"}}])
    s.step(reset={"call": "c", "zone": "crypt:1"})
    s.step(sent=[{"request": {"number": 3, "resetZone": {"zone": "crypt:1"}, "zone": "town"}}])
    s.reply(3, reset=4)
    s.step(results={"c": {"reset": 4}})
    return s


def retrying() -> Script:
    """A call that repeats one whose outcome is unknown keeps its number, and no other does."""
    s = Script()
    s.join()
    s.step(interact={"call": "a", "placement": "mint"})
    s.reply(1, refused="outcome_unknown")
    s.step(results={"a": {"error": "outcome_unknown"}}, interact={"call": "b", "placement": "mint"})
    s.reply(1, interacted=CLAIMED)
    s.step(results={"b": CLAIMED_RESULT}, interact={"call": "c", "placement": "mint"})
    s.reply(1, interacted=CLAIMED)
    s.step(results={"c": None})
    s.reply(2, refused="outcome_unknown")
    s.step(interact={"call": "d", "placement": "door"})
    s.step(sent=[use_request(1), use_request(1), use_request(2), use_request(3, "door")])
    return s


def queueing() -> Script:
    """At most 16 requests are unanswered, and a further one waits its turn."""
    s = Script()
    s.join()
    for number in range(1, 18):
        s.step(interact={"call": str(number), "placement": "mint"})
    s.step(sent=[use_request(number) for number in range(1, 17)])
    s.reply(1, refused="cooldown")
    s.step(sent=[use_request(17)])
    return s


def resuming() -> Script:
    """A resumed login sends its steer and its unanswered requests again, under their numbers."""
    s = Script()
    s.join()
    s.step(interact={"call": "a", "placement": "door"})
    s.reply(1, refused="unknown_object")
    s.step(steer={"target": {"x": 17, "z": 8}}, interact={"call": "b", "placement": "mint"})
    s.step(drop=True, status="resuming", reset={"call": "c"}, send={"kind": "wave", "text": "hi"})
    s.step(accept=True, sent=[resuming_hello()])
    s.rejoin()
    steer = {"steer": {"number": 1, "target": {"x": 17, "z": 8}, "zone": "town"}}
    reset = {"request": {"number": 3, "reset": {}, "zone": "town"}}
    s.step(sent=[steer, use_request(2), reset, game_message("wave", "hi")])
    s.step(heard=["unbound mint", "bound mint available"], results={"b": None, "c": None})
    s.reply(2, interacted=CLAIMED)
    s.reply(3, refused="reset_refused")
    s.step(results={"b": CLAIMED_RESULT, "c": {"error": "reset_refused"}})
    return s


def renewing() -> Script:
    """A client that was closed as too slow resumes, with the latest token."""
    s = Script({"token": "old"})
    s.join()
    s.step(renew="new", receive={"closed": {"reason": "too_slow"}}, status="resuming")
    s.step(accept=True, sent=[resuming_hello(token="new")])
    s.rejoin()
    return s


def silence() -> Script:
    """A silent connection counts as lost, and a short outage is waited out."""
    s = Script()
    s.join()
    s.step(wait=9900, status="playing")
    s.step(refuse=20_000, status="resuming")
    s.step(accept=True, sent=[resuming_hello()])
    s.rejoin()
    return s


def giving_up() -> Script:
    """After 30 seconds without a gateway the session ends, and an open request is in doubt."""
    s = Script()
    s.join()
    s.step(interact={"call": "a", "placement": "mint"}, drop=True, refuse=29_000, status="resuming")
    s.step(refuse=6000, status="ended", ending="disconnected")
    s.step(results={"a": {"error": "outcome_unknown"}})
    return s


def taken_over() -> Script:
    """A session that is closed for good does not resume, and later calls fail with the reason."""
    s = Script()
    s.join()
    s.step(receive={"closed": {"reason": "taken_over", "message": "logged in elsewhere"}})
    s.step(status="ended", ending="taken_over", interact={"call": "a", "placement": "mint"})
    s.step(results={"a": {"error": "taken_over"}})
    return s


def damage() -> Script:
    """A damaged frame ends the session."""
    s = Script()
    s.join()
    s.step(frame="010200", status="ended", ending="protocol_error")
    return s


def pausing() -> Script:
    """Nothing moves or is acknowledged in a pause, and the gateway repeats the requests."""
    s = Script()
    s.join((16, 0, 8), s.creature((30, 0, 20), (4, 0, 0)))
    s.step(wait=250, acked=100, interact={"call": "a", "placement": "mint"}, sent=[use_request(1)])
    s.step(receive={"paused": {}}, status="paused", wait=1000, drawn={CREATURE: [31, 0, 20]})
    s.step(send={"kind": "wave", "text": "hi"}, acked=100)
    s.reset_frame("crypt", 7, (2, 0, 3))
    s.step(status="playing", zone="crypt", heard=["unbound mint"], predicted=[2, 0, 3])
    s.step(drawn={CREATURE: None}, sent=[game_message("wave", "hi")], wait=250, acked=7)
    s.reply(1, refused="wrong_zone")
    s.step(results={"a": {"error": "wrong_zone"}})
    return s


def items() -> Script:
    """Unique items are kept while all come again, and those that did not come then go."""
    s = Script()
    s.join()
    sword = {"id": "1", "kind": "sword", "data": '{"sharpness":3}'}
    ring = {"id": "2", "kind": "ring", "data": "null"}
    shown_sword = {"kind": "sword", "data": {"sharpness": 3}}
    both = {"1": shown_sword, "2": {"kind": "ring", "data": None}}
    s.step(receive={"items": {"isFirst": True, "changed": [sword]}}, has_all_items=False)
    s.step(receive={"items": {"changed": [ring], "isLast": True}}, has_all_items=True, items=both)
    s.step(receive={"paused": {}})
    s.reset_frame("crypt", 7, (2, 0, 3))
    s.step(receive={"items": {"isFirst": True, "changed": [sword]}}, items=both)
    s.step(has_all_items=False, receive={"items": {"isLast": True}}, items={"1": shown_sword})
    s.step(receive={"items": {"removed": ["1"]}}, items={}, has_all_items=True)
    return s


SCENARIOS = [
    joining,
    interacting,
    patching,
    resetting,
    retrying,
    queueing,
    resuming,
    renewing,
    silence,
    giving_up,
    taken_over,
    damage,
    pausing,
    items,
]
