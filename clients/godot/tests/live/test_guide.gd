extends "../support/test_case.gd"
## Builds the scenes of docs/godot.md, with the scripts that it shows, and plays them.

const Controls := preload("../support/controls.gd")
const Server := preload("../support/server.gd")


func test_an_avatar_moves_and_a_chest_opens() -> void:
	var page := FileAccess.get_file_as_string(repository_path("docs/godot.md"))
	var blocks := RegEx.create_from_string(r"(?s)```gdscript\n(.*?)```").search_all(page)
	check_equal(blocks.size(), 2, "Each of the page's scripts should be run.")

	var client := ZonedClient.new()
	client.name = "ZonedClient"
	client.url = Server.new(self).url
	client.player_name = "ann"
	var spawner := ZonedSpawner3D.new()
	spawner.client = client
	spawner.scenes = ZonedScenes.new()
	spawner.scenes.default_entity = _pack(CSGSphere3D.new())
	spawner.scenes.objects["chest"] = _pack(_with_script(CSGBox3D.new(), blocks[0]))
	var camera := Camera3D.new()
	camera.name = "Camera3D"
	var main := _with_script(Node3D.new(), blocks[1])
	for child: Node in [client, spawner, camera]:
		main.add_child(child)
	add_child(main)

	await until(func() -> bool: return "cache" in client.objects, "the chest is in view")
	var chest := spawner.find_node(client.objects["cache"].entity)
	var avatar := spawner.find_node(client.avatar)
	var start := avatar.position
	Controls.set_key(KEY_LEFT, true)
	await until(func() -> bool: return avatar.position.x < start.x - 0.5, "the avatar moves")
	Controls.set_key(KEY_LEFT, false)
	check_equal(chest.get("size"), Vector3.ONE)
	Controls.tap(KEY_ENTER)
	await until(func() -> bool: return chest.get("size").y < 1.0, "the chest is open")
	check_equal(client.inventory["gold"], 10)
	check(camera.is_position_in_frustum(avatar.position), "the camera follows")


func _with_script(node: Node, block: RegExMatch) -> Node:
	var script := GDScript.new()
	script.source_code = block.get_string(1)
	check_equal(script.reload(), OK)
	node.set_script(script)
	return node


func _pack(node: Node) -> PackedScene:
	var scene := PackedScene.new()
	scene.pack(node)
	node.free()
	return scene
