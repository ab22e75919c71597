use super::*;

const SMALL_PLAYER: &str = "player.radius = 0.2\n";

/// A map of 4 by 4 cells with `gids` on the layer `layer`, and no spawn.
fn map(grid: &str, tileset: &str, layer: &str, gids: [u32; 16]) -> String {
    let csv = gids.map(|it| it.to_string()).join(",");
    format!(
        r#"<map {grid} width="4" height="4">{tileset}<layer name="{layer}" width="4" height="4">
        <data encoding="csv">{csv}</data></layer></map>"#
    )
}

fn read(map: &str) -> Map {
    world(SMALL_PLAYER, &[("map.tmx", map)]).into_world().unwrap().maps["map"].clone()
}

/// Just the cell in column 2 and row 1 holds `gid`.
fn one_cell(gid: u32) -> [u32; 16] {
    std::array::from_fn(|index| if index == 6 { gid } else { 0 })
}

const HEXAGONS: &str =
    r#"orientation="hexagonal" tilewidth="32" tileheight="32" hexsidelength="16""#;
const DIAMONDS: &str = r#"orientation="staggered" tilewidth="64" tileheight="32""#;

#[test]
fn a_cell_lies_where_tiled_draws_it() {
    for (grid, axis, index, cell, bounds, area) in [
        (HEXAGONS, "y", "odd", [2.5, 0.75, 3.5, 1.75], [4.5, 3.25], 0.75),
        (HEXAGONS, "y", "even", [2.0, 0.75, 3.0, 1.75], [4.5, 3.25], 0.75),
        (HEXAGONS, "x", "odd", [1.5, 1.0, 2.5, 2.0], [3.25, 4.5], 0.75),
        (HEXAGONS, "x", "even", [1.5, 1.5, 2.5, 2.5], [3.25, 4.5], 0.75),
        (DIAMONDS, "y", "odd", [5.0, 0.5, 7.0, 1.5], [9.0, 2.5], 1.0),
        (DIAMONDS, "x", "even", [2.0, 1.5, 4.0, 2.5], [5.0, 4.5], 1.0),
    ] {
        let grid = format!(r#"{grid} staggeraxis="{axis}" staggerindex="{index}""#);
        let map = read(&map(&grid, TILESET, "collision", one_cell(1)));
        let join = |a: [f32; 4], b: [f32; 4]| {
            [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])]
        };
        let found = walls(&map).into_iter().reduce(join);
        assert_eq!(
            (found, map.bounds.max.into(), wall_area(&map)),
            (Some(cell), bounds, area),
            "{grid}"
        );
    }
}

#[test]
fn a_ring_of_hexagons_leaves_its_middle_open() {
    let ring = [0, 1, 1, 0, 1, 0, 1, 0, 0, 1, 1, 0, 0, 0, 0, 0];
    let map = read(&map(HEXAGONS, TILESET, "collision", ring));
    assert_eq!((wall_area(&map), is_wall(&map, 2.0, 1.25)), (4.5, false));
}

#[test]
fn a_hexagons_colliders_turn_with_it() {
    let tileset = r#"<tileset firstgid="1" tilewidth="32" tileheight="32"><tile id="0"><objectgroup>
        <object x="24" y="12" width="8" height="8"><ellipse/></object></objectgroup></tile></tileset>"#;
    let half_turn = 1 | 1 << 29 | 1 << 28;
    let map = read(&map(HEXAGONS, tileset, "ground", one_cell(half_turn)));
    assert_eq!(walls(&map), [[2.5, 1.125, 2.75, 1.375]]);
}

#[test]
fn a_player_who_is_too_wide_for_one_hexagon_gets_a_warning() {
    let report = world("", &[("map.tmx", &map(HEXAGONS, TILESET, "collision", one_cell(1)))]);
    assert!(problems(&report).concat().contains("set player.radius below 0.25"));
}

#[test]
fn a_warp_arrives_in_the_middle_of_a_hexagon() {
    let rule = "import.rules = [
        { class = 'warp', as = 'portal', set = { to = 'hex', arrive_tile = [1, 1] } }]";
    let (hex, home) =
        (map(HEXAGONS, "", "empty", [0; 16]), tmx(&thing(r#"id="1" type="warp""#, "")));
    let maps = sound(world(rule, &[("hex.tmx", &hex), ("map.tmx", &home)]));
    assert_eq!(maps[1].portals[0].arrive.unwrap().to_array(), [2.0, 0.0, 1.25]);
}
