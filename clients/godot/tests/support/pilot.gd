extends RefCounted
## Moves the 3D sample's controller by its input actions, as a gamepad's stick does.


static func push(direction: Vector2) -> void:
	var strengths: Dictionary[String, float] = {
		"walk_left": -direction.x,
		"walk_right": direction.x,
		"walk_up": -direction.y,
		"walk_down": direction.y,
	}
	for action in strengths:
		if strengths[action] > 0.0:
			Input.action_press(action, strengths[action])
		else:
			Input.action_release(action)


## Heads for an X and Z until the body is there or [param is_done] says so, for at most ten seconds.
static func walk(body: Node3D, to: Vector2, is_done: Callable = Callable()) -> void:
	for _frame in 10 * Engine.physics_ticks_per_second:
		var way := to - Vector2(body.position.x, body.position.z)
		if way.length() < 0.1 or (is_done.is_valid() and is_done.call()):
			break
		push(way.normalized())
		await body.get_tree().physics_frame
	push(Vector2.ZERO)
