use super::*;

/// A tile-sized object in the column of its id, with properties written as `name=value` or
/// `name=#id`.
fn object(id: u32, class: &str, properties: &str) -> String {
    let property = |it: &str| match it.split_once('=').unwrap() {
        (name, value) if value.starts_with('#') => {
            format!(r#"<property name="{name}" type="object" value="{}"/>"#, &value[1..])
        }
        (name, value) => format!(r#"<property name="{name}" value="{value}"/>"#),
    };
    let properties: String = properties.split_whitespace().map(property).collect();
    format!(
        "<objectgroup name='things'><object id='{id}' name='n{id}' type='{class}' x='{}' y='16' \
         width='16' height='16'><properties>{properties}</properties></object></objectgroup>\n",
        id * 16
    )
}

fn check(settings: &str, body: &str) -> Report {
    world(settings, &[("map.tmx", &tmx(body))])
}

#[test]
fn the_first_rule_that_fits_gives_a_thing_its_role_and_keys() {
    let rules = "import.rules = [
        { class = 'Gate', has = 'key', set = { definition = 'door.{key}', heights = [0, 2] } },
        { class = ['gate', 'Hatch'], where = { state = 'rubble' }, as = 'wall' },
        { class = 'Gate', set = { definition = 'door' } },
        { name = 'n4', as = 'ignore' }]";
    let body = [
        object(1, "Gate", "key=red"),
        object(2, "Gate", "key="),
        object(3, "Hatch", "state=Rubble"),
        object(4, "chest", ""),
    ];
    let map = import(rules, &body.concat());
    let placed: Vec<_> = map
        .objects
        .iter()
        .map(|it| (&*it.id, &*it.definition, it.presence.heights.top()))
        .collect();
    assert_eq!(placed, [("1", "door.red", 2.0), ("2", "door", f32::INFINITY)]);
    assert_eq!(walls(&map), [[3.0, 1.0, 4.0, 2.0]]);
}

#[test]
fn links_follow_references_and_names_in_either_direction() {
    let rules = "import.rules = [
        { class = 'lever', links = [{ on = 'pulled', target = '{opens}' }] },
        { class = 'door', links = [{ on = 'pulled', from = '{by}' }] }]";
    let body = [object(1, "lever", "opens=#3"), object(2, "lever", ""), object(3, "door", "by=n2")];
    let links = import(rules, &body.concat()).links;
    let ends: Vec<_> = links.iter().map(|it| (it.from.as_deref().unwrap(), &*it.target)).collect();
    assert_eq!(ends, [("1", "3"), ("2", "3")]);
}

#[test]
fn a_path_follows_the_polyline_that_a_property_refers_to() {
    let rules =
        "import.rules = [{ class = 'lift', set = { path = { points = '{track}', speed = 2 } } }]";
    let track = r#"<objectgroup><object id="5" x="32" y="32"><polyline points="0,0 16,0"/>
        </object></objectgroup>"#;
    let map = import(rules, &(object(1, "lift", "track=#5") + track));
    let points: Vec<_> =
        map.objects[0].path.iter().flat_map(|it| &it.points).map(|it| [it.x, it.z]).collect();
    assert_eq!(points, [[1.5, 1.5], [2.0, 2.0], [3.0, 2.0]]);
}

#[test]
fn a_portal_leads_to_a_maps_file_and_arrives_at_a_marker_there() {
    let settings = "import.rules = [
            { class = 'Exit', as = 'portal', set = { to = '{map}', arrive = '{door}' } }]
        import.zones.cave = { id = 'mine', template = true }";
    let (map, cave) =
        (tmx(&object(1, "Exit", "map=../maps/cave.tmx door=n2")), tmx(&object(2, "", "")));
    let maps = sound(world(settings, &[("map.tmx", &map), ("cave.tmx", &cave)]));
    let portal = &maps[1].portals[0];
    assert_eq!((&*portal.to, portal.arrive.unwrap().to_array()), ("mine", [2.5, 0.0, 1.5]));
    assert!(maps[0].template);
}

