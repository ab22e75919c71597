extends Node2D
## An entity or an object on the small map.

## The spawner sets these. Only an object has the second.
var entity: ZonedEntity
var object: ZonedObject


func _draw() -> void:
	if entity.is_avatar:
		draw_circle(Vector2.ZERO, 3.5, Color("ff7a2e"))
	elif object == null:
		draw_circle(Vector2.ZERO, 2.0, Color.WHITE)
	elif not object.label.is_empty():
		draw_rect(Rect2(-1.5, -1.5, 3.0, 3.0), Color("9be08a"))
