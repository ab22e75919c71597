"""A client with nothing but grpcio and the code that protoc generates from proto/."""

import json
from queue import SimpleQueue

import grpc
from conftest import Server
from zoned.v1.play_pb2 import Ack, Hello, Interact, Interacted, PlayRequest, Request
from zoned.v1.play_pb2_grpc import PlayServiceStub


def tick_of(frame: bytes, last: int) -> int:
    is_reset = frame[0] == 0
    ticks = 0
    for index, byte in enumerate(frame[is_reset:]):
        ticks |= (byte & 127) << 7 * index
        if byte < 128:
            break
    return ticks if is_reset else last + ticks


def test_a_generated_client_joins_and_opens_a_chest(server: Server) -> None:
    outbox: SimpleQueue[PlayRequest | None] = SimpleQueue()
    outbox.put(PlayRequest(hello=Hello(protocol_version=1, name="ann")))
    documents, events, replies, tick = {}, [], [], 0

    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        for message in PlayServiceStub(channel).Play(iter(outbox.get, None), timeout=60):
            match message.WhichOneof("message"):
                case "welcome":
                    interact = Interact(placement="cache")
                    outbox.put(PlayRequest(request=Request(number=1, interact=interact)))
                case "document":
                    documents.update(json.loads(message.document.json))
                case "frame":
                    tick = tick_of(message.frame, tick)
                    outbox.put(PlayRequest(ack=Ack(tick=tick)))
                case "event":
                    events.append(message.event.id)
                case "reply":
                    replies.append(message.reply.interacted)
                    outbox.put(None)
                case _:
                    raise AssertionError(message)

    assert replies == [Interacted(state="open", revision=1)]
    assert events == ["cache.opened"]
    assert documents["definitions"]["chest.cache"]["states"]["closed"]["prompt"] == "Open"
