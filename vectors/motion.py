"""Scenarios of movement: lag, smoothing and prediction. The avatar walks 0.3 units in a tick."""

from script import AVATAR, CREATURE, START_MS, STILL, Script, use_request


def lag() -> Script:
    """Frames that come late, or together, do not move the clock."""
    s = Script()
    s.join((16, 0, 8), s.creature((30, 0, 20), (4, 0, 0)))
    s.measure_round_trip(100)
    s.step(now_ms=START_MS + 150, wait=900)
    for tick in (102, 105, 110):
        s.frame(tick)
    s.step(now_ms=START_MS + 1050, drawn={CREATURE: [34, 0, 20]}, wait=250, acked=110)
    # A client that was skipped gets one frame with all that changed.
    s.step(wait=1750)
    s.frame(160, s.turn(CREATURE, (35, 0, 20), STILL), s.herb_becomes("claimed", 1))
    s.step(drawn={CREATURE: [35, 0, 20]}, heard=["unbound mint"], wait=250, acked=160)
    return s


def smoothing() -> Script:
    """A correction fades over 100 ms, and a teleport is shown at once."""
    s = Script()
    s.join((16, 0, 8), s.creature((30, 0, 20), (4, 0, 0)))
    s.step(wait=500)
    s.frame(110, s.turn(CREATURE, (31, 0, 20), STILL))
    s.step(drawn={CREATURE: [32, 0, 20]})
    s.step(wait=50, drawn={CREATURE: [31.5, 0, 20]})
    s.step(wait=50, drawn={CREATURE: [31, 0, 20]})
    s.frame(112, s.turn(CREATURE, (40, 0, 20), STILL))
    s.step(drawn={CREATURE: [40, 0, 20]})
    return s


def prediction() -> Script:
    """The avatar moves before the server answers, and an answer that agrees changes nothing."""
    s = Script()
    s.join((10, 0, 8))
    s.measure_round_trip(100)
    # The input tick is 106.2, so this steer counts from tick 106.
    s.step(wait=110, steer={"direction": {"x": 1, "z": 0}}, predicted=[10, 0, 8])
    s.step(sent=[{"steer": {"number": 1, "direction": {"x": 1}}}])
    s.step(wait=90, predicted=[10.3, 0, 8])
    s.step(wait=50, predicted=[10.6, 0, 8])
    s.frame(107, s.turn(AVATAR, (10.3, 0, 8), (6, 0, 0)), s.steered(1))
    s.step(predicted=[10.6, 0, 8], wait=60, steer={}, sent=[{"steer": {"number": 2}}])
    s.step(predicted=[10.96, 0, 8])
    s.step(wait=140, predicted=[11.2, 0, 8])
    s.frame(111, s.turn(AVATAR, (11.2, 0, 8), STILL), s.steered(2))
    s.step(predicted=[11.2, 0, 8])
    s.step(wait=500, predicted=[11.2, 0, 8])
    return s


def walls() -> Script:
    """The predicted avatar slides along a wall, and stops at the zone's bounds."""
    s = Script()
    s.join((19, 0, 3))
    s.step(wait=10, steer={"direction": {"x": 3, "z": -4}})
    s.step(wait=290, predicted=[19.6, 0, 1.8])
    s.step(wait=500, predicted=[19.6, 0, 0.4])
    return s


def target() -> Script:
    """The avatar stops on its target, and a push from there fades in and is not walked back."""
    s = Script()
    s.join((10, 0, 8))
    s.step(wait=10, steer={"target": {"x": 11, "z": 8}})
    s.step(sent=[{"steer": {"number": 1, "target": {"x": 11, "z": 8}, "zone": "town"}}])
    s.step(wait=140, predicted=[10.6, 0, 8])
    s.step(wait=150, predicted=[11, 0, 8])
    s.frame(106, s.turn(AVATAR, (11, 0, 8), STILL), s.steered(1))
    s.step(wait=100)
    s.frame(108, s.turn(AVATAR, (11, 0, 9), STILL))
    s.step(predicted=[11, 0, 8])
    s.step(wait=50, predicted=[11, 0, 8.5])
    s.step(wait=150, predicted=[11, 0, 9])
    return s


def reports() -> Script:
    """Steers within 10 ms are merged, and a request does not overtake the latest."""
    s = Script()
    s.join()
    places = [{"x": 16 + index / 4, "y": 0.5, "z": 8, "yaw": 1.5} for index in range(5)]
    steers = [
        {"steer": {"number": index + 1, "report": place, "zone": "town"}}
        for index, place in enumerate(places)
    ]
    for place in places[:3]:
        s.step(steer={"report": place})
    s.step(sent=[steers[0]])
    s.step(wait=12, sent=[steers[2]])
    for place in places[3:]:
        s.step(steer={"report": place})
    s.step(interact={"call": "a", "placement": "mint"}, sent=[steers[4], use_request(1)])
    s.step(corrected=0, wait=38)
    s.frame(101, s.turn(AVATAR, (16.5, 0, 8), STILL), s.steered(5, corrected=5))
    s.step(corrected=5, wait=200, predicted=[16.5, 0, 8])
    return s


def terrain() -> Script:
    """In a 3D level the avatar is where the server has it, up a slope and against a wall."""
    s = Script()
    s.join()
    s.step(document="content-2")
    s.reset_frame("keep", 100, (10, 0, 8), content="content-2")
    s.measure_round_trip(100)
    s.step(steer={"direction": {"x": 1, "z": 0}}, wait=150, predicted=[10, 0, 8])
    s.frame(105, s.climb(AVATAR, (10.3, 0.15, 8), (6, 3, 0)), s.steered(1))
    s.step(predicted=[10, 0, 8])
    s.step(wait=200, predicted=[11.5, 0.75, 8])
    s.frame(109, s.climb(AVATAR, (11.5, 0.75, 8), STILL))
    s.step(wait=500, predicted=[11.5, 0.75, 8])
    return s


SCENARIOS = [lag, smoothing, prediction, walls, target, reports, terrain]
