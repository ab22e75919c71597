extends ZonedSocket
## A socket whose other end is the test.

var url: String
var incoming := []
var sent: Array[Dictionary] = []


func poll() -> void:
	pass


func receive() -> Variant:
	return incoming.pop_front()


func send(text: String) -> void:
	sent.append(JSON.parse_string(text))


func close() -> void:
	state = State.CLOSED


## The bodies of the sent messages of one kind.
func heard(kind: String) -> Array:
	var bodies := []
	for message in sent:
		if kind in message:
			bodies.append(message[kind])
	return bodies
