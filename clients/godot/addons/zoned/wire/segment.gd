extends RefCounted
## A straight stretch of an entity's way. It keeps the decoded 64-bit numbers, as other clients do.

## The tick at which the entity was at the origin.
var start: int
var x: float
var y: float
var z: float
## In units a second.
var velocity_x: float
var velocity_y: float
var velocity_z: float


## The position at a tick, which may be a fraction, before it is clamped to the zone.
func at(tick: float, tick_ms: int) -> Vector3:
	var seconds := (tick - start) * tick_ms / 1000.0
	return Vector3(x + velocity_x * seconds, y + velocity_y * seconds, z + velocity_z * seconds)
