//! Lines of script in a thing's properties, such as `teleport cave.tmx,3,4`.

use serde_json::Value as Json;

use super::editor_map::{Thing, same};
use super::property::Properties;

/// What separates a command and its arguments, beside white space.
const SEPARATORS: [char; 6] = [',', ':', '(', ')', '"', '\''];

/// The words of each line in a thing's own properties, with the name of the property.
pub(super) fn lines(thing: &Thing) -> Vec<(&str, Vec<String>)> {
    let mut lines = Vec::new();
    for (name, property) in &thing.properties {
        for text in property.items().iter().filter_map(|it| it.text()) {
            for line in text.split(['\n', ';']) {
                lines.push((&**name, split(line).map(Into::into).collect()));
            }
        }
    }
    lines
}

/// What the placeholders of `pattern` stand for in the first line of `thing` that starts like it.
pub(super) fn arguments(pattern: &str, thing: &Thing) -> Option<Properties> {
    lines(thing).iter().find_map(|(_, line)| arguments_in(pattern, line))
}

fn arguments_in(pattern: &str, line: &[String]) -> Option<Properties> {
    let mut arguments = Properties::new();
    for (index, wanted) in split(pattern).enumerate() {
        let word = line.get(index)?;
        match wanted.strip_prefix('{').and_then(|it| it.strip_suffix('}')) {
            Some("x" | "y") if word.parse::<f64>().is_err() => return None,
            Some(name) => {
                arguments.insert(name.to_owned(), Json::from(&**word).into());
            }
            None if same(wanted, word) => {}
            None => return None,
        }
    }
    Some(arguments)
}

fn split(line: &str) -> impl Iterator<Item = &str> {
    line.split(|it: char| it.is_whitespace() || SEPARATORS.contains(&it))
        .filter(|it| !it.is_empty())
}
