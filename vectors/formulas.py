"""The codecs of docs/protocol.md."""

import math
import struct
from fractions import Fraction
from typing import Any

Json = dict[str, Any]
# Bytes, and what they decode to.
Coded = tuple[bytes, Any]

NAN, INF, TAU = math.nan, math.inf, math.tau
FIXED = {"u8": "<B", "i8": "<b", "u16": "<H", "i16": "<h", "u32": "<I", "i32": "<i", "bool": "<?"}


def codec(kind: str, **keys: Any) -> Json:
    return {"type": kind, **keys}


def varint(n: int) -> bytes:
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)


def text(s: str) -> bytes:
    return varint(len(s.encode())) + s.encode()


def rounded(x: float, low: float = -INF, high: float = INF) -> int:
    if math.isnan(x):
        return 0
    exact = Fraction(min(max(x, low), high))
    return math.floor(abs(exact) + Fraction(1, 2)) * (-1 if exact < 0 else 1)


def packed(q: int, bits: int) -> bytes:
    return (q % (1 << bits)).to_bytes((bits + 7) // 8, "little")


def ieee(form: str, nan: str, v: float) -> Coded:
    try:
        data = bytes.fromhex(nan) if math.isnan(v) else struct.pack(form, v)
    except OverflowError:
        data = struct.pack(form, math.copysign(INF, v))
    return data, struct.unpack(form, data)[0]


def quat3(v: list[float]) -> Coded:
    length = math.sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2] + v[3] * v[3])
    v = [c / length for c in v] if 0 < length < INF else [0, 0, 0, 1]
    index = max(range(4), key=lambda i: abs(v[i]))
    sign = -1 if v[index] < 0 else 1
    codes = [rounded(sign * c / math.sqrt(0.5) * 511) for i, c in enumerate(v) if i != index]
    a, b, c = back = [q / 511 * math.sqrt(0.5) for q in codes]
    back.insert(index, math.sqrt(max(0, 1 - (a * a + b * b + c * c))))
    return packed(index + sum(q % 1024 << 2 + 10 * i for i, q in enumerate(codes)), 32), back


def joined(parts: list[Coded]) -> Coded:
    return b"".join(data for data, _ in parts), [value for _, value in parts]


def code(c: Json, v: Any, tick: int = 0) -> Coded:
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
