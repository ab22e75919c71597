extends RefCounted
## An interaction or a reset that the game is waiting for.

## The client emits it when it is safe for game code to run.
@warning_ignore("unused_signal")
signal finished

## The keys of its message, without the number.
var action: Dictionary
var result := ZonedResult.new()


func _init(keys: Dictionary) -> void:
	action = keys


func to_message(number: int) -> Dictionary:
	return {"request": action.merged({"number": number})}


func take_reply(reply: Dictionary) -> void:
	if reply.refused != "":
		result.error = ZonedError.new(reply.refused)
	elif "interact" in action and reply.interacted != null:
		result.state = reply.interacted.state
		result.value = reply.interacted.value
		result.revision = reply.interacted.revision
	elif "interact" not in action and reply.reset >= 0:
		result.reset_count = reply.reset
	else:
		result.error = ZonedError.new("protocol_error", "a reply does not fit its request")
