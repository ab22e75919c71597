//! A `.world` file, which says where maps lie.

use std::rc::Rc;

use crate::files::Files;
use crate::import::sketch::Site;
use crate::reader::{Document, Value};

pub(in crate::import) fn maps(
    files: &Files<'_>,
    world: &Document,
) -> Vec<(Rc<Document>, Option<Site>)> {
    let Some(root) = world.root() else { return Vec::new() };
    if let Some(pattern) = root.items("patterns").first() {
        pattern.error::<()>("a world's \"patterns\" are not read: list its maps under \"maps\"");
    } else if root.items("maps").is_empty() {
        root.error::<()>("the world lists no \"maps\"");
    }
    let map = |entry: &Value<'_>| {
        let site = Site { plane: world.file().to_owned(), origin: entry.pair(["x", "y"], 0.0) };
        Some((files.follow("map", &entry.need("fileName")?)?, Some(site)))
    };
    root.items("maps").iter().filter_map(map).collect()
}
