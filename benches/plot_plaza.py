#!/usr/bin/env python3
"""Reads the JSON of the benchmark plaza-curve on standard input, and prints it as an SVG plot."""

import json
import math
import sys

WIDTH, HEIGHT = 640, 340
LEFT, RIGHT, TOP, BOTTOM = 64, 500, 44, 288
TICK_MS = 50


def main() -> None:
    points = json.load(sys.stdin)["points"]
    times = [point[key] for point in points for key in ("ms", "peer_ms")] + [TICK_MS]
    lowest, highest = math.floor(math.log10(min(times))), math.ceil(math.log10(max(times)))
    fewest, most = points[0]["players"], points[-1]["players"]

    def x_of(players: int) -> float:
        return LEFT + 20 + (RIGHT - LEFT - 30) * math.log(players / fewest, most / fewest)

    def y_of(ms: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (math.log10(ms) - lowest) / (highest - lowest)

    def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#333") -> None:
        print(
            f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'
        )

    def level(ms: float, style: str) -> None:
        print(f'<path d="M{LEFT} {y_of(ms):.0f}H{RIGHT}" {style}/>')

    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
        f'viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="13">'
    )
    print('<rect width="100%" height="100%" fill="#fff"/>')
    text(12, 22, "CPU time of replication in a tick, on one thread (logarithmic axes)", "start")
    for power in range(lowest, highest + 1):
        level(10**power, 'stroke="#ddd"')
        text(LEFT - 6, y_of(10**power) + 4, f"{10**power:g} ms", "end")
    level(TICK_MS, 'stroke="#777" stroke-dasharray="4 4"')
    text(LEFT + 4, y_of(TICK_MS) + 15, f"A whole tick: {TICK_MS} ms", "start", "#555")
    for point in points:
        text(x_of(point["players"]), BOTTOM + 18, f"{point['players']:,}")
    text((LEFT + RIGHT) / 2, BOTTOM + 40, "Players who all see each other")

    for key, name, colour in ("peer_ms", "Plain baseline", "#b45309"), ("ms", "zoned", "#1d4ed8"):
        places = [(x_of(point["players"]), y_of(point[key])) for point in points]
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
        print(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        for x, y in places:
            print(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5" fill="{colour}"/>')
        text(RIGHT + 6, places[-1][1] - 2, name, "start", colour)
        text(RIGHT + 6, places[-1][1] + 14, f"{points[-1][key]:.1f} ms", "start", colour)
    print("</svg>")


if __name__ == "__main__":
    main()
