extends RefCounted
## Input events, sent the way that a keyboard and a mouse send them.


static func set_key(key: Key, is_down: bool) -> void:
	var event := InputEventKey.new()
	event.keycode = key
	event.physical_keycode = key
	event.pressed = is_down
	Input.parse_input_event(event)
	Input.flush_buffered_events()


static func tap(key: Key) -> void:
	set_key(key, true)
	set_key(key, false)


## Clicks where the camera shows a point of the world.
static func click(viewport: Viewport, point: Vector3) -> void:
	for is_down: bool in [true, false]:
		var event := InputEventMouseButton.new()
		event.button_index = MOUSE_BUTTON_LEFT
		event.position = viewport.get_camera_3d().unproject_position(point)
		event.pressed = is_down
		Input.parse_input_event(event)
	Input.flush_buffered_events()
