use super::*;

/// Two tiles, the first of which has `property`.
fn tileset(property: &str) -> String {
    format!(
        r#"<tileset firstgid="1" tilewidth="16" tileheight="16">
        <tile id="0"><properties><property {property}/></properties></tile></tileset>"#
    )
}

const COLLIDES: &str = r#"name="collides" type="bool" value="true""#;

#[test]
fn a_tile_that_says_that_it_blocks_is_a_wall() {
    for property in [
        COLLIDES,
        r#"name="Collision" value="True""#,
        r#"name="isSolid" type="int" value="1""#,
        r#"name="walkable" type="bool" value="false""#,
    ] {
        let map = import("", &(tileset(property) + &row("ground", "1,2,1,1")));
        assert_eq!(wall_area(&map), 3.0, "{property}");
    }
}

#[test]
fn a_layer_that_is_named_for_collision_is_walls() {
    for name in ["collisions-over", "Collision 2", "TileColliders"] {
        let layers = row("no collision", "1,1,1") + &row(name, "1,0,1");
        assert_eq!(wall_area(&import("", &format!("{TILESET}{layers}"))), 2.0, "{name}");
    }
}

#[test]
fn the_rule_that_the_warning_prints_gives_a_map_its_walls() {
    for (property, layer, named, area) in [
        (r#"name="a" value="b""#, "Blocked Tiles", r#"layer "Blocked Tiles""#, 2.0),
        (r#"name="collision" value="full""#, "ground", r#"property "collision" = full"#, 1.0),
        (r#"name="collides" value="false""#, "stone", r#"none of its layers "stone""#, 2.0),
    ] {
        let body = tileset(property) + &row(layer, "1,2");
        let report = world("", &[("map.tmx", &tmx(&body))]);
        assert_one_problem(&report, named);
        let (_, rule) = report.problems[0].message.split_once("add ").unwrap();
        let (rule, _) = rule.split_once(" to import.rules").unwrap();
        assert_eq!(wall_area(&import(&format!("import.rules = [{rule}]"), &body)), area);
    }
}

#[test]
fn a_map_may_say_that_it_has_no_walls() {
    let map = import("import.zones.map.walls = []", &format!("{TILESET}{}", row("grass", "1")));
    assert_eq!(wall_area(&map), 0.0);
}

#[test]
fn walls_that_are_spelt_out_are_the_only_ones() {
    let painted = tileset(COLLIDES) + &row("ground", "1,1");
    assert_eq!(wall_area(&import("", &(painted.clone() + &row("collision", "2,2")))), 2.0);

    let report = world("", &[("map.tmx", &tmx(&(painted.clone() + &row("collision", "2,0"))))]);
    assert_one_problem(&report, r#"property "collides" = true looks like collision, but"#);
    assert_eq!(wall_area(&report.maps[0]), 1.0);

    let rule = "import.rules = [{ layer = 'ground', where.collides = true, as = 'wall' }]";
    assert_eq!(wall_area(&import(rule, &(painted + &row("roofs", "0,0,1")))), 2.0);
}

#[test]
fn a_rule_that_makes_walls_of_objects_spells_them_out_too() {
    let fence = r#"<objectgroup name="fences">
        <object id="1" x="0" y="0" width="16" height="16"/></objectgroup>"#;
    let body = format!("{TILESET}{}{fence}", row("Collision guide", "0,1,1"));
    let rule = "import.rules = [{ layer = 'fences', as = 'wall' }]";
    let report = world(rule, &[("map.tmx", &tmx(&body))]);
    assert_one_problem(&report, r#"layer "Collision guide" looks like collision, but"#);
    assert_eq!(wall_area(&report.maps[0]), 1.0);
}
