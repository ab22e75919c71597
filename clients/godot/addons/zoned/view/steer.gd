extends RefCounted
## How the player wants to move, until the next steer.

enum Kind { STOP, DIRECTION, TARGET, REPORT }

## Beyond any map, and its square still fits a [Vector3].
const MAX_COORDINATE := 1e15

var kind := Kind.STOP
var vector: Vector3
## A report's facing, or NaN for none.
var yaw: float
var number := 0
## The zone that a target or a report lies in.
var zone := ""
## The tick from which prediction counts it.
var tick := 0.0


func _init(intent := Kind.STOP, towards := Vector3.ZERO, facing: float = NAN) -> void:
	kind = intent
	vector = towards.clampf(-MAX_COORDINATE, MAX_COORDINATE)
	yaw = facing


## Whether it means the same however long ago it was sent, and in whichever zone.
func is_lasting() -> bool:
	return kind == Kind.STOP or kind == Kind.DIRECTION


func to_message() -> Dictionary:
	var keys := {"number": number, "zone": zone}
	match kind:
		Kind.DIRECTION:
			keys["direction"] = {"x": vector.x, "z": vector.z}
		Kind.TARGET:
			keys["target"] = {"x": vector.x, "z": vector.z}
		Kind.REPORT:
			keys["report"] = {"x": vector.x, "y": vector.y, "z": vector.z}
			if is_finite(yaw):
				keys["report"]["yaw"] = clampf(yaw, -MAX_COORDINATE, MAX_COORDINATE)
	return {"steer": keys}


## How far it would move an avatar that is at [param from] and can walk [param stride] units.
func wish(from: Vector2, stride: float) -> Vector2:
	var ground := Vector2(vector.x, vector.z)
	match kind:
		Kind.DIRECTION:
			return ground.limit_length() * stride
		Kind.TARGET:
			return (ground - from).limit_length(stride)
	return Vector2.ZERO
