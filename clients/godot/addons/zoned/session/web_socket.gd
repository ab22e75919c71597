extends ZonedSocket
## Godot's own WebSocket, which in a web export is the browser's.

## The longest message, and all that can wait while a hidden tab runs no frames. Godot's default of
## 64 KiB is less than many a map.
const INBOUND_BYTES := 16 << 20
const OUTBOUND_BYTES := 2 << 20
const MAX_PACKETS := 16_384
## A close with this code repeats the last message, as "REASON: MESSAGE".
const SESSION_CLOSED := 4000

var _peer := WebSocketPeer.new()


func _init(url: String, tls_options: TLSOptions = null) -> void:
	_peer.inbound_buffer_size = INBOUND_BYTES
	_peer.outbound_buffer_size = OUTBOUND_BYTES
	_peer.max_queued_packets = MAX_PACKETS
	_peer.connect_to_url(url, tls_options)


func poll() -> void:
	_peer.poll()
	match _peer.get_ready_state():
		WebSocketPeer.STATE_OPEN:
			state = State.OPEN
		WebSocketPeer.STATE_CLOSED:
			state = State.CLOSED
			# WebSocketPeer drops the messages that it reads together with the close.
			if _peer.get_close_code() == SESSION_CLOSED:
				var text := _peer.get_close_reason()
				var reason := text.get_slice(": ", 0)
				error = ZonedError.new(reason, text.trim_prefix(reason + ": "))


func receive() -> Variant:
	if _peer.get_available_packet_count() == 0:
		return null
	var packet := _peer.get_packet()
	if _peer.was_string_packet():
		return packet.get_string_from_utf8()
	return packet


func send(text: String) -> void:
	if _peer.get_ready_state() != WebSocketPeer.STATE_OPEN:
		return
	# A message must not go missing from the middle of a connection.
	if _peer.send_text(text) != OK:
		error = ZonedError.new("disconnected", "the network does not keep up")
		close()


func close() -> void:
	_peer.close()
