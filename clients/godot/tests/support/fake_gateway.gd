extends Node
## A client in virtual time, and the sockets that it has opened.

const FakeSocket := preload("fake_socket.gd")
const Frames := preload("frames.gd")

var client := ZonedClient.new()
var now_ms := 0.0
var sockets: Array[FakeSocket] = []
var socket: FakeSocket:
	get:
		return sockets[-1]


func _init(parent: Node) -> void:
	client.player_name = "ann"
	client.clock = func() -> float: return now_ms
	client.socket_factory = _open
	add_child(client)
	parent.add_child(self)


## Brings the client into the zone that the reset frame describes.
func join(reset: Frames = Frames.reset(), documents := Frames.documents()) -> void:
	client.join()
	accept()
	say({"welcome": {"login": "first"}})
	for key: String in documents:
		say_document(key, documents[key])
	deliver(reset.bytes)


func accept() -> void:
	socket.state = ZonedSocket.State.OPEN
	client.poll()


func drop() -> void:
	socket.state = ZonedSocket.State.CLOSED
	client.poll()


func say(message: Variant) -> void:
	deliver(JSON.stringify(message, "", false, true))


func say_document(key: String, document: Variant) -> void:
	say({"document": {"hash": key, "json": JSON.stringify(document, "", false, true)}})


func deliver(packet: Variant) -> void:
	socket.incoming.append(packet)
	client.poll()


func wait(duration_ms: int, step_ms: int = 1) -> void:
	for _at in range(0, duration_ms, step_ms):
		now_ms += step_ms
		client.poll()


func _open(url: String) -> ZonedSocket:
	sockets.append(FakeSocket.new())
	socket.url = url
	return socket
