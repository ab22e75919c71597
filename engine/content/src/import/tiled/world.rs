//! A `.world` file, which says where maps lie.

use std::rc::Rc;

use glam::DVec2;
use regex_lite::Regex;

use crate::import::Format;
use crate::import::editor_map::WorldPosition;
use crate::reader::{Document, Files, Location, Value};

const MAX_PATTERNS: usize = 64;

pub(in crate::import) fn maps(
    files: &Files<'_>,
    world: &Document,
) -> Vec<(Rc<Document>, Option<WorldPosition>)> {
    let Some(root) = world.root() else { return Vec::new() };
    let (listed, patterns) = (root.items("maps"), root.items("patterns"));
    if patterns.len() > MAX_PATTERNS {
        root.error::<()>(format!("the world has more than {MAX_PATTERNS} patterns"));
        return Vec::new();
    }
    let map = |entry: &Value<'_>| {
        let name = entry.need("fileName")?;
        files.locate(&name).filter(|it| !files.is_excluded(&it.path))?;
        Some((files.follow("map", &name)?, entry.coordinates(["x", "y"])))
    };
    let matched = patterns.iter().filter_map(|it| matches(files, it)).flatten();
    let maps: Vec<_> = listed.iter().filter_map(map).chain(matched).collect();
    if listed.is_empty() && maps.is_empty() {
        root.error::<()>("the world lists no \"maps\", and no map beside it fits its \"patterns\"");
    }
    let position = |origin| Some(WorldPosition { plane: world.file().to_owned(), origin });
    maps.into_iter().map(|(map, origin)| (map, position(origin))).collect()
}

/// The maps beside the world whose names fit `pattern`, placed by the two numbers in each name.
fn matches(files: &Files<'_>, pattern: &Value<'_>) -> Option<Vec<(Rc<Document>, DVec2)>> {
    let written = pattern.need("regexp")?;
    let regex = match Regex::new(written.text()?) {
        Ok(regex) if regex.captures_len() == 3 => regex,
        Ok(_) => return written.error("a pattern needs two groups, for x and y"),
        Err(error) => return written.error(format!("the pattern cannot be read: {error}")),
    };
    let scale = pattern.pair(["multiplierX", "multiplierY"], 1.0);
    let offset = pattern.pair(["offsetX", "offsetY"], 0.0);
    let map = |file: &Location| {
        let path = Some(&file.path).filter(|it| !files.is_excluded(it))?;
        let groups = regex.captures(path.file_name()?.to_str()?)?;
        let [x, y] = [1, 2].map(|it| groups.get(it)?.as_str().parse::<i32>().ok());
        let map =
            files.open(file).map_or_else(|fault| written.error(format!("{path:?} {fault}")), Some);
        let map = map.filter(|it| Format::of(it) == Format::TiledMap)?;
        Some((map, DVec2::new(x?.into(), y?.into()) * scale + offset))
    };
    Some(files.maps_beside(pattern.document()).iter().filter_map(map).collect())
}
