extends Node
## A real `zoned dev`, which lasts as long as this node.

const TestCase := preload("test_case.gd")

## Where players connect. It stays the same when the server is started again.
var url := "http://127.0.0.1:0"

var _binary := OS.get_environment("ZONED_TEST_BINARY")
var _data := DirAccess.create_temp("zoned")
var _world := PackedStringArray()
var _game: String
var _admin_url: String
var _process_info := {}


## With no [param world] it serves the demo. With a folder of the repository, it serves that with
## one of the tests' games, or with none if [param game] is empty.
func _init(parent: Node, world: String = "", game: String = "1") -> void:
	_game = game
	if not world.is_empty():
		_world.append(TestCase.repository_path(world))
	parent.add_child(self)
	start()


func _exit_tree() -> void:
	kill()


func start() -> void:
	assert(not _binary.is_empty(), "ZONED_TEST_BINARY must name the server")
	var command := PackedStringArray(["-i", "ZONED_LOG=error"])
	if not _world.is_empty() and not _game.is_empty():
		command.append("ZONED_TEST_GAME=" + _game)
	command.append_array([_binary, "dev"])
	command.append_array(_world)
	command.append_array(["--listen", url.trim_prefix("http://"), "--admin-listen", "127.0.0.1:0"])
	command.append_array(["--data", _data.get_current_dir()])
	_process_info = OS.execute_with_pipe("env", command)
	var output: FileAccess = _process_info.stdio
	_admin_url = ""
	while _admin_url.is_empty() and OS.is_process_running(_process_info.pid):
		var words := output.get_line().split(" ", false)
		if words.size() > 1 and words[0] == "players":
			url = words[1].trim_suffix("/")
		elif words.size() > 1 and words[0] == "admin":
			_admin_url = words[1]
	assert(not _admin_url.is_empty(), "the server did not start")


func kill() -> void:
	if not _process_info.is_empty():
		OS.kill(_process_info.pid)
		_process_info = {}


## Runs `zoned admin` and returns its answer.
func admin(arguments: PackedStringArray) -> Variant:
	var command := PackedStringArray(["-i", _binary, "admin", "--url", _admin_url, "--json"])
	var output: FileAccess = OS.execute_with_pipe("env", command + arguments).stdio
	return JSON.parse_string(output.get_line())


## Adds a client that has not joined yet.
func add_client(player: String) -> ZonedClient:
	var client := ZonedClient.new()
	client.url = url
	client.player_name = player
	add_child(client)
	return client
