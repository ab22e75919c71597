extends "../support/test_case.gd"
## The accessors that `zoned schemas` writes, against a real server.

const Server := preload("../support/server.gd")


func test_a_field_of_every_type() -> void:
	var ann := Server.new(self, "services/zoned/worlds/demo", "menagerie").add_client("ann")
	await ann.join()
	var beasts := func() -> Array:
		return ann.entities.values().filter(ZonedFields.CaveBeastFields.of)
	await until(func() -> bool: return len(beasts.call()) == 1, "the beast")
	var it := ZonedFields.CaveBeastFields.of(beasts.call()[0])

	check_equal([it.is_tame, it.class_value, it.range, it.born], [true, -3, 0xFFFFFFFF, 0])
	check_equal([it.debt, it.xp, it.value_2nd_wind], [-(1 << 60), (1 << 60) + 1, 1.5])
	check_equal([it.lean, it.gaze, it.tilt], [Vector2(1, -2), Vector3.UP, Quaternion.IDENTITY])
	check_equal([it.entity_value, it.nick_name, it.brand, it.secret], [7, "Zoë", [1, 2], 0])
	check_equal(it.mood, ZonedFields.CaveBeastMood.VERY_ANGRY)
	check_equal(it.past, [ZonedFields.CaveBeastPast.VERY_ANGRY, ZonedFields.CaveBeastPast.CALM])
	check_equal(it.trail, [Vector2.RIGHT])
	check_equal(ZonedFields.PlayerFields.of(ann.avatar).mana, 40)
