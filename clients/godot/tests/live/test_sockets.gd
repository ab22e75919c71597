extends "../support/test_case.gd"
## The socket, against servers on loopback that the test runs itself.

const WebSocket := preload("res://addons/zoned/session/web_socket.gd")

var _listener := TCPServer.new()
var _socket: ZonedSocket
var _received := []
var _peer: WebSocketPeer


func _ready() -> void:
	_listener.listen(0, "127.0.0.1")


func _process(_delta: float) -> void:
	if _peer:
		_peer.poll()
	if _socket:
		_socket.poll()
		var message: Variant = _socket.receive()
		if message != null:
			_received.append(message)


func test_messages_of_every_length() -> void:
	_socket = WebSocket.new(_url("ws", "localhost"))
	await _exchange(await _accept())


func test_tls() -> void:
	var crypto := Crypto.new()
	var key := crypto.generate_rsa(2048)
	var certificate := crypto.generate_self_signed_certificate(
		key, "CN=localhost,O=zoned,C=IT", "20200101000000", "20990101000000"
	)
	_socket = WebSocket.new(_url("wss", "localhost"), TLSOptions.client(certificate))
	var tls := StreamPeerTLS.new()
	tls.accept_stream(await _accept(), TLSOptions.server(key, certificate))
	while tls.get_status() == StreamPeerTLS.STATUS_HANDSHAKING:
		await get_tree().process_frame
		tls.poll()
	await _exchange(tls)


func test_the_reason_for_a_close_is_kept() -> void:
	_socket = WebSocket.new(_url("ws"))
	await _open(await _accept())
	_peer.close(4000, "kicked: see: the rules")
	await _until_closed()
	check_equal([_socket.error.reason, _socket.error.message], ["kicked", "see: the rules"])


func test_a_closed_port_is_noticed() -> void:
	var url := _url("ws")
	_listener.stop()
	_socket = WebSocket.new(url)
	await _until_closed()


func _url(scheme: String, host: String = "127.0.0.1") -> String:
	return "%s://%s:%d" % [scheme, host, _listener.get_local_port()]


func _accept() -> StreamPeerTCP:
	await until(_listener.is_connection_available, "a connection")
	return _listener.take_connection()


func _open(stream: StreamPeer) -> void:
	_peer = WebSocketPeer.new()
	_peer.inbound_buffer_size = 1 << 20
	_peer.outbound_buffer_size = 8 << 20
	_peer.accept_stream(stream)
	await until(func() -> bool: return _socket.state == ZonedSocket.State.OPEN, "a handshake")


func _exchange(stream: StreamPeer) -> void:
	await _open(stream)
	for length: int in [1, 125, 126, 65_535, 65_536]:
		_socket.send("x".repeat(length))
		await until(func() -> bool: return _peer.get_available_packet_count() > 0, "a message")
		check(_peer.get_packet() == "x".repeat(length).to_utf8_buffer(), "%d bytes" % length)
	var texts := ["é", "x".repeat(126), "é".repeat(2 << 20)]
	for text: String in texts:
		_peer.send_text(text)
	await until(func() -> bool: return _received.size() == texts.size(), "the answers")
	check(_received == texts, "the same texts")


func _until_closed() -> void:
	await until(func() -> bool: return _socket.state == ZonedSocket.State.CLOSED, "the close")
