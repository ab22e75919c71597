extends Node3D
## Plays the demo world of `zoned dev`. After `--`, it takes --url=URL and --name=NAME.

const CAMERA_OFFSET := Vector3(0.0, 14.0, 12.0)
const HELP := "Walk with WASD, the arrows or a click. Use things with E."

var _direction := Vector2.ZERO

@onready var _client: ZonedClient = $Client
@onready var _camera: Camera3D = $Camera
@onready var _status: Label = %Status
@onready var _bag: Label = %Bag
@onready var _prompt: Label = %Prompt
@onready var _news: Label = %News


func _ready() -> void:
	for argument in OS.get_cmdline_user_args():
		if argument.begins_with("--url="):
			_client.url = argument.trim_prefix("--url=")
		elif argument.begins_with("--name="):
			_client.player_name = argument.trim_prefix("--name=")
	_news.text = HELP
	_client.inventory_changed.connect(_show_inventory)
	_client.join()


func _process(_delta: float) -> void:
	_status.text = _describe_status()
	if _client.avatar == null:
		return
	_camera.position = _client.avatar.position + CAMERA_OFFSET
	_camera.look_at(_client.avatar.position)
	var object := _client.find_nearest_usable()
	_prompt.text = "[E] %s: %s" % [object.label, object.prompt] if object else ""

	# Only a change is sent, so that idle keys do not cancel a click.
	var direction := Input.get_vector("walk_left", "walk_right", "walk_up", "walk_down")
	if direction != _direction:
		_direction = direction
		_client.walk(direction)


func _notification(what: int) -> void:
	# A hidden browser tab runs no frames, so the released keys would go unnoticed.
	if what == NOTIFICATION_WM_WINDOW_FOCUS_OUT and _direction != Vector2.ZERO:
		_direction = Vector2.ZERO
		_client.stop()


func _unhandled_input(event: InputEvent) -> void:
	var click := event as InputEventMouseButton
	if event.is_action_pressed("use"):
		if _client.status == ZonedClient.Status.ENDED:
			_client.join()
		else:
			_use(_client.find_nearest_usable())
	elif click and click.pressed and click.button_index == MOUSE_BUTTON_LEFT:
		var origin := _camera.project_ray_origin(click.position)
		var ray := _camera.project_ray_normal(click.position)
		var point: Variant = Plane.PLANE_XZ.intersects_ray(origin, ray)
		if point != null:
			_client.walk_to(Vector2(point.x, point.z))


func _use(object: ZonedObject) -> void:
	if object:
		var result := await _client.interact(object.placement)
		_news.text = "%s: %s" % [object.label, str(result.error) if result.error else result.state]


func _show_inventory() -> void:
	var lines := PackedStringArray()
	for item in _client.inventory:
		lines.append("%s × %d" % [item.capitalize(), _client.inventory[item]])
	_bag.text = "\n".join(lines)


func _describe_status() -> String:
	match _client.status:
		ZonedClient.Status.PLAYING:
			return _client.zone.map.capitalize()
		ZonedClient.Status.RESUMING:
			return "Reconnecting…"
		ZonedClient.Status.ENDED:
			return "Not playing: %s. Press E to try again." % _client.ending
	return "Loading…"
