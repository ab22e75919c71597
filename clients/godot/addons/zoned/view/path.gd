extends RefCounted
## The way of an object that moves, such as a raft.

var _points := PackedVector3Array()
## These are 64-bit, since a loop that has run for days multiplies any error in its length.
var _legs := PackedFloat64Array()
var _length := 0.0
var _mode: String
var _speed: float


## [param coordinates] holds X, Y and Z of at least one point.
func _init(coordinates: Array, mode: String, speed: float) -> void:
	_mode = mode
	_speed = speed
	for at in range(0, coordinates.size() - 2, 3):
		_points.append(Vector3(coordinates[at], coordinates[at + 1], coordinates[at + 2]))
	if mode == "loop":
		_points.append(_points[0])
	for index in _points.size() - 1:
		var squares := 0.0
		for axis in 3:
			squares += (_points[index + 1][axis] - _points[index][axis]) ** 2
		_legs.append(sqrt(squares))
		_length += _legs[index]


## [param stamp_ms] is when the object set off, or 0 if it has not.
func position(stamp_ms: int, now_ms: float) -> Vector3:
	if stamp_ms == 0 or now_ms <= stamp_ms or _length == 0.0:
		return _points[0]
	var way := (now_ms - stamp_ms) / 1000.0 * _speed
	if _mode == "loop":
		way = fmod(way, _length)
	elif _mode == "ping_pong":
		way = _length - absf(fmod(way, 2.0 * _length) - _length)
	for index in _legs.size():
		if way < _legs[index]:
			return _points[index].lerp(_points[index + 1], way / _legs[index])
		way -= _legs[index]
	return _points[-1]
