extends "../support/test_case.gd"
## Plays the 3D sample by its controls, against `zoned dev` with the starter level.

const Controls := preload("../support/controls.gd")
const Pilot := preload("../support/pilot.gd")
const Player := preload("res://sample_3d/player.gd")
const Server := preload("../support/server.gd")

const MAIN := preload("res://sample_3d/main.tscn")
const SPAWN := Vector3(13.0, 0.0, 19.0)

var _main := MAIN.instantiate()
var _client: ZonedClient = _main.get_node("Client")
var _player: Player = _main.get_node("Player")
var _corrections: Array[Vector3] = []


func test_an_honest_controller_is_corrected_only_for_leaving_the_level() -> void:
	_client.url = Server.new(self, "services/zoned/worlds/starter3d", "").url
	_client.corrected.connect(func(to: Vector3, _tag: String) -> void: _corrections.append(to))
	add_child(_main)
	await until(func() -> bool: return "door" in _client.objects, "the level's objects")

	# Up the stairs, and over the bridge with the coin that lies on it.
	await _walk_to(Vector3(5.5, 0.0, 18.0))
	await _walk_to(Vector3(5.5, 3.0, 8.0))
	await _walk_to(Vector3(22.0, 3.0, 8.0))
	await _until_gold(1)
	check("coin_low" in _client.objects, "the coin under the bridge is left")

	await Pilot.walk(_player, Vector2(22.0, 3.5), _player.is_on_wall)
	await _until_at(Vector3(22.0, 3.0, 5.8))
	Controls.tap(KEY_E)
	await until(func() -> bool: return not _client.objects["door"].is_solid, "the door opens")
	await _walk_to(Vector3(22.0, 3.0, 3.3))
	Controls.tap(KEY_E)
	await _until_gold(11)

	# Off the tower, onto two crates, and off those.
	await _walk_to(Vector3(22.0, 3.0, 8.0))
	await _walk_to(Vector3(16.7, 0.0, 17.0))
	await _jump_to(Vector3(16.7, 0.9, 18.9))
	await _jump_to(Vector3(18.1, 1.8, 19.0))
	await _walk_to(Vector3(18.1, 0.0, 22.0))
	check_equal(_corrections, [])

	await Pilot.walk(_player, Vector2(18.1, 24.0))
	await until(func() -> bool: return not _corrections.is_empty(), "the return to the spawn")
	check_near(_corrections[0], SPAWN, 0.05)
	await _walk_to(SPAWN + Vector3.FORWARD)


func _walk_to(point: Vector3) -> void:
	await Pilot.walk(_player, Vector2(point.x, point.z))
	await _until_at(point)


func _jump_to(point: Vector3) -> void:
	Controls.set_key(KEY_SPACE, true)
	await until(func() -> bool: return not _player.is_grounded(), "a jump")
	Controls.set_key(KEY_SPACE, false)
	await _walk_to(point)


func _until_at(point: Vector3) -> void:
	var has_arrived := func() -> bool:
		var on_server := _client.get_server_position(_client.avatar)
		var is_there := _player.is_grounded() and _player.position.distance_to(point) < 0.2
		return is_there and on_server.distance_to(_player.position) < 0.05
	await until(has_arrived, "the controller and the server are at %s" % point)


func _until_gold(count: int) -> void:
	await until(func() -> bool: return _client.inventory.get("gold") == count, "%d gold" % count)
