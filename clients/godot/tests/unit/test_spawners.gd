extends "../support/test_case.gd"
## The nodes that show a client's view.

const FakeGateway := preload("../support/fake_gateway.gd")
const Frames := preload("../support/frames.gd")

var _gateway: FakeGateway
var _client: ZonedClient


func _ready() -> void:
	_gateway = FakeGateway.new(self)
	_client = _gateway.client
	var reset := Frames.reset().object(1, "mint", Vector2(17.0, 8.0))
	_gateway.join(reset.entity(2, Vector2(4.0, 4.0), Vector2(0.0, 12.0)))


func test_scenes_follow_their_entities_in_3d() -> void:
	var spawner := _add_3d_spawner()
	check_equal(_descriptions(spawner), ["avatar", "entity", "pickup"])
	_gateway.deliver(Frames.next(1).face(2, PI / 2.0).bytes)
	_gateway.wait(200, 100)
	var node := spawner.find_node(_client.entities[2])
	await until(func() -> bool: return node.basis.z.is_equal_approx(Vector3.RIGHT), "it faces +X")
	check_near(node.position, Vector3(4.0, 0.0, 7.0), 0.001)

	_gateway.deliver(Frames.next().leave(2).object_state(1, "claimed", 1).bytes)
	await until(func() -> bool: return _descriptions(spawner) == ["avatar"], "two are freed")


func test_scenes_follow_their_entities_in_2d() -> void:
	var spawner := ZonedSpawner2D.new()
	add_child(spawner)
	spawner.pixels_per_unit = 10.0
	spawner.turn_speed = 100.0
	spawner.scenes = ZonedScenes.new()
	spawner.scenes.entities["entity"] = _scene(Node2D.new(), "entity")
	spawner.client = _client
	_gateway.deliver(Frames.next().face(2, PI / 2.0).bytes)
	_gateway.wait(200, 100)
	var node := spawner.find_node(_client.entities[2])
	await until(func() -> bool: return node.transform.y.is_equal_approx(Vector2.RIGHT), "a turn")
	check(node.position.is_equal_approx(Vector2(40.0, 70.0)), str(node.position))
	check_equal(spawner.to_ground(Vector2(40.0, 70.0)), Vector2(4.0, 7.0))
	check_equal(_descriptions(spawner), ["entity"])


func test_the_game_may_free_keep_or_move_a_scene() -> void:
	var spawner := _add_3d_spawner()
	spawner.moves_avatar = false
	var avatar := spawner.find_node(_client.avatar)
	avatar.position = Vector3.ONE
	spawner.find_node(_client.entities[2]).free()
	await _client.polled
	await _client.polled
	check_equal([avatar.position, spawner.find_node(_client.entities[2])], [Vector3.ONE, null])

	var herb := spawner.find_node(_client.entities[1])
	spawner.despawning.connect((func(node: Node) -> void: node.reparent(self)).unbind(1))
	_gateway.deliver(Frames.next().leave(1).leave(2).bytes)
	check(not herb.is_queued_for_deletion(), "the game keeps the herb")


func test_a_spawner_and_its_client_may_each_go_first() -> void:
	_add_3d_spawner().free()
	var spawner := _add_3d_spawner()
	_gateway.deliver(Frames.reset("crypt").bytes)
	_client.free()
	await until(func() -> bool: return _descriptions(spawner) == ["avatar"], "the crypt")
	spawner.client = null
	await until(func() -> bool: return spawner.get_child_count() == 0, "nothing is shown")


func _add_3d_spawner() -> ZonedSpawner3D:
	var spawner := ZonedSpawner3D.new()
	spawner.client = _client
	spawner.scenes = ZonedScenes.new()
	spawner.scenes.avatar = _scene(Node3D.new(), "avatar")
	spawner.scenes.default_entity = _scene(Node3D.new(), "entity")
	spawner.scenes.objects["pickup"] = _scene(Node3D.new(), "pickup")
	add_child(spawner)
	return spawner


func _scene(node: Node, description: String) -> PackedScene:
	var scene := PackedScene.new()
	node.editor_description = description
	scene.pack(node)
	node.free()
	return scene


func _descriptions(parent: Node) -> Array:
	return parent.get_children().map(func(node: Node) -> String: return node.editor_description)
