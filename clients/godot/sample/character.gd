extends Node3D
## A player, a villager or an animal.

const Parts := preload("parts.gd")

const AVATAR_COLOR := Color("e8590c")
const SKIN := Color("f2cba0")
const COLORS: Dictionary[String, Color] = {
	"player": Color("3b6fd4"),
	"guard": Color("5c677d"),
	"hen": Color("fff6e0"),
	"bat": Color("4a3560"),
	"ghost": Color("cfeef2"),
}

## The spawner sets this.
var entity: ZonedEntity

@onready var _name: Label3D = $Name


func _ready() -> void:
	var color: Color = (
		AVATAR_COLOR if entity.is_avatar else COLORS.get(entity.kind, Color("9c6b98"))
	)
	if entity.kind in ["hen", "bat"]:
		var height := 1.3 if entity.kind == "bat" else 0.25
		Parts.ball(self, color, 0.25, Vector3(0.0, height, 0.0))
		Parts.ball(self, color, 0.14, Vector3(0.0, height + 0.25, 0.18))
		Parts.ball(self, Color("d9480f"), 0.06, Vector3(0.0, height + 0.25, 0.33))
	else:
		Parts.post(self, color, 0.4, 0.0, 1.05, 0.6)
		Parts.ball(self, SKIN, 0.3, Vector3(0.0, 1.3, 0.0))
		Parts.ball(self, SKIN, 0.08, Vector3(0.0, 1.28, 0.31))
		Parts.post(self, color, 0.36, 1.45, 1.85, 0.0)
	_name.text = entity.display_name
