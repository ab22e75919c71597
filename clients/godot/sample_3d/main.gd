extends Node3D
## Plays the world of `zoned init --3d`.
## After `--`, it takes --url=URL, --name=NAME and --level=FILE.

const Level := preload("level.gd")

const STARTER_LEVEL := "../../services/zoned/worlds/starter3d/zones/keep.gltf"
const CAMERA_OFFSET := Vector3(0.0, 14.0, 14.0)
const HELP := "Walk with WASD or the arrows. Jump with Space. Use things with E."

var _figure: Node3D

@onready var _client: ZonedClient = $Client
@onready var _level: Level = $Level
@onready var _player: Node3D = $Player
@onready var _camera: Camera3D = $Camera
@onready var _status: Label = %Status
@onready var _prompt: Label = %Prompt
@onready var _news: Label = %News


func _ready() -> void:
	var file := ProjectSettings.globalize_path("res://").path_join(STARTER_LEVEL)
	for argument in OS.get_cmdline_user_args():
		if argument.begins_with("--url="):
			_client.url = argument.trim_prefix("--url=")
		elif argument.begins_with("--name="):
			_client.player_name = argument.trim_prefix("--name=")
		elif argument.begins_with("--level="):
			file = argument.trim_prefix("--level=")
	var error := _level.open(file)
	if error != OK:
		_news.text = "Cannot open %s: %s" % [file, error_string(error)]
		return
	_news.text = HELP
	var spawner: ZonedSpawner3D = $Spawner
	spawner.spawned.connect(_take_avatar)
	_client.join()


func _process(_delta: float) -> void:
	_status.text = _describe_status()
	if _client.avatar == null:
		return
	var at := _player.get_global_transform_interpolated().origin
	_camera.look_at_from_position(at + CAMERA_OFFSET, at + Vector3.UP)
	var object := _client.find_nearest_usable()
	_prompt.text = "[E] %s: %s" % [object.label, object.prompt] if object else ""


func _unhandled_input(event: InputEvent) -> void:
	# The action "use" has Space too, which jumps here.
	if not event.is_action_pressed("use") or event.is_action("jump"):
		return
	if _client.status == ZonedClient.Status.ENDED:
		_client.join()
		return
	var object := _client.find_nearest_usable()
	if object:
		var result := await _client.interact(object.placement)
		_news.text = "%s: %s" % [object.label, str(result.error) if result.error else result.state]


## The avatar's figure rides on the controller, which is ahead of the server.
func _take_avatar(figure: Node3D, entity: ZonedEntity) -> void:
	if not entity.is_avatar:
		return
	if _figure:
		_figure.queue_free()
	_figure = figure
	figure.reparent(_player, false)
	figure.transform = Transform3D.IDENTITY


func _describe_status() -> String:
	match _client.status:
		ZonedClient.Status.PLAYING:
			return (
				"%s\nGold × %d" % [_client.zone.map.capitalize(), _client.inventory.get("gold", 0)]
			)
		ZonedClient.Status.RESUMING:
			return "Reconnecting…"
		ZonedClient.Status.ENDED:
			return "Not playing: %s. Press E to try again." % _client.ending
	return "Loading…"
