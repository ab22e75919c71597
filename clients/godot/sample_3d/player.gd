extends CharacterBody3D
## Godot's own character controller, which tells the server where it is.

## These three stay within the world's `gravity`, `jump_height` and `step_height`.
const GRAVITY := 14.0
const JUMP_HEIGHT := 1.2
const STEP_HEIGHT := 0.35
## The world's `vertical_speed`.
const MAX_FALL_SPEED := 20.0
const REPORT_SECONDS := 0.05
const TURN_SPEED := 12.0

@export var client: ZonedClient

var _reported := Vector3.INF
var _since_report := 0.0
## To Godot, a capsule on the edge of a stair is on a wall.
var _is_on_stair := false


func _ready() -> void:
	client.zone_entered.connect(func(_zone: ZonedZone) -> void: _start())
	client.corrected.connect(func(to: Vector3, _tag: String) -> void: _place(to))


func _physics_process(delta: float) -> void:
	if client.status != ZonedClient.Status.PLAYING:
		return
	var input := Input.get_vector("walk_left", "walk_right", "walk_up", "walk_down")
	var walk: Vector3 = Vector3(input.x, 0.0, input.y) * client.avatar.get_field("speed", 0.0)
	if input != Vector2.ZERO:
		rotation.y = rotate_toward(rotation.y, atan2(input.x, input.y), TURN_SPEED * delta)

	var rise := maxf(velocity.y - GRAVITY * delta, -MAX_FALL_SPEED)
	if is_grounded():
		rise = sqrt(2.0 * GRAVITY * JUMP_HEIGHT) if Input.is_action_pressed("jump") else 0.0
	_is_on_stair = is_grounded() and rise == 0.0 and _climb_stair(walk * delta)
	if not _is_on_stair:
		velocity = walk + Vector3.UP * rise
		move_and_slide()

	# The last position of a walk is reported too, since it differs from the one before.
	_since_report += delta
	if _since_report > REPORT_SECONDS - delta / 2.0 and position != _reported:
		_since_report = 0.0
		_reported = position
		client.report_position(position, rotation.y)


func is_grounded() -> bool:
	return is_on_floor() or _is_on_stair


func _start() -> void:
	_place(client.get_server_position(client.avatar))


func _place(at: Vector3) -> void:
	position = at
	velocity = Vector3.ZERO
	_is_on_stair = false
	reset_physics_interpolation()


## A [CharacterBody3D] takes no stairs by itself. If one is in the way, this goes up, on and down.
func _climb_stair(motion: Vector3) -> bool:
	var hit := KinematicCollision3D.new()
	if not test_move(global_transform, motion, hit) or hit.get_angle() <= floor_max_angle:
		return false
	var lift := Vector3.UP * STEP_HEIGHT
	var above := global_transform.translated(lift)
	if test_move(global_transform, lift) or test_move(above, motion):
		return false
	if not test_move(above.translated(motion), -lift, hit):
		return false
	var edge := hit.get_position()
	if edge.y > position.y + STEP_HEIGHT or not _is_floor(edge + motion.normalized() * 0.05):
		return false
	position += lift + motion + hit.get_travel()
	velocity = Vector3.ZERO
	return true


func _is_floor(point: Vector3) -> bool:
	var reach := Vector3.UP * 0.1
	var ray := PhysicsRayQueryParameters3D.create(point + reach, point - reach)
	ray.exclude = [get_rid()]
	var normal: Vector3 = get_world_3d().direct_space_state.intersect_ray(ray).get(
		"normal", Vector3.DOWN
	)
	return normal.angle_to(Vector3.UP) <= floor_max_angle
