class_name ZonedError
extends RefCounted
## Why a request was refused, or why a session ended.

## A word for programs, such as [code]out_of_reach[/code]. It is one of the protocol's, or
## [code]disconnected[/code], [code]protocol_error[/code], [code]left[/code],
## [code]invalid_url[/code], [code]not_joined[/code] or [code]already_joined[/code].
var reason: String
## An explanation for people. A refusal has none.
var message: String


func _init(word: String = "", explanation: String = "") -> void:
	reason = word
	message = explanation


func _to_string() -> String:
	return "refused: %s" % reason if message.is_empty() else "%s (%s)" % [message, reason]