#[test]
fn painted_tiles_can_be_objects_and_rules_can_pick_among_colliders() {
    let body = r#"<tileset firstgid="1" tilewidth="16" tileheight="16"><tile id="0" type="chest"/>
        <tile id="1" type="tree"><objectgroup>
        <object type="trunk" width="8" height="8"/><object type="shade" width="16" height="16"/>
            </objectgroup></tile></tileset>
        <layer name="props" width="3" height="1"><data encoding="csv">1,2,1</data></layer>"#;
    let map = import(
        "import.rules = [{ class = 'chest' },
            { class = 'tree', as = 'wall', colliders = 'trunk' }]",
        body,
    );
    let ids: Vec<_> = map.objects.iter().map(|it| &*it.id).collect();
    assert_eq!((ids, walls(&map)), (vec!["props:0,0", "props:2,0"], vec![[1.0, 0.0, 1.5, 0.5]]));
}

#[test]
fn a_mistake_in_the_mapping_is_reported_where_it_can_be_mended() {
    let body = object(1, "lever", "opens=#7") + &object(2, "door", "");
    for (settings, expected) in [
        (
            "rules = [{ class = 'levre' }]",
            concat!(
                "world.toml:3:17: warning: the rule applies to nothing: ",
                r#"unknown class "levre"; did you mean "lever"?"#
            ),
        ),
        (
            "rules = [{ class = 'lever', as = 'wal' }]",
            r#"world.toml:3:41: error: unknown role "wal""#,
        ),
        ("rules = [{ class = 'door', set = { tags = '{tagz}' } }]", r#"has a property "tagz""#),
        (
            "rules = [{ class = 'door', as = 'wall', links = [] }]",
            r#""links" are for objects alone"#,
        ),
        (
            "rules = [{ class = 'door', set = { definition = 'dor' } }]",
            r#"map.tmx:3:28: error: object "2": unknown definition "dor""#,
        ),
        (
            "rules = [{ class = 'door', as = 'portal' }]",
            r#"map.tmx:3:28: error: door "2" is a portal that leads nowhere"#,
        ),
        (
            "rules = [{ class = 'lever', links = [{ on = 'pulled', target = '{opens}' }] }]",
            r#"refers to the unknown object "7""#,
        ),
        ("zones.mpa.template = true", r#"unknown imported map "mpa"; did you mean "map"?"#),
        (
            "zones.map.tempalte = true",
            r#"world.toml:3:29: error: zone "map": unknown key "tempalte""#,
        ),
        (
            "zones.map.walls = [{ min = [9, 9], max = [10, 10] }]",
            r#"map.tmx:5:14: error: zone "map": "spawn" puts a player in the wall"#,
        ),
    ] {
        assert_one_problem(&check(&format!("import.{settings}"), &body), expected);
    }
}

#[test]
fn portals_that_nobody_can_take_or_leave_are_found() {
    let block = r#"<objectgroup name="collision"><object width="64" height="64"/></objectgroup>"#;
    for (body, expected) in [
        (object(1, "portal", "to=mpa"), r#"error: portal "1": unknown zone "mpa""#),
        (object(1, "portal", "to=map") + block, r#"warning: portal "1": lies inside walls"#),
        (
            object(5, "portal", "to=#1") + &object(1, "", "") + block,
            r#""arrive" puts a player in the wall"#,
        ),
    ] {
        assert_one_problem(&check("", &body), expected);
    }
}

#[test]
fn a_map_without_a_spawn_gets_one_clear_of_its_walls() {
    let map = tmx(
        r#"<objectgroup name="collision"><object y="16" width="160" height="144"/></objectgroup>"#,
    );
    let report = world(
        "",
        &[("map.tmx", &map.replace(r#"<object id="99" type="spawn" x="152" y="152"/>"#, ""))],
    );
    assert_one_problem(
        &report,
        r#"warning: zone "map" has no spawn, so players start at [4.5, 0.5]"#,
    );
}

#[test]
fn a_rule_can_pick_what_another_class_refers_to_or_one_object_by_its_id() {
    let rules = "import.rules = [
        { class = 'door', target_of = 'lever', set = { definition = 'door.red' } },
        { name = '4', set = { definition = 'chest' } }]";
    let body = [
        object(1, "lever", "opens=#2"),
        object(2, "door", "twin=#3"),
        object(3, "door", ""),
        object(4, "door", ""),
    ];
    let definitions: Vec<_> = import(rules, &body.concat())
        .objects
        .into_iter()
        .map(|it| it.definition.to_string())
        .collect();
    assert_eq!(definitions, ["lever", "door.red", "door", "chest"]);
}
